use super::*;
use crate::ledger::{CallId, Host};

const NOW: Timestamp = Timestamp(1_000_000_000);

fn seconds_ago(seconds: u64) -> Timestamp {
    NOW.minus(Duration::from_secs(seconds))
}

/// A script that `session` began `age` seconds ago, and that is still open.
fn script(session: &str, age: u64) -> RunningCall {
    RunningCall {
        reference: CallRef {
            actor: SessionId::new(Host::OTHER, session).into(),
            call: CallId::default(),
        },
        began: seconds_ago(age),
        saw_start: true,
        has_just_finished: false,
        overlapped: false,
        is_command: true,
        open_ended: true,
        commits: false,
        writes: Vec::new(),
        removes: Vec::new(),
    }
}

fn patch(session: &str, age: u64, path: &str) -> RunningCall {
    RunningCall {
        is_command: false,
        open_ended: false,
        writes: vec![Target::path(path)],
        ..script(session, age)
    }
}

fn rm(session: &str, age: u64, path: &str) -> RunningCall {
    RunningCall {
        open_ended: false,
        removes: vec![Target::path(path)],
        ..script(session, age)
    }
}

fn finished(call: RunningCall) -> RunningCall {
    RunningCall {
        has_just_finished: true,
        ..call
    }
}

/// `a` for a certain call of session a, `a? b?` for uncertain ones.
fn spelled(attribution: &Attribution) -> String {
    match attribution {
        Attribution::Outside => "outside".into(),
        Attribution::Call(call) => call.actor.session.id.clone(),
        Attribution::Uncertain(calls) => {
            let names: Vec<String> = calls
                .iter()
                .map(|call| format!("{}?", call.actor.session.id))
                .collect();
            names.join(" ")
        }
    }
}

fn whose(calls: Vec<RunningCall>, is_removal: bool) -> String {
    let change = ObservedChange {
        path: "/p/src/f",
        is_removal,
        changed: NOW,
    };
    spelled(&RunningCalls::new(calls, NOW, false).attribute_file(&change))
}

#[test]
fn an_edit_belongs_to_the_call_that_names_it_or_ran_briefly_and_alone() {
    let overlapped = RunningCall {
        overlapped: true,
        ..script("a", 1)
    };
    let cases = [
        ("no call", vec![], "outside"),
        ("a short script", vec![script("a", 1)], "a"),
        ("a long script", vec![finished(script("a", 4))], "a?"),
        ("two owners", vec![script("b", 1), script("a", 2)], "b? a?"),
        (
            "the finished one leads",
            vec![script("b", 1), finished(script("a", 2))],
            "a? b?",
        ),
        ("one owner twice", vec![script("a", 1), script("a", 2)], "a"),
        (
            "overlapped by a call that has ended",
            vec![overlapped],
            "a?",
        ),
        (
            "a patch of another file",
            vec![patch("a", 1, "/p/other")],
            "outside",
        ),
        (
            "a patch beside a script",
            vec![script("b", 1), patch("a", 1, "/p/src/f")],
            "a",
        ),
        (
            "a patch that waited for approval",
            vec![finished(patch("a", 60, "/p/src/f"))],
            "a",
        ),
        (
            "a patch that never ended",
            vec![patch("a", 60, "/p/src/f")],
            "outside",
        ),
        (
            "a write into its directory",
            vec![patch("a", 1, "/p/src")],
            "outside",
        ),
        (
            "a script beside a plain command",
            vec![rm("b", 1, "/p/other"), script("a", 1)],
            "a",
        ),
    ];
    for (case, calls, expected) in cases {
        assert_eq!(whose(calls, false), expected, "{case}");
    }
}

#[test]
fn a_removal_belongs_to_the_call_that_names_it_most_exactly() {
    let long_rm = || finished(rm("a", 9, "/p/src"));
    assert_eq!(whose(vec![long_rm()], true), "a");
    assert_eq!(whose(vec![long_rm()], false), "a?");
    assert_eq!(whose(vec![long_rm(), rm("b", 1, "/p/src/f")], true), "b");
}

#[test]
fn a_first_scan_gives_a_call_only_what_changed_after_it_began() {
    let whose = |call: RunningCall, age| {
        let change = ObservedChange {
            path: "/p/f",
            is_removal: false,
            changed: seconds_ago(age),
        };
        spelled(&RunningCalls::new(vec![call], NOW, true).attribute_file(&change))
    };
    assert_eq!(whose(script("a", 2), 1), "a");
    assert_eq!(whose(script("a", 2), 3), "outside");
    assert_eq!(
        whose(
            RunningCall {
                saw_start: false,
                ..script("a", 900)
            },
            1
        ),
        "outside"
    );
}

#[test]
fn a_commit_belongs_to_the_call_that_runs_git_commit() {
    let commit = |age| RunningCall {
        commits: true,
        ..script("a", age)
    };
    let cases = [
        (vec![script("b", 1), commit(1)], "a", "a"),
        (vec![finished(commit(30))], "a", "a"),
        (vec![commit(30)], "a?", "a"),
        (vec![], "outside", "outside"),
    ];
    for (calls, of_commit, of_head) in cases {
        let calls = RunningCalls::new(calls, NOW, false);
        assert_eq!(spelled(&calls.attribute_commit()), of_commit);
        assert_eq!(spelled(&calls.attribute_git_change()), of_head);
    }
}
