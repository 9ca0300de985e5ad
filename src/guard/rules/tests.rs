use super::before_tool;
use crate::guard::example::{DELETE, Example, NOW, actor, touch};
use crate::guard::facts::{Facts, Orphan, OrphanKind, Peer, Touch};
use crate::ledger::schema::{FileRead, ObjectId};
use crate::ledger::{Author, Body, Record, View};
use crate::shell::How;
use crate::util::time::Timestamp;

const STAGE: How = How::Stage { untracked: true };

fn fired(facts: &Facts<'_>) -> String {
    let rules: Vec<String> = before_tool(facts)
        .iter()
        .map(|finding| finding.rule.to_string())
        .collect();
    rules.join(" ")
}

fn peer(session: &str, is_live: bool, was_active_meanwhile: bool) -> Peer {
    Peer {
        actor: actor(session),
        is_live,
        was_active_meanwhile,
    }
}

#[test]
fn what_fires_depends_on_whose_the_file_is_and_what_is_done_to_it() {
    let changed = |mut touch: Touch, change: fn(&mut Touch)| {
        change(&mut touch);
        touch
    };
    let unkept = |touch| changed(touch, |touch| touch.is_kept = false);
    let uncertain = |touch| changed(touch, |touch| touch.authors[0].uncertain = true);
    let named = |touch| changed(touch, |touch| touch.named = true);
    let cases = [
        (touch("a", DELETE, "me"), ""),
        (touch("a", DELETE, "gone"), "discard"),
        (uncertain(touch("a", DELETE, "me")), "discard"),
        (unkept(touch("a", DELETE, "me")), ""),
        (unkept(touch("a", DELETE, "gone")), "irreversible discard"),
        (touch("a", How::Overwrite, "gone"), "discard"),
        (touch("a", How::Edit, "gone"), ""),
        (touch("a", How::Edit, "live"), "overlap"),
        (touch("a", STAGE, "gone"), ""),
        (touch("a", STAGE, "live"), "sweep"),
        (touch("a", STAGE, "just left"), "sweep"),
        (named(touch("a", STAGE, "live")), ""),
    ];
    let example = Example::new("true");
    for (touch, expected) in cases {
        let peers = vec![
            peer("gone", false, false),
            peer("live", true, true),
            peer("just left", false, true),
        ];
        let facts = Facts {
            peers,
            ..example.facts(vec![touch.clone()])
        };
        assert_eq!(fired(&facts), expected, "{touch:?}");
    }
}

#[test]
fn a_file_may_be_overwritten_only_after_it_was_read_whole_since_its_last_change() {
    let file = touch("a", How::Overwrite, "gone");
    for (seen_at, partial, expected) in [
        (100, false, ""),
        (100, true, "discard"),
        (99, false, "discard stale"),
    ] {
        let read = FileRead {
            file: file.worktree.file_key(&file.path),
            changed: Timestamp(seen_at),
            partial,
        };
        let mut example = Example::new("true");
        let record = Record::new(NOW, actor("me"), Body::Read { read: vec![read] });
        example
            .context
            .apply(&(record.actor.session.clone(), None), &record);
        assert_eq!(
            fired(&example.facts(vec![file.clone()])),
            expected,
            "{seen_at} {partial}"
        );
    }
}

#[test]
fn wiping_a_vital_place_is_irreversible() {
    let cases = [
        ("rm -rf /", Some("/")),
        ("rm -rf /usr/*", Some("/usr")),
        ("rm -rf ~", Some("the home directory")),
        ("rm -f ~/*", Some("the home directory")),
        ("rm -rf ../project", Some("the whole repository")),
        (
            "rm -rf .git/objects",
            Some("the repository's history in .git"),
        ),
        ("dd if=a of=/dev/nvme0n1", Some("the device /dev/nvme0n1")),
        ("rm -f ~/*.log", None),
        ("rm -rf /usr/local/share/mine", None),
        ("rm .git/index.lock", None),
        ("dd if=a of=/dev/null", None),
    ];
    for (command, expected) in cases {
        let example = Example::new(command);
        let findings = before_tool(&example.facts(Vec::new()));
        let said = findings
            .first()
            .map(|finding| finding.entries[0].label.clone());
        assert_eq!(
            said,
            expected.map(|what| format!("it would wipe {what}")),
            "{command}"
        );
    }
}

#[test]
fn a_commit_may_be_orphaned_only_by_its_maker_and_only_if_it_is_all_its_own() {
    let cases = [
        (None, false, "history"),
        (Some("peer"), false, "history"),
        (Some("me"), true, "history"),
        (Some("me"), false, ""),
    ];
    let example = Example::new("true");
    for (maker, loses_others_work, expected) in cases {
        let mut facts = example.facts(Vec::new());
        facts.history.orphans.push(Orphan {
            id: ObjectId::parse(&[b'1'; 40]).unwrap(),
            subject: "Add login".into(),
            kind: OrphanKind::Commit,
            maker: maker.map(|maker| Author {
                actor: actor(maker),
                changed: NOW,
                uncertain: false,
            }),
            loses_others_work,
        });
        assert_eq!(fired(&facts), expected, "{maker:?}");
    }
}
