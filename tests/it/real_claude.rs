//! The hooks and the MCP server in the real Claude Code, alone and beside the real Codex.

use serde_json::json;

use crate::support::claude::{bash, tool};
use crate::support::codex::{self, mcp, patch, shell};
use crate::support::{Repo, assert_has, assert_lacks};

const FILES: [(&str, &str); 2] = [
    ("src/auth/login.rs", "fn login() {}\n"),
    ("README.md", "readme\n"),
];

/// A command that returns once `file` exists beside the project.
fn until(file: &str) -> String {
    format!("for i in $(seq 250); do [ -e ../tmp/{file} ] && break; sleep 0.1; done")
}

#[test]
#[ignore = "needs Codex and Claude Code"]
fn codex_and_claude_code_share_claims_messages_and_briefings() {
    let repo = Repo::outside_tmp(FILES).with_codex().with_claude();
    let waiting = |command: String| {
        codex::Step::Tool(
            "exec_command".into(),
            json!({"cmd": command, "login": false, "yield_time_ms": 30_000}),
            None,
        )
    };
    let codex_steps = vec![
        mcp(
            "claim",
            json!({"paths": ["src/auth"], "reason": "reworking login"}),
        ),
        shell("hookledger claim docs"),
        waiting(format!("touch ../tmp/claimed; {}", until("sent"))),
        patch("*** Update File: README.md\n@@\n-readme\n+by codex"),
        mcp("context", json!({})),
        mcp("send", json!({"text": "login is nearly done"})),
        shell("touch ../tmp/answered"),
    ];
    let claude_steps = vec![
        tool("Read", json!({"file_path": repo.path("src/auth/login.rs")})),
        tool(
            "Edit",
            json!({"file_path": repo.path("src/auth/login.rs"), "old_string": "login", "new_string": "signin"}),
        ),
        tool("mcp__hookledger__claim", json!({"paths": ["README.md"]})),
        tool(
            "mcp__hookledger__send",
            json!({"text": "tell me when auth is free"}),
        ),
        bash(&format!("touch ../tmp/sent; {}", until("answered"))),
    ];
    let (codex, claude) = std::thread::scope(|scope| {
        let codex = scope.spawn(|| repo.codex(&["rework the login"], codex_steps));
        repo.sh(&until("claimed"));
        let claude = repo.claude("rename login", &[], claude_steps);
        (codex.join().unwrap(), claude)
    });
    let sessions = repo.json("status")["sessions"].take();
    let name = |host: &str| {
        format!(
            "{host}/{}",
            sessions
                .as_array()
                .unwrap()
                .iter()
                .find(|session| session["host"] == host)
                .unwrap()["name"]
                .as_str()
                .unwrap()
        )
    };
    assert_eq!(sessions.as_array().unwrap().len(), 2, "{sessions}");
    let refusal = format!("src/auth/ is claimed by {}", name("codex"));
    assert_has(
        &claude.last_input,
        &[
            "hookledger briefing",
            "\"rework the login\"",
            "someone else has a claim",
            &refusal,
            "\"login is nearly done\"",
        ],
    );
    assert_has(
        codex.last_input(),
        &[
            &format!("README.md is claimed by {}", name("claude")),
            "\"rename login\"",
            "use the `claim` tool",
        ],
    );
    assert_eq!(
        codex
            .last_input()
            .matches("tell me when auth is free")
            .count(),
        1
    );
    assert_eq!(repo.sh("git status --porcelain"), "");
    assert_eq!(repo.json("status")["claims"], json!([]));
    assert_has(
        repo.codex(&["what now?"], vec![]).input(0),
        &[
            &name("claude"),
            "mcp__hookledger: Shared ledger",
            "log_session (handover).",
        ],
    );
    assert_has(repo.cli("doctor").ok(), &["2.1.358", "claude last fired"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_codes_edits_outcomes_and_compaction_are_understood() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    repo.write("n.ipynb", r#"{"cells": [{"cell_type": "code", "id": "a", "source": [], "metadata": {}, "outputs": []}], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}"#);
    repo.sh("git add . && git commit -qm notebook");
    let steps = vec![
        tool(
            "Write",
            json!({"file_path": repo.path("new.rs"), "content": "new"}),
        ),
        tool("Read", json!({"file_path": repo.path("n.ipynb")})),
        tool(
            "NotebookEdit",
            json!({"notebook_path": repo.path("n.ipynb"), "cell_id": "a", "new_source": "1"}),
        ),
        bash("echo x >> README.md; exit 3"),
        bash("cd src && ls"),
        tool(
            "Bash",
            json!({"command": "sleep 0.2; exit 7", "run_in_background": true}),
        ),
        bash("sleep 0.6"),
    ];
    let run = repo.claude("add a module", &[], steps);
    let session = repo.json("status")["sessions"][0].take();
    assert_eq!(
        (&session["files"], &session["latest_request"]),
        (&json!(["README.md", "n.ipynb", "new.rs"]), &json!(null))
    );
    assert_eq!(
        repo.records("command")
            .iter()
            .map(|record| record["outcome"].clone())
            .collect::<Vec<_>>(),
        ["failed", "passed", "unknown", "passed"]
    );

    repo.claude("/compact", &["--resume", &run.session], vec![]);
    let after = repo.claude("continue", &["--resume", &run.session], vec![]);
    assert_eq!(after.last_input.matches("1. add a module").count(), 1);
    assert_eq!(repo.records("agent_stop").len(), 0);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_is_refused_until_its_model_has_read_why() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    repo.write("README.md", "by hand\n");
    let twins = repo.claude(
        "tidy up",
        &[],
        vec![[bash("git reset --hard"), bash("git reset --hard")].concat()],
    );
    assert_has(&twins.last_input, &["would discard uncommitted changes"]);
    assert_lacks(&twins.last_input, &["hookledger restore"]);
    assert_eq!(repo.read("README.md"), "by hand\n");
    let repeat = repo.claude(
        "throw it away",
        &[],
        vec![bash("git reset --hard"), bash("git reset --hard")],
    );
    assert_has(&repeat.last_input, &["hookledger restore --before"]);
    assert_eq!(repo.read("README.md"), "readme\n");
}
