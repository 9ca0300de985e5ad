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
      README.md    +2 -1  outside any agent  just now
      src/auth.rs  +1 -0  codex/clear-stoat  just now

    just now     codex/clear-stoat               start      startup
    just now     codex/clear-stoat               prompt     "add token refresh"
    just now     codex/clear-stoat     161d998e  edit       src/auth.rs (new)
    just now     codex/clear-stoat     91fe5b6a  command    `exit 1` failed
    "#);
    let session = repo.json("status")["sessions"][0].take();
    assert_eq!(
        ["id", "host", "live", "goal", "files"].map(|field| session[field].clone()),
        [
            json!(agent.id),
            json!("codex"),
            json!(true),
            json!("add token refresh"),
            json!(["src/auth.rs"])
        ]
    );
}

#[test]
fn log_picks_a_session_by_name_or_id() {
    let repo = Repo::with([]);
    let (one, _) = (repo.session("first goal"), repo.session("second goal"));
    for name in [one.id.clone(), one.name(), format!("codex/{}", one.name())] {
        let records = repo.json_lines(&format!("log --session {name}"));
        assert!(
            records.len() == 2
                && records
                    .iter()
                    .all(|record| record["session"] == one.id && record["at"].is_string())
        );
    }
    assert_has(
        repo.cli("log --session session-").failed(),
        &["several sessions"],
    );
    assert_has(
        repo.cli("log --session nobody").failed(),
        &["no session nobody"],
    );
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
        let mut lines = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        assert!(lines.any(|line| line.contains("first goal")));
        agent.prompt(prompt);
        assert!(lines.any(|line| line.contains(prompt)));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}

#[test]
fn reporting_commands_and_explain_write_nothing() {
    let repo = Repo::with([("a", "one\n")]);
    repo.write("a", "two\n");
    let agent = repo.agent("codex");
    let payload = agent.payload(
        "PreToolUse",
        agent.tool_fields("Bash", json!({"command": "git checkout a"})),
    );
    let explained = Ran::with_input(
        repo.command(program("hookledger"))
            .args(["hook", "--explain"]),
        payload.as_bytes(),
    )
    .ok();
    assert_has(
        explained,
        &["pre_tool", "revert", "a   +1 -1   outside any agent", " ms"],
    );
    [
        "status",
        "log",
        "context",
        "history --diff",
        "doctor",
        "gc --dry-run",
    ]
    .iter()
    .for_each(|args| assert_lacks(repo.cli(args).stderr, &["hookledger"]));
    assert!(!repo.home.join(".hookledger").exists());

    repo.write("../payload.json", payload);
    assert_has(
        repo.cli("hook ../payload.json").ok(),
        &["\"permissionDecision\":\"deny\""],
    );
    assert_eq!(repo.records("finding").len(), 1);
}

#[test]
fn failures_exit_1_and_usage_errors_2() {
    let repo = Repo::with([]);
    assert_has(
        repo.cli("-C nowhere status").failed(),
        &["nowhere is not a directory"],
    );
    assert_has(repo.cli("doctor").failed(), &["hookledger install-hooks"]);
    assert_eq!(
        ["restore", "nonsense", "log --limit x"].map(|args| repo.cli(args).code),
        [Some(2); 3]
    );
}

#[test]
fn the_readme_shows_the_demos_real_output() {
    let repo = Repo::outside_git();
    assert_has(include_str!("../../README.md"), &[&repo.cli("demo").ok()]);
    assert_eq!(
        repo.sh("ls -A ~ ../tmp | wc -w").trim(),
        "3",
        "the demo left something behind"
    );
}
