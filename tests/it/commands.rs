//! The commands for people.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, Repo, assert_has, assert_lacks, program};

#[test]
fn status_and_log_are_aligned_and_plain_in_a_pipe() {
    let repo = Repo::with([("README.md", "one\n")]);
    let agent = repo.session("add token refresh");
    agent.edit("src/auth.rs", "fn refresh() {}\n");
    agent.shell("exit 1");
    repo.write("README.md", "two\nthree\n");

    let text = repo.cli("status").ok() + "\n" + &repo.cli("log").ok();
    insta::assert_snapshot!(text.replace(repo.root.to_str().unwrap(), "ROOT"), @r#"
    ROOT on main

    Live sessions
      codex/clear-stoat  working  just now  "add token refresh"
        changed src/auth.rs

    Uncommitted files
      README.md    +2 -1  the user           just now
      src/auth.rs  +1 -0  codex/clear-stoat  just now

    codex/clear-stoat, just now: "add token refresh"
      just now               start      startup
      just now     161d998e  edit       src/auth.rs (new)
      just now     91fe5b6a  command    `exit 1` failed
    "#);

    let session = &repo.json("status")["sessions"][0];
    assert_eq!(session["id"], agent.id);
    assert_eq!(session["host"], "codex");
    assert_eq!(session["live"], true);
    assert_eq!(session["goal"], "add token refresh");
    assert_eq!(session["files"], json!(["src/auth.rs"]));
}

#[test]
fn log_picks_a_session_by_name_or_id() {
    let repo = Repo::with([]);
    let agent = repo.session("first goal");
    repo.session("second goal");

    let with_host = format!("codex/{}", agent.name());
    for name in [agent.id.clone(), agent.name(), with_host] {
        let records = repo.json_lines(&format!("log --session {name}"));
        assert_eq!(records.len(), 2);
        for record in records {
            assert_eq!(record["session"], agent.id);
            assert!(record["at"].is_string());
        }
    }

    let ambiguous = repo.cli("log --session session-").failed();
    assert_has(ambiguous, &["several sessions"]);
    let unknown = repo.cli("log --session nobody").failed();
    assert_has(unknown, &["no session nobody"]);
}

#[test]
fn following_and_watching_show_what_happens_later() {
    let repo = Repo::with([]);
    let agent = repo.session("first goal");

    for (args, prompt) in [
        (["log", "--follow"], "second goal"),
        (["status", "--watch"], "third goal"),
    ] {
        let mut child = repo
            .command(program("hookledger"))
            .args(args)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let mut lines = stdout.lines().map(Result::unwrap);

        assert!(lines.any(|line| line.contains("first goal")));
        agent.prompt(prompt);
        assert!(lines.any(|line| line.contains(prompt)));

        child.kill().unwrap();
        child.wait().unwrap();
    }
}

#[test]
fn reporting_commands_and_explain_write_nothing() {
    let repo = Repo::with([("a", "one\n")]);
    repo.write("a", "two\n");
    let agent = repo.agent("codex");
    let fields = agent.tool_fields("Bash", json!({"command": "git checkout a"}));
    let payload = agent.payload("PreToolUse", fields);

    let mut explain = repo.command(program("hookledger"));
    explain.args(["hook", "--explain"]);
    assert_has(
        Ran::with_input(&mut explain, payload.as_bytes()).ok(),
        &["pre_tool", "revert", "a   +1 -1   the user", " ms"],
    );
    for args in [
        "status",
        "log",
        "context",
        "history --diff",
        "doctor",
        "gc --dry-run",
    ] {
        assert_lacks(repo.cli(args).stderr, &["hookledger"]);
    }
    assert!(!repo.home.join(".hookledger").exists());

    repo.write("../payload.json", payload);
    let output = repo.cli("hook ../payload.json").ok();
    assert_has(output, &["\"permissionDecision\":\"deny\""]);
    assert_eq!(repo.records("finding").len(), 1);
}

#[test]
fn failures_exit_1_and_usage_errors_2() {
    let repo = Repo::with([]);

    let no_directory = repo.cli("-C nowhere status").failed();
    assert_has(no_directory, &["nowhere is not a directory"]);
    assert_has(repo.cli("doctor").failed(), &["hookledger install-hooks"]);

    for args in ["", "--json", "restore a", "nonsense", "log --limit x"] {
        assert_eq!(repo.cli(args).code, Some(2), "{args}");
    }
}

#[test]
fn off_a_terminal_forget_changes_nothing_without_yes() {
    let repo = Repo::with([]);
    let agent = repo.session("the quokka plan");
    agent.edit("plan.md", "wombat\n");
    let ledger_checksums = || repo.sh("find ~/.hookledger -type f -exec cksum {} + | sort");
    let before = ledger_checksums();

    for subject in [&agent.name(), "--file plan.md", "--project"] {
        let args = format!("forget {subject}");
        assert_has(repo.cli(&args).failed(), &["pass --yes"]);

        let piped_answer = repo.try_sh(&format!("echo y | hookledger {args}"));
        assert_has(piped_answer.failed(), &["pass --yes"]);
        assert_eq!(ledger_checksums(), before, "{args}");
    }

    repo.cli("forget --project --yes").ok();
    assert_eq!(repo.stored_with("quokka"), "");
}

#[test]
fn the_readme_shows_the_demos_real_output() {
    let repo = Repo::outside_git();

    let output = repo.cli("demo").ok();
    assert_has(include_str!("../../README.md"), &[output.trim_end()]);

    let words_listed = repo.sh("ls -A ~ ../tmp | wc -w");
    assert_eq!(words_listed.trim(), "3", "the demo left something behind");
}
