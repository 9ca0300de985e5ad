use std::io::Write;

use proptest::prelude::*;

use super::schema::Start;
use super::views::Session;
use super::*;
use crate::session::Roster;
use crate::util::time::Timestamp;

fn record(session: u8, body: Body) -> Record {
    Record::new(
        Timestamp::now(),
        SessionId::new(Host::OTHER, format!("s\"{session}")).into(),
        body,
    )
}

fn prompts(ledger: &Ledger) -> Vec<String> {
    let mut texts = Vec::new();
    let collect = |record: &Record| {
        if let Body::Prompt { text } = &record.body {
            texts.insert(0, text.clone());
        }
        true
    };
    ledger
        .read()
        .unwrap()
        .search_backwards(|_| true, collect)
        .unwrap();
    texts
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn the_state_is_the_fold_of_the_journal_whatever_befalls_it(steps in prop::collection::vec((0..12u8, 0..3u8, 0..3_000usize), 1..40)) {
        let dir = tempfile::tempdir().unwrap();
        let ledger = Ledger::at(dir.path().into(), Access::ReadWrite);
        let (state_dir, mut written) = (dir.path().join(state::STATE_DIR), Vec::new());
        for (index, (step, session, length)) in steps.into_iter().enumerate() {
            let text = format!("{index} {}", "x".repeat(length));
            let prompt = record(session, Body::Prompt { text: text.clone() });
            match step {
                0 => drop(std::fs::remove_dir_all(&state_dir)),
                1 => drop(std::fs::write(state_dir.join("checkpoint"), "junk")),
                2 => crate::util::disk::list(&state_dir.join("sessions")).iter().for_each(|file| std::fs::write(file, "junk").unwrap()),
                3 => crate::util::disk::open_to_append(&ledger.journal().segment_path(1)).unwrap().write_all(b"{\"torn").unwrap(),
                4 => {
                    spool::Spool::in_project(dir.path()).add(format!("{}\n", serde_json::to_string(&prompt).unwrap()).as_bytes()).unwrap();
                    written.push((session, text));
                }
                _ => {
                    let mut transaction = ledger.begin().unwrap();
                    transaction.push(record(session, Body::Start(Start { name: format!("name{session}"), ..Start::default() })));
                    transaction.push(prompt);
                    transaction.commit().unwrap();
                    written.push((session, text));
                }
            }
            let last = written.iter().rfind(|(author, _)| *author == session).map(|(_, text)| text);
            let view: Session = ledger.read().unwrap().view(&SessionId::new(Host::OTHER, format!("s\"{session}")));
            prop_assert_eq!(view.requests.last(), last);
        }
        prop_assert_eq!(prompts(&ledger), written.into_iter().map(|(_, text)| text).collect::<Vec<_>>());
    }
}

#[test]
fn the_journal_rolls_over_and_the_state_stays_small() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = Ledger::at(dir.path().into(), Access::ReadWrite);
    for session in 0..200 {
        let mut transaction = ledger.begin().unwrap();
        transaction.push(record(
            session,
            Body::Prompt {
                text: "x".repeat(50_000),
            },
        ));
        transaction.push(record(session, Body::End { cleared: false }));
        transaction.commit().unwrap();
    }
    assert_eq!(
        (ledger.journal().segments(), prompts(&ledger).len()),
        (vec![1, 2], 200)
    );
    assert_eq!(
        ledger.read().unwrap().view::<Roster>(&()).recent().count(),
        48
    );
    assert!(!ledger.health().unwrap().state_is_wrong);
}
