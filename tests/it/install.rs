use serde_json::{Value, json};

use crate::support::{Ran, Repo, Said, assert_has, assert_lacks, program};

const HOOKS: &str = "../home/.codex/hooks.json";
const CONFIG: &str = "../home/.codex/config.toml";
const THEIR_HOOKS: &str = "{\n  \"description\": \"mine\",\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] }\n    ]\n  }\n}\n";
const CONFIGS: [&str; 8] = [
    "",
    "# mine\nmodel = 'x' # why\nnotify = [\"a\"]\n\n[features]\n# flags\nother = true\n\n[tui]\nx = 1\n# the end\n",
    "# above\nfeatures = { other = true }\nmcp_servers = { theirs = { command = \"x\" } }\n",
    "features.other = true\nmodel = 'x'\nfeatures.more = false\n",
    "[features.sub]\nx = 1\n",
    "text = \"\"\"\n[features]\nhooks = false\n\"\"\"\n",
    "[features]\ncodex_hooks = true\n",
    "[features]\nhooks = true\ncodex_hooks = false\n",
];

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
    for (config, hooks) in CONFIGS
        .map(as_people_save)
        .concat()
        .iter()
        .zip(hooks_files.iter().cycle())
    {
        repo.write(CONFIG, config);
        repo.write(HOOKS, hooks);
        repo.cli("install-hooks").ok();
        let installed = (repo.read(CONFIG), repo.read(HOOKS));
        assert!(
            is_subsequence(config, &installed.0) && is_subsequence(hooks, &installed.1),
            "{installed:?}"
        );
        assert_eq!(parsed(&repo, CONFIG)["features"]["hooks"], true);
        assert_eq!(parsed(&repo, HOOKS)["hooks"].as_object().unwrap().len(), 10);
        assert!(
            !config.contains('\r') || !installed.0.replace("\r\n", "").contains('\n'),
            "{installed:?}"
        );
        assert_eq!(repo.json("install-hooks")["changed"], json!([]));
        repo.cli("uninstall-hooks").ok();
        assert_eq!((&repo.read(CONFIG), &repo.read(HOOKS)), (config, hooks));
    }
}

#[test]
fn an_uninstall_keeps_what_was_added_since_and_other_hooks_positions() {
    let repo = Repo::with([]);
    repo.write(CONFIG, CONFIGS[1].replace('\n', "\r\n"));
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
        format!(
            "[hooks.state.\"{}/.codex/hooks.json:pre_compact:0:{index}\"]\r\ntrusted_hash = \"{hash}\"\r\n",
            repo.home.display()
        )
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
        assert_eq!(
            (
                repo.read(file).as_str(),
                repo.sh("ls ~/.codex | wc -l").trim()
            ),
            (text, "1")
        );
    }
}

#[test]
fn symlinks_and_modes_survive_and_a_read_only_target_is_explained() {
    let repo = Repo::with([]);
    repo.sh("mkdir ~/.codex ~/dotfiles; echo '{}' > ~/dotfiles/h.json; chmod 440 ~/dotfiles/h.json; ln -s ../dotfiles/h.json ~/.codex/hooks.json; ln -s ../dotfiles/c.toml ~/.codex/config.toml");
    assert_has(
        repo.cli("install-hooks").failed(),
        &["a link to ~/dotfiles/h.json", "read-only"],
    );
    repo.sh("chmod 640 ~/dotfiles/h.json");
    repo.cli("install-hooks").ok();
    repo.sh("test -L ~/.codex/hooks.json && test -L ~/.codex/config.toml && grep -q hookledger ~/dotfiles/h.json && grep -q hooks ~/dotfiles/c.toml");
    assert_has(repo.sh("ls -l ~/dotfiles/h.json"), &["-rw-r-----"]);
}

#[test]
fn the_feature_gets_the_name_that_this_codex_understands() {
    for (version, features) in [
        ("0.128.0", json!({"codex_hooks": true})),
        ("0.129.0-alpha.1", json!({"hooks": true})),
    ] {
        let repo = with_codex_version(version);
        assert_has(
            repo.cli("install-hooks").ok(),
            &["too old for", "subagents (0.133)"],
        );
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
    assert_eq!(
        (repo.read(".git/info/exclude"), repo.path(".codex").exists()),
        (exclude, false)
    );
}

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
    assert_eq!(
        parsed(&repo, HOOKS)["hooks"]["UserPromptSubmit"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    run_installed(&repo, HOOKS, "/nowhere").assert_silent();
    assert_eq!(repo.records("prompt").len(), 1);
    repo.sh("rm \"$ODD/hookledger-stop\"");
    assert_has(
        repo.cli("doctor").failed(),
        &["hookledger-stop is not there"],
    );
}
