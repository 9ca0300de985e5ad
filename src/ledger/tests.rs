use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;

use super::schema::{Edit, Start};
use super::spool::Spool;
use super::views::Session;
use super::*;
use crate::util::deadline::Deadline;
use crate::util::disk;
use crate::util::time::Timestamp;

const VIEWS: &[ViewKind] = &[ViewKind::of::<Session>()];

fn ledger_in(dir: &Path) -> Ledger {
    Home::at(dir, Access::ReadWrite, VIEWS).ledger_in(dir.to_owned())
}

fn as_hook(ledger: &Ledger) -> Ledger {
    let mut ledger = ledger.clone();
    ledger.options.deadline = Deadline::after(Duration::from_secs(600));
    ledger
}

/// The quote must be escaped in JSON, which the quick tests on lines have to allow for.
fn session_id(number: u8) -> SessionId {
    SessionId::new(Host::OTHER, format!("s\"{number}"))
}

fn record(session: u8, body: Body) -> Record {
    Record::new(Timestamp::now(), session_id(session).into(), body)
}

fn prompt(session: u8, text: &str) -> Record {
    record(session, Body::Prompt { text: text.into() })
}

fn line(record: &Record) -> String {
    serde_json::to_string(record).unwrap() + "\n"
}

fn append(ledger: &Ledger, records: &[Record]) {
    let updated = ledger
        .update(|transaction| transaction.extend(records.to_vec()))
        .unwrap();
    assert!(updated.trouble.is_none(), "{:?}", updated.trouble);
}

fn append_raw(ledger: &Ledger, bytes: &[u8]) {
    let mut segment = disk::open_to_append(&ledger.journal().segment_path(1)).unwrap();
    segment.write_all(bytes).unwrap();
}

fn prompts(ledger: &Ledger) -> Vec<String> {
    let mut texts = Vec::new();
    let collect = |record: &Record| {
        if let Body::Prompt { text } = &record.body {
            texts.push(text.clone());
        }
        true
    };
    ledger
        .read()
        .unwrap()
        .search_backwards(|_| true, collect)
        .unwrap();
    texts.reverse();
    texts
}

fn requests(ledger: &Ledger, session: u8) -> Vec<String> {
    ledger
        .read()
        .unwrap()
        .view::<Session>(&session_id(session))
        .requests
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Append,
    AppendExclusively,
    Spool,
    TearLastLine,
    DeleteState,
    DeleteOneView,
    DeleteViewsAndTheirList,
    DamageCheckpoint,
    DamageViews,
}

fn any_step() -> impl Strategy<Value = Step> {
    use Step::*;
    let harms = [
        TearLastLine,
        DeleteState,
        DeleteOneView,
        DeleteViewsAndTheirList,
        DamageCheckpoint,
        DamageViews,
    ];
    prop_oneof![
        2 => prop::sample::select(vec![Append, AppendExclusively, Spool]),
        1 => prop::sample::select(harms.to_vec()),
    ]
}

/// Returns whether the step stored `record`.
fn take_step(ledger: &Ledger, step: Step, record: Record) -> bool {
    let state = ledger.dir().join(STATE_DIR);
    let views = disk::list(&state.join("sessions"));
    match step {
        Step::Append => append(ledger, &[record]),
        Step::AppendExclusively => {
            let mut transaction = ledger.begin_exclusive().unwrap();
            transaction.push(record);
            transaction.commit().unwrap();
        }
        Step::Spool => drop(Spool::add(ledger.dir(), line(&record).as_bytes()).unwrap()),
        Step::TearLastLine => append_raw(ledger, b"{\"torn"),
        Step::DeleteState => drop(fs::remove_dir_all(&state)),
        Step::DeleteOneView => drop(views.first().map(fs::remove_file)),
        Step::DeleteViewsAndTheirList => {
            let _ = fs::remove_dir_all(state.join("sessions"));
            let _ = fs::remove_file(state.join("sessions.keys"));
        }
        Step::DamageCheckpoint => drop(fs::write(state.join("checkpoint"), "junk")),
        Step::DamageViews => views
            .iter()
            .for_each(|file| fs::write(file, "junk").unwrap()),
    }
    matches!(step, Step::Append | Step::AppendExclusively | Step::Spool)
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn the_state_is_the_fold_of_the_journal_whatever_befalls_it(
        steps in prop::collection::vec((any_step(), 0..3u8, 0..5_000usize), 1..30),
    ) {
        let dir = tempfile::tempdir().unwrap();
        let ledger = ledger_in(dir.path());
        let mut written = Vec::new();
        let mut expected: [Session; 3] = Default::default();
        for (index, (step, session, length)) in steps.into_iter().enumerate() {
            let text = format!("{index} {}", "x".repeat(length));
            let record = prompt(session, &text);
            if take_step(&ledger, step, record.clone()) {
                expected[usize::from(session)].apply(&session_id(session), &record);
                written.push(text);
            }
            for (session, expected) in (0..).zip(&expected) {
                prop_assert_eq!(&requests(&ledger, session), &expected.requests);
            }
        }
        prop_assert_eq!(prompts(&ledger), written);
    }
}

#[test]
fn the_journal_rolls_over_and_is_read_whole_in_both_directions() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    // One line is longer than a chunk.
    let lengths = (0..200).map(|number| if number == 7 { 3_000_000 } else { 50_000 });
    let texts: Vec<String> = lengths.map(|length| "x".repeat(length)).collect();
    for (session, text) in (0..).zip(&texts) {
        append(&ledger, &[prompt(session, text)]);
    }

    assert_eq!(ledger.journal().segments().unwrap(), [1, 2]);
    assert!(prompts(&ledger) == texts);
    let health = ledger.health().unwrap();
    assert_eq!(
        (health.records, health.damaged_lines, health.state_is_wrong),
        (200, 0, false)
    );
}

#[test]
fn work_is_done_again_only_if_another_writer_recorded_the_same_subject() {
    let edit = |path: &str| {
        record(
            1,
            Body::Edit(Edit {
                path: path.into(),
                ..Edit::default()
            }),
        )
    };
    let start = |session| {
        record(
            session,
            Body::Start(Start {
                name: "amber-fox".into(),
                ..Start::default()
            }),
        )
    };
    let told = |session| record(session, Body::Told { keys: vec![1] });
    let cases = [
        (edit("a"), edit("a"), 2),
        (edit("a"), edit("b"), 1),
        (start(1), start(2), 2),
        (told(1), told(1), 2),
        (told(1), told(2), 1),
    ];
    for (ours, theirs, expected_attempts) in cases {
        let dir = tempfile::tempdir().unwrap();
        let ledger = ledger_in(dir.path());
        let mut attempts = 0;
        let work = |transaction: &mut Transaction<'_>| {
            attempts += 1;
            // The other writer gets the lock at once, which shows that the work does not hold it.
            if attempts == 1 {
                append(&ledger, std::slice::from_ref(&theirs));
            }
            transaction.push(ours.clone());
        };
        assert!(ledger.update(work).unwrap().trouble.is_none());
        assert_eq!(attempts, expected_attempts, "{ours:?}");
        assert_eq!(ledger.health().unwrap().records, 2);
    }
}

#[test]
fn a_rebuild_goes_on_from_where_it_stopped_and_a_hook_does_not_wait_for_it() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    let journal = ledger.journal();
    for segment in 1..=5 {
        let lines = line(&prompt(segment, &"x".repeat(1 << 20))).repeat(8);
        disk::write_private(&journal.segment_path(segment.into()), lines.as_bytes()).unwrap();
    }
    let error = as_hook(&ledger).read().err().unwrap();
    assert!(error.is::<TooFarBehind>(), "{error:#}");
    assert_eq!(requests(&ledger, 5).len(), 1);

    // The rebuild stops at a segment that cannot be read, and later needs none before it.
    let aside = dir.path().join("aside");
    let swap_in_directory = |segment| {
        fs::rename(journal.segment_path(segment), &aside).unwrap();
        fs::create_dir(journal.segment_path(segment)).unwrap();
    };
    swap_in_directory(3);
    assert!(ledger.catch_up().is_err());
    fs::remove_dir(journal.segment_path(3)).unwrap();
    fs::rename(&aside, journal.segment_path(3)).unwrap();
    swap_in_directory(1);
    ledger.catch_up().unwrap();

    for session in 1..=5 {
        assert_eq!(requests(&as_hook(&ledger), session).len(), 1);
    }
}

#[test]
fn a_view_that_cannot_be_made_up_for_is_a_failure_and_nothing_is_recorded_from_it() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    for _ in 0..3 {
        append(&ledger, &[prompt(1, &"x".repeat(5 << 20))]);
    }
    fs::remove_dir_all(dir.path().join(STATE_DIR).join("sessions")).unwrap();
    fs::remove_file(ledger.journal().segment_path(1)).unwrap();
    fs::create_dir(ledger.journal().segment_path(1)).unwrap();

    let before = fs::read(ledger.journal().segment_path(2)).unwrap();
    let updated = ledger.update(|transaction| {
        transaction.view::<Session>(&session_id(1));
        transaction.push(prompt(1, "more"));
    });
    assert!(format!("{:#}", updated.err().unwrap()).contains("000001.jsonl"));
    assert!(fs::read(ledger.journal().segment_path(2)).unwrap() == before);
}

#[test]
fn a_type_of_view_that_is_newer_than_the_checkpoint_is_folded_from_the_start() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    let mut older = ledger.clone();
    older.options.views = const { &[ViewKind::of::<crate::session::Roster>()] };
    append(&older, &[prompt(1, "first")]);
    assert_eq!(requests(&ledger, 1), ["first"]);
}

#[test]
fn disowning_a_line_keeps_fields_that_this_version_does_not_know() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    let with_new_field =
        line(&prompt(1, "hello")).replace("\"text\"", "\"mood\":\"calm\",\"text\"");
    append_raw(&ledger, with_new_field.as_bytes());
    ledger.rewrite(|_| Rewrite::Disown).unwrap();

    let journal = fs::read_to_string(ledger.journal().segment_path(1)).unwrap();
    let ending =
        r#""host":"person","session":"outside","kind":"prompt","mood":"calm","text":"hello"}"#;
    assert!(journal.trim_end().ends_with(ending), "{journal}");
}

#[test]
fn a_reader_does_not_trust_views_that_a_rebuild_has_replaced_under_it() {
    let dir = tempfile::tempdir().unwrap();
    let ledger = ledger_in(dir.path());
    let (first, second) = ("1".repeat(9_000), "2".repeat(9_000));
    append(&ledger, &[prompt(1, &first)]);
    let state_dir = dir.path().join(STATE_DIR);
    let half_rebuilt = dir.path().join("half");
    fs::rename(&state_dir, &half_rebuilt).unwrap();
    append(&ledger, &[prompt(1, &second)]);

    let reader = ledger.read().unwrap();
    fs::remove_dir_all(&state_dir).unwrap();
    fs::rename(&half_rebuilt, &state_dir).unwrap();
    assert!(reader.view::<Session>(&session_id(1)).requests == [first, second]);
}
