//! The hooks and the MCP server in the real Claude Code, alone and beside the real Codex.

use serde_json::json;

use crate::support::claude::{bash, tool};
use crate::support::codex::{mcp, patch, shell, slow_shell};
use crate::support::{Repo, assert_has, assert_lacks, assert_occurs, field_of_each};

const FILES: [(&str, &str); 2] = [
    ("src/auth/login.rs", "fn login() {}\n"),
    ("README.md", "readme\n"),
];

/// A command that returns once `file` exists beside the project.
fn wait_for(file: &str) -> String {
    format!("for i in $(seq 250); do [ -e ../tmp/{file} ] && break; sleep 0.1; done")
}

/// The name of a host's session as it is shown, such as `codex/clear-stoat`.
fn session_name(repo: &Repo, host: &str) -> String {
    let sessions = repo.sessions();
    let session = sessions.iter().find(|session| session["host"] == host);
    format!("{host}/{}", session.unwrap()["name"].as_str().unwrap())
}

#[test]
#[ignore = "needs Codex and Claude Code"]
fn codex_and_claude_code_share_claims_messages_and_briefings() {
    let repo = Repo::outside_tmp(FILES).with_codex().with_claude();
    let login = repo.path("src/auth/login.rs");

    // The two hosts run at once, and take turns by waiting for each other's marker files.
    let codex_steps = vec![
        mcp(
            "claim",
            json!({"paths": ["src/auth"], "reason": "reworking login"}),
        ),
        shell("hookledger claim docs"),
        slow_shell(&format!("touch ../tmp/claimed; {}", wait_for("sent"))),
        patch("*** Update File: README.md\n@@\n-readme\n+by codex"),
        mcp("context", json!({})),
        mcp("send", json!({"text": "login is nearly done"})),
        shell("touch ../tmp/answered"),
    ];
    let claude_steps = vec![
        tool("Read", json!({"file_path": login})),
        tool(
            "Edit",
            json!({"file_path": login, "old_string": "login", "new_string": "signin"}),
        ),
        tool("mcp__hookledger__claim", json!({"paths": ["README.md"]})),
        tool(
            "mcp__hookledger__send",
            json!({"text": "tell me when auth is free"}),
        ),
        bash(&format!("touch ../tmp/sent; {}", wait_for("answered"))),
    ];
    let (codex, claude) = std::thread::scope(|scope| {
        let codex = scope.spawn(|| repo.codex(&["rework the login"], codex_steps));
        repo.sh(&wait_for("claimed"));
        let claude = repo.claude("rename login", &[], claude_steps);
        (codex.join().unwrap(), claude)
    });

    let sessions = repo.sessions();
    assert_eq!(sessions.len(), 2, "{sessions:?}");
    let codex_name = session_name(&repo, "codex");
    let claude_name = session_name(&repo, "claude");

    assert_has(
        &claude.last_input,
        &[
            "hookledger briefing",
            "\"rework the login\"",
            "someone else has a claim",
            &format!("src/auth/ is claimed by {codex_name}"),
            "\"login is nearly done\"",
        ],
    );
    assert_has(
        codex.last_input(),
        &[
            &format!("README.md is claimed by {claude_name}"),
            "\"rename login\"",
            "use the `claim` tool",
        ],
    );
    assert_occurs(codex.last_input(), "tell me when auth is free", 1);

    // Both edits were refused, and the claims ended with their sessions.
    assert_eq!(repo.sh("git status --porcelain"), "");
    assert_eq!(repo.json("status")["claims"], json!([]));

    let next = repo.codex(&["what now?"], vec![]);
    assert_has(
        next.input(0),
        &[
            &claude_name,
            "mcp__hookledger: Shared ledger",
            "log_session (handover).",
        ],
    );
    assert_has(repo.cli("doctor").ok(), &["2.1.358", "claude last fired"]);
}

const NOTEBOOK: &str = r#"{
    "cells": [{"cell_type": "code", "id": "a", "source": [], "metadata": {}, "outputs": []}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 5
}"#;

#[test]
#[ignore = "needs Claude Code"]
fn claude_codes_edits_outcomes_and_compaction_are_understood() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    let notebook = repo.path("n.ipynb");
    repo.write(&notebook, NOTEBOOK);
    repo.sh("git add . && git commit -qm notebook");
    let steps = vec![
        tool(
            "Write",
            json!({"file_path": repo.path("new.rs"), "content": "new"}),
        ),
        tool("Read", json!({"file_path": notebook})),
        tool(
            "NotebookEdit",
            json!({"notebook_path": notebook, "cell_id": "a", "new_source": "1"}),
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

    let session = &repo.sessions()[0];
    assert_eq!(session["files"], json!(["README.md", "n.ipynb", "new.rs"]));
    assert_eq!(session["latest_request"], json!(null));
    let outcomes = field_of_each(&repo.records("command"), "outcome");
    assert_eq!(outcomes, ["failed", "passed", "unknown", "passed"]);

    let resume = ["--resume", &run.session];
    repo.claude("/compact", &resume, vec![]);
    let after = repo.claude("continue", &resume, vec![]);
    assert_occurs(&after.last_input, "1. add a module", 1);
    assert_eq!(repo.records("agent_stop").len(), 0);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_is_refused_until_its_model_has_read_why() {
    let repo = Repo::outside_tmp(FILES).with_claude();
    repo.write("README.md", "by hand\n");
    let reset = || bash("git reset --hard");

    let twice_in_one_response = [reset(), reset()].concat();
    let unread = repo.claude("tidy up", &[], vec![twice_in_one_response]);
    assert_has(&unread.last_input, &["would discard uncommitted changes"]);
    assert_lacks(&unread.last_input, &["hookledger restore"]);
    assert_eq!(repo.read("README.md"), "by hand\n");

    let repeated = repo.claude("throw it away", &[], vec![reset(), reset()]);
    assert_lacks(&repeated.last_input, &["hookledger restore"]);
    assert_has(repo.cli("status").ok(), &["hookledger restore --before"]);
    assert_eq!(repo.read("README.md"), "readme\n");
}
