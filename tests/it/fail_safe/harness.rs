//! Ways to break a ledger, and to show a call to a hook that may be in trouble.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Agent, Repo, Said};

pub const BREAK_JOURNAL: &str = "mv journal/000001.jsonl whole && mkdir journal/000001.jsonl";
pub const MEND_JOURNAL: &str = "rmdir journal/000001.jsonl && mv whole journal/000001.jsonl";
pub const BREAK_WRITING: &str = "rm lock && mkdir lock && rm -rf spool && touch spool";

/// A repository in which a peer has uncommitted work, and whose views have been saved.
pub fn repo_with_peers_work() -> Repo {
    let repo = Repo::with([("auth.rs", "fn login() {}\n")]);
    let peer = repo.session("add token refresh");
    peer.edit("auth.rs", "fn login() {}\nfn refresh() {}\n");
    peer.shell("true > /dev/null; make || true");
    repo.cli("claim docs/").ok();
    force_checkpoint(&peer);
    repo
}

pub fn force_checkpoint(agent: &Agent<'_>) {
    for number in 0..3 {
        agent.prompt(&format!("{number} {}", "long ".repeat(790)));
    }
}

pub fn in_ledger(repo: &Repo, script: &str) {
    repo.sh(&format!("cd '{}' && {script}", repo.ledger_dir().display()));
}

/// As `Agent::propose`, but the hook may report a failure of its own.
pub fn show(agent: &Agent<'_>, command: &str) -> Said {
    let fields = agent.tool_fields("Bash", json!({"command": command}));
    let said = agent.send_raw("PreToolUse", agent.payload("PreToolUse", fields));
    agent.transcribe(json!({"type": "token_count"}));
    said
}

/// Starts the pre-tool hook, and ends its time at once when the trace shows `step`.
pub fn time_out_after(agent: &Agent<'_>, step: &str, command: &str) -> Said {
    let trace = agent.repo.home.join(".hookledger/trace.log");
    let _ = fs::remove_file(&trace);
    let mut hook = agent.hook("PreToolUse");
    hook.env("HOOKLEDGER_LOG", "debug")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = hook.spawn().unwrap();
    let payload = agent.payload(
        "PreToolUse",
        agent.tool_fields("Bash", json!({"command": command})),
    );
    child
        .stdin
        .take()
        .unwrap()
        .write_all(payload.as_bytes())
        .unwrap();

    wait_until(|| fs::read_to_string(&trace).is_ok_and(|trace| trace.contains(step)));
    std::thread::sleep(Duration::from_millis(500));
    agent.repo.try_sh(&format!("kill -ALRM {}", child.id()));
    Said::parse("PreToolUse", child.wait_with_output().unwrap().into())
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
