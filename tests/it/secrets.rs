//! Secrets reach no store and no output.

use serde_json::json;

use crate::support::{Ran, Repo, assert_has, assert_lacks, history, program};

/// The random part of every secret.
const BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

/// Each is put together at run time, so that no scanner takes this file for a leak.
fn twenty_secrets() -> Vec<String> {
    let prefixes = [
        "sk-proj-",
        "sk-ant-api03-",
        "sk_live_",
        "ghp_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "AKIA",
        "AIza",
        "npm_",
        "pypi-",
        "hf_",
        "SG.",
        "eyJ",
    ];
    let key_label = "PRIVATE KEY";

    let mut secrets = Vec::from(prefixes.map(|prefix| format!("{prefix}{BODY}")));
    secrets.extend([
        format!("AWS_SECRET_ACCESS_KEY={BODY}"),
        format!("Authorization: Bearer {BODY}"),
        format!("postgres://app:{BODY}@db/x"),
        format!("\"password\": \"{BODY}\""),
        format!("https://hooks.slack.com/services/{BODY}"),
        format!("-----BEGIN {key_label}-----\n{BODY}\n-----END {key_label}-----"),
    ]);
    secrets
}

#[test]
fn twenty_kinds_of_secret_reach_no_store_and_no_output() {
    let repo = Repo::with([]);
    let agent = repo.session("set up");
    // These resemble secrets, and must be kept whole.
    let name = "task-runner";
    let commit = "69f606e30fe8f854f549133313b44cc45b22011a";

    for (number, secret) in twenty_secrets().iter().enumerate() {
        let text = format!("{name} {secret} {commit}");
        agent.prompt(&text);
        agent.pretend(&format!("echo '{text}'"), 0);

        let mut hookledger = repo.command(program("hookledger"));
        Ran::without_input(hookledger.args(["note", "add", "--important", &text])).ok();

        let long_output = format!("{text}\n{}\n{text}", "filler ".repeat(900));
        let transcript = history::prompt(&text) + &history::command(&text, &long_output);
        repo.rollout(&format!("s{number}"), &transcript);
    }

    let mut shown = String::new();
    for args in [
        "context",
        "status",
        "log",
        "note list",
        "sessions",
        "search task-runner --deep --limit 999",
        "export --format json",
        "export --format extended",
        "report",
    ] {
        shown += &repo.cli(args).ok();
    }
    shown += &agent.compact();

    assert_has(&shown, &[name, commit]);
    for end_of_secret in [&BODY[..8], &BODY[28..]] {
        assert_lacks(&shown, &[end_of_secret]);
        assert_eq!(repo.stored_with(end_of_secret), "");
    }
}

#[test]
fn secrets_and_tool_output_are_not_stored_and_all_files_are_private() {
    let repo = Repo::with([]);
    let token = format!("ghp_{BODY}");
    let padding = "padding ".repeat(330);

    let agent = repo.session(&format!("{padding} deploy the task-runner with {token}"));
    agent.plan(&[(&format!("use {token}"), "pending")]);
    let deploy =
        format!("API_TOKEN=hunter2hunter2 ./deploy; sed -i s/x/{token}/ conf; touch -- {token}/x/");
    agent.pretend(&deploy, 0);
    let call_with_output = json!({
        "tool_name": "Bash",
        "tool_input": {"command": "ls"},
        "tool_response": "tool-output",
    });
    agent.send("PostToolUse", call_with_output);
    let last_message = format!("Used {token}");
    agent.send("Stop", json!({"last_assistant_message": last_message}));

    let stored = repo.sh("find ~/.hookledger -type f -exec cat {} +");
    assert_lacks(&stored, &["a1B2c3", "hunter2", "tool-output"]);
    assert_has(&stored, &["task-runner", "[redacted]"]);

    let open_to_others =
        repo.sh("find ~/.hookledger ! -type l \\( -perm -g+r -o -perm -o+r -o -perm -o+x \\)");
    assert_eq!(open_to_others, "");
}
