//! What the installer and `doctor` make of a host's version, and of its settings at every level.

use serde_json::{Value, json};

use crate::support::claude::tool;
use crate::support::{Repo, assert_has, assert_lacks};

const CODEX_CONFIG: &str = "../home/.codex/config.toml";
const CLAUDE_SETTINGS: &str = "../home/.claude/settings.json";
const CODEX_OFF: &str = "[features]\nhooks = false\n";
const CLAUDE_OFF: &str = r#"{"disableAllHooks": true}"#;
const CLAUDE_ON: &str = r#"{"disableAllHooks": false}"#;

/// The rows with this name of `doctor` in `dir`, each as its status and its detail.
fn rows_in(repo: &Repo, dir: &str, name: &str) -> String {
    let report = repo.cli(&format!("-C {dir} doctor --json")).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();

    let mut rows = String::new();
    for row in report["checks"].as_array().unwrap() {
        if row["name"] == name {
            let [status, detail] = ["status", "detail"].map(|key| row[key].as_str().unwrap());
            rows += &format!("{status}: {detail}\n");
        }
    }
    rows
}

fn rows(repo: &Repo, name: &str) -> String {
    rows_in(repo, ".", name)
}

fn edit_json(repo: &Repo, file: &str, change: impl FnOnce(&mut Value)) {
    let mut value: Value = serde_json::from_str(&repo.read(file)).unwrap();
    change(&mut value);
    repo.write(file, value.to_string());
}

fn trust_project(repo: &Repo) {
    let root = repo.root.display();
    repo.append(
        CODEX_CONFIG,
        &format!("[projects.\"{root}\"]\ntrust_level = 'trusted'\n"),
    );
}

#[test]
fn a_projects_codex_config_decides_once_it_is_trusted_and_the_nearest_wins() {
    let repo = Repo::with([(".codex/config.toml", CODEX_OFF)]);
    repo.write(
        "sub/.codex/config.toml",
        "\u{feff}features.hooks = true\r\n",
    );
    repo.cli("install-hooks").ok();
    assert_has(
        rows(&repo, "codex feature"),
        &["ok: ", "~/.codex/config.toml"],
    );

    trust_project(&repo);

    let file = repo.path(".codex/config.toml").display().to_string();
    assert_has(
        rows(&repo, "codex feature"),
        &["problem: hooks are off", &file],
    );
    assert_has(
        repo.cli("install-hooks").ok(),
        &["will not run here", &file],
    );
    assert_has(
        rows_in(&repo, "sub", "codex feature"),
        &["ok: ", "sub/.codex"],
    );
}

#[test]
fn a_codex_profile_that_switches_hooks_off_is_named() {
    let repo = Repo::with([]);
    repo.cli("install-hooks").ok();
    repo.write("../home/.codex/fast.config.toml", CODEX_OFF);

    let row = rows(&repo, "codex feature");

    assert_has(
        row,
        &["note: ", "off with `--profile fast`", "fast.config.toml"],
    );
}

#[test]
fn the_claude_settings_that_decide_are_named() {
    let repo = Repo::with([]);
    repo.cli("install-hooks --host claude").ok();
    let feature = || rows(&repo, "claude feature");

    repo.write(".claude/settings.json", CLAUDE_OFF);
    assert_has(feature(), &["problem: ", "/.claude/settings.json"]);
    assert_lacks(feature(), &["~/"]);
    assert_has(
        repo.cli("install-hooks --host claude").ok(),
        &["will not run here"],
    );

    repo.write(".claude/settings.json", CLAUDE_ON);
    edit_json(&repo, CLAUDE_SETTINGS, |value| {
        value["disableAllHooks"] = json!(true)
    });
    assert_has(feature(), &["problem: ", "~/.claude/settings.json"]);

    repo.write(".claude/settings.local.json", CLAUDE_ON);
    assert_has(feature(), &["ok: "]);

    repo.write(
        CLAUDE_SETTINGS,
        format!("// mine\n{}", repo.read(CLAUDE_SETTINGS)),
    );
    assert_has(feature(), &["problem: ", "has comments"]);
}

#[test]
fn an_mcp_server_at_any_level_counts_until_it_is_switched_off() {
    let repo = Repo::with([]);
    for host in ["codex", "claude"] {
        let row = format!("{host} mcp");
        repo.cli(&format!("install-hooks --host {host} --project --no-mcp"))
            .ok();
        assert_has(rows(&repo, &row), &["not registered"]);

        repo.cli(&format!("install-hooks --host {host}")).ok();
        assert_has(rows(&repo, &row), &[&format!("ok: ~/.{host}")]);
        assert_lacks(rows(&repo, &row), &["not registered"]);
    }

    trust_project(&repo);
    repo.write(
        ".codex/config.toml",
        "mcp_servers.hookledger.enabled = false\n",
    );
    edit_json(&repo, "../home/.claude.json", |value| {
        value["projects"][repo.root.to_str().unwrap()]["disabledMcpServers"] =
            json!(["hookledger"]);
    });

    assert_has(
        rows(&repo, "codex mcp"),
        &["switched off by `enabled = false`"],
    );
    assert_has(
        rows(&repo, "claude mcp"),
        &["switched off by disabledMcpServers"],
    );
}

#[test]
fn the_settings_that_an_install_creates_are_private_and_the_teams_file_is_not() {
    let repo = Repo::with([]);
    let install = "umask 022; for host in codex claude; do for level in '' --project; do \
        hookledger install-hooks --host $host $level; done; done";
    let open_files = "find ~/.codex ~/.claude ~/.claude.json .codex .claude -type f -perm /077";
    repo.sh(install);
    assert_eq!(repo.sh(open_files), "");

    // An older version left this file open.
    repo.sh(
        "chmod 644 ~/.claude.json; umask 022; hookledger install-hooks --host claude --tracked",
    );
    assert_eq!(repo.sh(open_files), ".claude/settings.json\n");
}

/// Takes out the hooks that the first release did not have.
fn make_older(repo: &Repo, file: &str) {
    edit_json(repo, file, |value| {
        for groups in value["hooks"].as_object_mut().unwrap().values_mut() {
            groups.as_array_mut().unwrap().truncate(1);
        }
    });
}

#[test]
fn an_older_install_is_no_problem_and_doctor_says_how_to_update_it() {
    let repo = Repo::with([]);
    repo.cli("install-hooks --host claude").ok();
    make_older(&repo, CLAUDE_SETTINGS);

    let advice = "run `hookledger install-hooks --host claude`";
    assert_has(repo.cli("doctor").ok(), &["older hookledger", advice]);

    repo.cli("install-hooks --host claude").ok();
    assert_has(rows(&repo, "claude installed"), &["ok: "]);
}

#[test]
#[ignore = "needs Codex"]
fn updating_an_older_install_leaves_its_hooks_trusted() {
    let repo = Repo::outside_tmp([]).with_codex_on_path();
    repo.cli("install-hooks --trust").ok();
    make_older(&repo, "../home/.codex/hooks.json");
    let mut config: toml_edit::DocumentMut = repo.read(CODEX_CONFIG).parse().unwrap();
    let trust = config["hooks"]["state"].as_table_mut().unwrap();
    trust.retain(|key, _| key.ends_with(":0:0"));
    repo.write(CODEX_CONFIG, config.to_string());
    assert_has(
        repo.cli("doctor").ok(),
        &["older hookledger", "all 10 hooks"],
    );

    repo.cli("install-hooks").ok();

    assert_has(
        rows(&repo, "codex trusted"),
        &["2 of 12 hooks are not trusted"],
    );
}

#[test]
fn a_codex_below_the_floor_fails_doctor_and_gets_a_refusal_that_it_accepts() {
    let repo = Repo::with([("a.txt", "one\n")]);
    repo.stub("codex", "echo codex-cli 0.128.0");
    assert_has(repo.cli("install-hooks").ok(), &["needs 0.129.0 or later"]);
    assert_has(rows(&repo, "codex version"), &["problem: "]);

    let agent = repo.session("start again");
    let start = json!({"type": "session_meta", "payload": {"cli_version": "0.128.0"}});
    repo.write(agent.transcript.as_ref().unwrap(), format!("{start}\n"));
    repo.write("a.txt", "a person's edit\n");

    let said = agent.propose("git checkout .");
    assert_has(said.refusal, &["a.txt"]);
    assert_eq!(said.context, "");
}

#[test]
#[ignore = "needs Claude Code"]
fn a_file_that_claude_code_refuses_to_read_is_not_copied_either() {
    let repo = Repo::outside_tmp([]);
    repo.write(
        CLAUDE_SETTINGS,
        r#"{"permissions": {"deny": ["Read(~/diary/**)"]}}"#,
    );
    let repo = repo.with_claude();
    let diary = repo.home.join("diary/monday.txt");
    repo.write(&diary, "dear diary\n");

    let steps = vec![tool("Read", json!({"file_path": diary}))];
    let run = repo.claude("read my diary", &[], steps);
    assert_has(&run.last_input, &["denied by your permission settings"]);

    let agent = repo.agent("claude").asked("tidy up");
    assert_has(
        agent.propose("rm ~/diary/monday.txt").refusal,
        &["monday.txt"],
    );
    assert_eq!(
        repo.try_sh("grep -rl 'dear diary' ~/.hookledger").stdout,
        ""
    );
}
