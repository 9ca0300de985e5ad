//! The journal, or the state that is folded from it, cannot be had.

use std::fs;

use serde_json::json;

use super::harness::{
    BREAK_JOURNAL, BREAK_WRITING, MEND_JOURNAL, in_ledger, repo_with_peers_work, show, wait_until,
};
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn with_an_unreadable_journal_every_rule_that_needs_no_ledger_holds() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.edit("own.rs", "fn own() {}\n");
    in_ledger(&repo, BREAK_JOURNAL);

    let first = show(&agent, "rm -rf ~");
    assert_has(first.refusal, &["wipe the home directory"]);
    assert_has(first.notice, &["cannot read the ledger", "000001.jsonl"]);
    let second = show(&agent, "git push --force origin main");
    assert_has(second.refusal, &["the default branch"]);
    assert_eq!(second.notice, "");
    assert_has(
        show(&agent, "git clean -f").refusal,
        &["own.rs", "author unknown"],
    );
    assert_has(repo.cli("doctor").failed(), &["000001.jsonl"]);

    // What happens meanwhile is kept, and reaches the journal once that is back.
    assert_has(agent.shell("rm auth.rs").refusal(), &["auth.rs"]);
    let call = agent.shell("rm auth.rs");
    assert!(call.ran());
    in_ledger(&repo, MEND_JOURNAL);
    agent.prompt("go on");
    assert_eq!(repo.authors("own.rs"), [agent.id.as_str()]);
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_has(repo.read("auth.rs"), &["fn refresh"]);
}

#[test]
fn a_call_that_ends_while_the_journal_is_unreadable_is_not_given_everyones_work() {
    let repo = repo_with_peers_work();
    let agent = repo.session("generate");
    let fields = agent.tool_fields("Bash", json!({"command": "make"}));
    agent.send("PreToolUse", fields.clone());
    repo.write("generated.rs", "fn generated() {}\n");

    in_ledger(&repo, BREAK_JOURNAL);
    agent.send_raw("PostToolUse", agent.payload("PostToolUse", fields.clone()));
    in_ledger(&repo, MEND_JOURNAL);
    agent.prompt("go on");

    assert_eq!(repo.authors("auth.rs"), ["session-1"]);
    repo.cli(&format!("restore --before {}", fields["tool_use_id"]));
    assert_has(repo.read("auth.rs"), &["fn refresh"]);
}

#[test]
fn a_person_can_allow_a_call_while_the_journal_is_unreadable() {
    let repo = Repo::with([]);
    let agent = repo.session("publish");
    in_ledger(&repo, BREAK_JOURNAL);
    let refusal = show(&agent, "git push -f origin main").refusal;
    let code = &refusal.split("hookledger allow ").nth(1).unwrap()[..6];

    assert_has(repo.cli("allow 000000").failed(), &["000001.jsonl"]);
    repo.cli(&format!("allow {code}")).ok();
    assert_eq!(show(&agent, "git push -f origin main").refusal, "");
}

#[test]
fn a_refusal_that_cannot_be_recorded_says_that_repeating_is_no_use() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    in_ledger(&repo, BREAK_WRITING);
    for command in ["git reset --hard", "rm -rf ."] {
        let refusal = show(&agent, command).refusal;
        assert_has(&refusal, &["auth.rs", "could not be recorded"]);
        assert_lacks(&refusal, &["same command again", "Only the user can"]);
    }
}

#[test]
fn no_restore_is_offered_for_a_call_that_could_not_be_recorded() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    in_ledger(&repo, BREAK_WRITING);

    let mut fields = agent.shell_fields("sh tidy.sh");
    agent.send_raw("PreToolUse", agent.payload("PreToolUse", fields.clone()));
    repo.sh("git checkout -q .");
    fields["tool_response"] = "".into();
    let said = agent.send_raw("PostToolUse", agent.payload("PostToolUse", fields));

    assert_has(&said.context, &["auth.rs", "could not be recorded"]);
    assert_lacks(&said.context, &["puts them back"]);
}

#[test]
fn the_person_is_told_when_the_journal_has_lost_records() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    in_ledger(&repo, "rm journal/*");
    assert_has(
        show(&agent, "make").notice,
        &["has lost its latest records"],
    );
}

#[test]
fn a_missing_view_is_rebuilt_and_not_read_as_empty() {
    for harm in [
        "rm -r state-1/claims",
        "rm state-1/claims/*",
        "rm -r state-1/claims*",
    ] {
        let repo = repo_with_peers_work();
        let agent = repo.session("write the docs");
        in_ledger(&repo, harm);
        assert_has(
            agent.edit("docs/a.md", "a").refusal(),
            &["claimed by the user"],
        );
        assert_eq!(
            fs::read_dir(repo.ledger_dir().join("state-1/claims"))
                .unwrap()
                .count(),
            1
        );
    }
}

#[test]
fn names_that_this_version_lacks_are_kept_through_every_rewrite() {
    let repo = Repo::with([]);
    let agent = repo.session("one");
    let bodies = [
        r#""kind":"finding","rule":"future","verdict":"refused","key":1,"text":"x""#,
        r#""kind":"finding","rule":"discard","verdict":"future","key":1,"text":"x""#,
        r#""kind":"command","command":"x","outcome":"future""#,
        r#""kind":"note","note":{"id":1,"kind":"future","text":"x"}"#,
        r#""kind":"edit","path":"a","fate":"future""#,
        r#""kind":"future""#,
    ];
    let envelope = r#""v":1,"at":"2027-01-01T00:00:00Z","host":"future","session":"s""#;
    let lines = bodies
        .map(|body| format!("{{{envelope},{body}}}\n"))
        .concat();
    let journal = repo.ledger_dir().join("journal/000001.jsonl");
    repo.write(&journal, repo.read(&journal) + &lines + "not json\n");

    agent.edit("a", "a").assert_silent();
    repo.cli("doctor --fix");
    repo.cli(&format!("forget {} --yes", agent.name())).ok();
    assert_has(repo.read(&journal), &[&lines]);
    assert_eq!(
        repo.read(repo.ledger_dir().join("damaged.txt")),
        "not json\n"
    );
    assert_has(repo.cli("log").ok(), &["future/s"]);
}

#[test]
fn a_long_history_is_rebuilt_in_the_background_while_calls_stay_guarded() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.edit("own.rs", "fn own() {}\n");
    let filler = json!({
        "v": 1, "at": "2027-01-01T00:00:00Z", "host": "codex", "session": "past",
        "kind": "stop", "reply": "x".repeat(1 << 20),
    });
    for segment in 2..7 {
        let path = repo
            .ledger_dir()
            .join(format!("journal/{segment:06}.jsonl"));
        repo.write(path, format!("{filler}\n").repeat(8));
    }
    in_ledger(&repo, "rm -r state-1");

    let during = show(&agent, "git reset --hard");
    assert_has(during.refusal, &["auth.rs", "author unknown"]);
    assert_has(during.notice, &["rebuilding"]);

    wait_until(|| repo.ledger_dir().join("state-1/checkpoint").exists());
    let lock = fs::File::open(repo.ledger_dir().join("checkpoint.lock")).unwrap();
    wait_until(|| lock.try_lock_shared().is_ok());
    drop(lock);
    assert_has(
        show(&agent, "git checkout auth.rs").refusal,
        &["auth.rs", "codex/"],
    );
    show(&agent, "rm own.rs").assert_silent();
    assert_eq!(repo.hook_errors(), "");
}

#[test]
fn doctor_names_what_hooks_may_not_write_to() {
    // Root may write anywhere, unless it gives that right up.
    let doctor = "[ $(id -u) = 0 ] && drop='setpriv --bounding-set -dac_override'
                  $drop hookledger doctor";
    let repo = repo_with_peers_work();
    assert_lacks(repo.try_sh(doctor).failed(), &["cannot write to"]);
    for path in ["versions", "journal/000001.jsonl"] {
        in_ledger(&repo, &format!("chmod a-w {path}"));
        assert_has(repo.try_sh(doctor).failed(), &["cannot write to", path]);
        in_ledger(&repo, &format!("chmod u+w {path}"));
    }
}
