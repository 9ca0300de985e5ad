//! Installing into a host's files and uninstalling again, with no real host.

use serde_json::{Value, json};

use crate::support::{Ran, Repo, Said, assert_has, assert_lacks, program};

const HOOKS: &str = "../home/.codex/hooks.json";
const CONFIG: &str = "../home/.codex/config.toml";
const THEIR_HOOKS: &str = r#"{
  "description": "mine",
  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "say done" }] }
    ]
  }
}
"#;
const COMMENTED_CONFIG: &str = r#"# mine
model = 'x' # why
notify = ["a"]

[features]
# flags
other = true

[tui]
x = 1
# the end
"#;
const CONFIGS: [&str; 8] = [
    "",
    COMMENTED_CONFIG,
    "# above\nfeatures = { other = true }\nmcp_servers = { theirs = { command = \"x\" } }\n",
    "features.other = true\nmodel = 'x'\nfeatures.more = false\n",
    "[features.sub]\nx = 1\n",
    "text = \"\"\"\n[features]\nhooks = false\n\"\"\"\n",
    "[features]\ncodex_hooks = true\n",
    "[features]\nhooks = true\ncodex_hooks = false\n",
];

/// `text` as it is, with CRLF, with a BOM, with tabs, and without its last line ending.
fn as_people_save(text: &str) -> [String; 5] {
    [
        text.into(),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace("  ", "\t"),
        text.trim_end().into(),
    ]
}

fn parsed(repo: &Repo, file: &str) -> Value {
    let text = repo.read(file);
    let text = text.trim_start_matches('\u{feff}');
    if file.ends_with(".toml") {
        toml_edit::de::from_str(text).unwrap()
    } else {
        serde_json::from_str(text).unwrap()
    }
}

fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().all(|c| rest.any(|other| other == c))
}

fn with_codex_version(version: &str) -> Repo {
    let repo = Repo::with([]);
    repo.stub(
        "codex",
        &format!("[ \"$1\" = --version ] && echo codex-cli {version}"),
    );
    repo
}

#[test]
fn a_fresh_install_creates_the_files_and_an_uninstall_removes_them() {
    let repo = Repo::with([]);
    assert_has(
        repo.cli("install-hooks --dry-run").ok(),
        &["Would create ~/.codex/hooks.json", "+hooks = true"],
    );
    assert_eq!(repo.sh("ls -A ~"), ".gitconfig\n");

    assert_has(
        repo.cli("install-hooks").ok(),
        &["Created ~/.codex/hooks.json", "/hooks"],
    );
    // Codex hashes these for trust: a change here switches every user's hooks off.
    insta::assert_snapshot!(
        "installed_hooks",
        repo.read(HOOKS)
            .replace(program("").to_str().unwrap(), "BIN/")
    );
    assert_eq!(parsed(&repo, CONFIG)["features"], json!({"hooks": true}));

    repo.cli("uninstall-hooks").ok();
    assert_eq!(repo.sh("ls -A ~/.codex"), "");
}

#[test]
fn every_unrelated_byte_survives_however_the_files_were_saved() {
    let repo = Repo::with([]);
    let minified = serde_json::from_str::<Value>(THEIR_HOOKS)
        .unwrap()
        .to_string();
    let hooks_files = [THEIR_HOOKS, &minified, "{}\n", ""]
        .map(as_people_save)
        .concat();
    let configs = CONFIGS.map(as_people_save).concat();

    for (config, hooks) in configs.iter().zip(hooks_files.iter().cycle()) {
        repo.write(CONFIG, config);
        repo.write(HOOKS, hooks);

        repo.cli("install-hooks").ok();
        let new_config = repo.read(CONFIG);
        let new_hooks = repo.read(HOOKS);
        assert!(is_subsequence(config, &new_config), "{new_config:?}");
        assert!(is_subsequence(hooks, &new_hooks), "{new_hooks:?}");
        assert_eq!(parsed(&repo, CONFIG)["features"]["hooks"], true);
        assert_eq!(parsed(&repo, HOOKS)["hooks"].as_object().unwrap().len(), 10);
        if config.contains('\r') {
            let has_bare_newline = new_config.replace("\r\n", "").contains('\n');
            assert!(!has_bare_newline, "{new_config:?}");
        }

        assert_eq!(repo.json("install-hooks")["changed"], json!([]));

        repo.cli("uninstall-hooks").ok();
        assert_eq!(&repo.read(CONFIG), config);
        assert_eq!(&repo.read(HOOKS), hooks);
    }
}

#[test]
fn an_uninstall_keeps_what_was_added_since_and_other_hooks_positions() {
    let repo = Repo::with([]);
    repo.write(CONFIG, COMMENTED_CONFIG.replace('\n', "\r\n"));
    repo.write(HOOKS, THEIR_HOOKS);
    repo.cli("install-hooks").ok();

    let mut hooks = parsed(&repo, HOOKS);
    let later = json!({"hooks": [{"type": "command", "command": "echo hookledger-stop"}]});
    hooks["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .push(later.clone());
    hooks["hooks"]["PreCompact"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(later["hooks"][0].clone());
    repo.write(HOOKS, hooks.to_string());

    let trust = |index: u8, hash: &str| {
        let user_home = repo.home.display();
        let key = format!("{user_home}/.codex/hooks.json:pre_compact:0:{index}");
        format!("[hooks.state.\"{key}\"]\r\ntrusted_hash = \"{hash}\"\r\n")
    };
    repo.write(
        CONFIG,
        repo.read(CONFIG) + "# added later\r\n" + &trust(0, "ours") + &trust(1, "theirs"),
    );

    repo.cli("uninstall-hooks").ok();
    let stop =
        json!([{"hooks": [{"type": "command", "command": "say done"}]}, {"hooks": []}, later]);
    assert_eq!(
        parsed(&repo, HOOKS),
        json!({"description": "mine", "hooks": {"Stop": stop, "PreCompact": [later]}})
    );
    assert_has(
        repo.read(CONFIG),
        &[
            "# flags\r\nother = true\r\n\r\n[tui]",
            "# the end\r\n",
            "# added later\r\n",
            &trust(0, "theirs"),
        ],
    );
    assert_lacks(repo.read(CONFIG), &["hookledger", "hooks = true", "ours"]);
}

#[test]
fn a_file_that_does_not_parse_stops_everything_with_its_line_and_column() {
    for (file, text, place) in [
        (HOOKS, "{\n  \"hooks\": {,}\n}", "line 2, column 13"),
        (CONFIG, "a = 1\nb = = 2\n", "line 2, column 5"),
        (HOOKS, "{\"hooks\": []}", "not an object"),
    ] {
        let repo = Repo::with([]);
        repo.write(file, text);
        assert_has(
            repo.cli("install-hooks").failed(),
            &["was left alone", place],
        );
        assert_eq!(repo.read(file), text);
        assert_eq!(repo.sh("ls ~/.codex | wc -l").trim(), "1");
    }
}

#[test]
fn symlinks_and_modes_survive_and_a_read_only_target_is_explained() {
    let repo = Repo::with([]);
    repo.sh("mkdir ~/.codex ~/dotfiles");
    repo.sh("echo '{}' > ~/dotfiles/h.json && chmod 440 ~/dotfiles/h.json");
    repo.sh("ln -s ../dotfiles/h.json ~/.codex/hooks.json");
    repo.sh("ln -s ../dotfiles/c.toml ~/.codex/config.toml");

    assert_has(
        repo.cli("install-hooks").failed(),
        &["a link to ~/dotfiles/h.json", "read-only"],
    );

    repo.sh("chmod 640 ~/dotfiles/h.json");
    repo.cli("install-hooks").ok();
    repo.sh("test -L ~/.codex/hooks.json && test -L ~/.codex/config.toml");
    repo.sh("grep -q hookledger ~/dotfiles/h.json && grep -q hooks ~/dotfiles/c.toml");
    assert_has(repo.sh("ls -l ~/dotfiles/h.json"), &["-rw-r-----"]);
}

#[test]
fn the_feature_gets_the_name_that_this_codex_understands() {
    for (version, features) in [
        ("0.128.0", json!({"codex_hooks": true})),
        ("0.129.0-alpha.1", json!({"hooks": true})),
    ] {
        let repo = with_codex_version(version);
        assert_has(repo.cli("install-hooks").ok(), &["too old"]);
        assert_eq!(parsed(&repo, CONFIG)["features"], features);
    }
}

#[test]
fn a_deliberate_false_is_respected_under_either_name() {
    for (version, name) in [
        ("0.177.4", "hooks"),
        ("0.177.4", "codex_hooks"),
        ("0.120.0", "hooks"),
        ("0.120.0", "codex_hooks"),
    ] {
        let repo = with_codex_version(version);
        repo.write(CONFIG, format!("[features]\n{name} = false\n"));
        assert_has(repo.cli("install-hooks --trust").ok(), &["will not run"]);
        assert_eq!(parsed(&repo, CONFIG)["features"], json!({name: false}));
        assert_has(repo.cli("doctor").failed(), &["hooks are off"]);
    }
}

#[test]
fn a_project_install_stays_out_of_git_and_warns_of_worktrees() {
    let repo = Repo::with([("src/a", "")]);
    repo.sh("git worktree add -q ../other");
    let exclude = repo.read(".git/info/exclude");

    assert_has(
        repo.cli("-C src install-hooks --project").ok(),
        &["not trusted in Codex", "other has no .codex directory"],
    );
    assert_has(repo.read(".codex/hooks.json"), &["hookledger-stop"]);
    assert_eq!(repo.sh("git status --porcelain"), "");

    repo.cli("uninstall-hooks --project").ok();
    assert_eq!(repo.read(".git/info/exclude"), exclude);
    assert!(!repo.path(".codex").exists());
}

/// Sends a prompt to the command in the hooks file, as a host would, with `path` as `PATH`.
fn run_installed(repo: &Repo, file: &str, path: &str) -> Said {
    let command = parsed(repo, file)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].take();
    let payload = repo
        .agent("codex")
        .payload("UserPromptSubmit", json!({"prompt": "hello there"}));

    let mut shell = repo.command("/bin/bash");
    shell
        .args(["-c", command.as_str().unwrap()])
        .env("PATH", path)
        .env_remove("HOOKLEDGER_HOME");
    Said::parse(
        "UserPromptSubmit",
        Ran::with_input(&mut shell, payload.as_bytes()),
    )
}

#[test]
fn a_tracked_install_works_for_a_teammate_and_is_silent_without_hookledger() {
    let repo = Repo::with([]);
    repo.cli("install-hooks --project").ok();
    repo.cli("install-hooks --tracked").ok();
    assert_eq!(
        repo.sh("git status --porcelain -uall"),
        "?? .codex/hooks.json\n"
    );
    assert_lacks(
        repo.read(".codex/hooks.json"),
        &[program("").to_str().unwrap()],
    );

    run_installed(&repo, ".codex/hooks.json", "/nowhere").assert_silent();
    run_installed(&repo, ".codex/hooks.json", &repo.env["PATH"]).assert_silent();
    assert_eq!(repo.records("prompt").len(), 1);
}

#[test]
fn paths_with_spaces_and_quotes_work_and_a_moved_program_is_updated_in_place() {
    let mut repo = Repo::with([]);
    let odd = repo.base.join("it's \"odd\" $HOME");
    repo.env.insert(
        "HOOKLEDGER_HOME".into(),
        odd.join("ledger").display().to_string(),
    );
    repo.env.insert("ODD".into(), odd.display().to_string());
    repo.cli("install-hooks").ok();

    repo.sh(&format!(
        "mkdir -p \"$ODD\" && cp {0} {0}-*[a-ce-z] \"$ODD\" && \"$ODD/hookledger\" install-hooks",
        program("hookledger").display()
    ));
    let groups = parsed(&repo, HOOKS)["hooks"]["UserPromptSubmit"].take();
    assert_eq!(groups.as_array().unwrap().len(), 1);
    run_installed(&repo, HOOKS, "/nowhere").assert_silent();
    assert_eq!(repo.records("prompt").len(), 1);

    repo.sh("rm \"$ODD/hookledger-stop\"");
    assert_has(
        repo.cli("doctor").failed(),
        &["hookledger-stop is not there"],
    );
}

#[test]
fn an_install_for_claude_code_names_its_host_and_is_taken_out_whole() {
    const SETTINGS: &str = "../home/.claude/settings.json";
    const SERVERS: &str = "../home/.claude.json";
    let repo = Repo::with([]);
    repo.write(SETTINGS, "{\"model\": \"x\"}\n");

    assert_eq!(repo.json("install-hooks --host claude")["trusted"], true);
    assert_has(repo.read(SETTINGS), &["hookledger-stop --host claude"]);
    let server = parsed(&repo, SERVERS)["mcpServers"]["hookledger"].take();
    assert_eq!(server["type"], "stdio");

    // After this edit the backup cannot be used, so the hooks are removed one by one.
    repo.write(SETTINGS, repo.read(SETTINGS).replace("\"x\"", "\"y\""));
    repo.cli("uninstall-hooks --host claude").ok();
    assert_eq!(parsed(&repo, SETTINGS), json!({"model": "y"}));
    assert!(!repo.path(SERVERS).exists());
}
