//! The hook itself is in trouble: with time, its options or git. The trace shows where.

use std::fs;

use serde_json::json;

use super::harness::{in_ledger, repo_with_peers_work, show, time_out_after, wait_until};
use crate::support::{Ran, Repo, Said, assert_has, assert_lacks, program_for};

#[test]
fn at_the_deadline_a_known_discard_is_refused_and_anything_else_runs_with_a_notice() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    // Opening a pipe that nobody writes to waits for ever.
    repo.sh("rm .git/refs/heads/main && mkfifo .git/refs/heads/main");

    for command in [
        "git reset --hard",
        "rm auth.rs",
        "git push -f",
        "echo > auth.rs",
        "hookledger allow 1",
    ] {
        let said = time_out_after(&agent, "event", command);
        assert_has(said.refusal, &[command, "did not finish"]);
        assert_has(said.notice, &["ran out of time"]);
    }
    let said = time_out_after(&agent, "intent", "make");
    assert_eq!(said.refusal, "");
    assert_has(said.notice, &["ran out of time"]);
    assert_eq!(repo.hook_errors().matches("ran out of time").count(), 6);

    repo.user_settings("profile = 'observe'");
    assert_eq!(time_out_after(&agent, "intent", "rm auth.rs").refusal, "");
}

#[test]
fn work_that_is_done_twice_still_reports_a_deleted_ignored_directory() {
    let repo = Repo::with([(".gitignore", "data/\n")]);
    repo.write("data/results.csv", "1,2\n");
    let agent = repo.session("tidy up");
    let fields = agent.tool_fields("Bash", json!({"command": "sh tidy.sh"}));
    agent.send("PreToolUse", fields.clone());
    repo.sh("rm -r data");

    // While the hook waits for the lock, a parallel call of the same actor is told something.
    let lock = fs::File::open(repo.ledger_dir().join("lock")).unwrap();
    lock.lock().unwrap();
    repo.user_settings("log = 'debug'");
    let trace = repo.home.join(".hookledger/trace.log");
    let said = std::thread::scope(|scope| {
        let hook = scope.spawn(|| agent.send("PostToolUse", fields));
        wait_until(|| fs::read_to_string(&trace).is_ok_and(|trace| trace.contains("findings")));
        let told = json!({
            "v": 1, "at": "2027-01-01T00:00:00Z", "host": "codex", "session": agent.id,
            "kind": "told", "keys": [1],
        });
        in_ledger(&repo, &format!("echo '{told}' >> journal/000001.jsonl"));
        drop(lock);
        hook.join().unwrap()
    });
    assert_has(said.context, &["data/", "cannot be restored"]);
}

#[test]
fn a_bad_option_does_not_switch_the_guard_off() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    let records = repo.json_lines("log").len();
    for args in [&["--nonsense"][..], &["--host", "emacs"]] {
        let fields = agent.tool_fields("Bash", json!({"command": "git reset --hard"}));
        let mut hook = repo.command(program_for("PreToolUse"));
        let ran = Ran::with_input(
            hook.args(args),
            agent.payload("PreToolUse", fields).as_bytes(),
        );
        assert_has(Said::parse("PreToolUse", ran).refusal, &["auth.rs"]);
    }
    assert_eq!(repo.json_lines("log").len(), records);
}

#[test]
fn a_failure_of_git_is_logged_and_needs_a_confirmation() {
    let repo = Repo::with([]);
    repo.sh("git commit -q --allow-empty -m Second && git branch old && git branch broken");
    let agent = repo.session("tidy the branches");
    show(&agent, "git branch -D no-such-branch").assert_silent();
    show(&agent, "git stash drop").assert_silent();

    repo.write(".git/refs/heads/broken", "1".repeat(40));
    let said = show(&agent, "git branch -D old");
    assert_has(said.refusal, &["git could not say which", "bad object"]);
    assert_has(repo.cli("doctor").failed(), &["git rev-list", "bad object"]);
    assert_eq!(show(&agent, "git branch -D old").refusal, "");
}

#[test]
fn the_trace_shows_each_step_and_no_secret() {
    let mut repo = repo_with_peers_work();
    let trace = repo.home.join(".hookledger/trace.log");
    let command = "API_TOKEN=hunter2hunter2 git reset --hard";
    repo.session("quiet").propose(command);
    assert!(!trace.exists());

    repo.env.insert("HOOKLEDGER_LOG".into(), "debug".into());
    repo.agent("codex").propose(command);
    let lines = repo.read(&trace);
    let steps: Vec<&str> = lines
        .lines()
        .map(|line| line.split_whitespace().nth(4).unwrap())
        .collect();
    let expected = [
        "event", "session", "intent", "snapshot", "facts", "findings", "decision", "records",
        "reply",
    ];
    assert_eq!(steps, expected);
    assert_has(
        &lines,
        &[
            "auth.rs (session-1)",
            "discard (mode confirm)",
            "refuse, by [discard]",
        ],
    );
    assert_lacks(&lines, &["hunter2"]);

    let hasty = repo.agent("codex");
    for _ in 0..2 {
        hasty.send("PreToolUse", hasty.shell_fields(command));
    }
    assert_has(repo.read(&trace), &["before the model can have read"]);

    repo.env.remove("HOOKLEDGER_LOG");
    repo.user_settings("log = 'debug'");
    repo.agent("codex").propose("ls");
    assert_has(repo.read(&trace), &["`ls` is read-only"]);
}

#[test]
fn a_forgotten_prompt_stays_neither_in_the_trace_nor_in_a_refusal_that_quoted_it() {
    let repo = Repo::with([("auth.rs", "")]);
    repo.user_settings("log = 'debug'");
    let peer = repo.session("plan the merger");
    peer.edit("auth.rs", "fn merge() {}\n");
    let refusal = repo.session("tidy up").propose("git reset --hard").refusal;
    assert_has(refusal, &["plan the merger"]);

    repo.cli(&format!("forget {} --yes", peer.name())).ok();
    assert_eq!(repo.sh("grep -rl merger ~/.hookledger || true"), "");
    assert_has(repo.cli("log").ok(), &["`git reset --hard` would discard"]);
}
