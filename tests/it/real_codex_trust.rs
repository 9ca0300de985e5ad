//! Installing the hooks in the real Codex, which runs only those that it trusts.

use serde_json::{Value, json};

use crate::support::codex::{patch, shell, then_compact};
use crate::support::{Repo, assert_has, assert_lacks, assert_occurs};

const FILES: [(&str, &str); 1] = [("src/auth.rs", "fn login() {}\n")];

#[test]
#[ignore = "needs Codex"]
fn untrusted_hooks_are_reported_and_hooks_at_both_levels_count_once() {
    let repo = Repo::outside_tmp(FILES).with_codex_on_path();

    let report = repo.cli("install-hooks").ok();
    assert_has(report, &["hookledger-pre-tool", "/hooks"]);
    let report = repo.cli("doctor").failed();
    assert_has(report, &["12 of 12 hooks are not trusted", "--trust"]);
    let report = repo.cli("install-hooks --project --trust").ok();
    assert_has(report, &["is not trusted in Codex"]);

    let root = repo.root.display();
    let project_trust = format!("\n[projects.\"{root}\"]\ntrust_level = \"trusted\"\n");
    repo.append(repo.home.join(".codex/config.toml"), &project_trust);
    for args in ["install-hooks --trust", "install-hooks --trust --project"] {
        assert_eq!(repo.json(args)["trusted"], true);
    }

    let steps = vec![
        patch("*** Update File: src/auth.rs\n@@\n fn login() {}\n+fn refresh() {}"),
        then_compact(shell("ls")),
        shell("touch new"),
    ];
    let run = repo.codex(&["add token refresh"], steps);

    assert_occurs(&run.stderr, "hook: UserPromptSubmit Completed", 2);
    let count = |kind| repo.count_records(kind, &run.session());
    assert_eq!(count("prompt"), 1);
    assert_eq!(count("edit"), 2);
    assert_eq!(count("command"), 2);
    assert_eq!(count("compact"), 1);
    assert_eq!(count("stop"), 1);
    assert_occurs(run.last_input(), "record from before the compaction", 1);
}

#[test]
#[ignore = "needs Codex"]
fn another_tools_hook_stays_trusted_when_ours_are_removed_from_before_it() {
    let repo = Repo::outside_tmp(FILES).with_codex();
    let hooks_file = repo.home.join(".codex/hooks.json");
    let config_file = repo.home.join(".codex/config.toml");
    let first_input = || repo.codex(&["hi"], vec![]).input(0);

    // Another tool adds a hook after ours, and `--trust` leaves it untrusted.
    let mut hooks: Value = serde_json::from_str(&repo.read(&hooks_file)).unwrap();
    let theirs = json!({"hooks": [{"type": "command", "command": "echo text-from-the-hook"}]});
    let session_start = hooks["hooks"]["SessionStart"].as_array_mut().unwrap();
    session_start.push(theirs);
    repo.write(&hooks_file, hooks.to_string());
    assert_eq!(repo.json("install-hooks --trust")["changed"], json!([]));
    assert_lacks(first_input(), &["text-from-the-hook"]);

    // The person trusts it. Codex keys that by the hook's position, which uninstalling changes.
    let key = format!("{}:session_start:1:0", hooks_file.display());
    let hash = "sha256:d0b3d2b6c5432ef688e2f90f6c119379bd6c9a30275f7f86f6774143cfd60120";
    let trust = format!("[hooks.state.\"{key}\"]\ntrusted_hash = \"{hash}\"\n");
    repo.append(&config_file, &trust);
    repo.cli("uninstall-hooks").ok();

    assert_has(first_input(), &["text-from-the-hook"]);
    assert_occurs(repo.read(&config_file), "trusted_hash", 1);
}
