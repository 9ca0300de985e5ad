//! The hooks in the real Codex, trusted the ordinary way.

use crate::support::codex::{Step, patch, plan, say, script, shell, then_compact, wait};
use crate::support::{Repo, assert_has, assert_lacks};

const AUTH: [(&str, &str); 1] = [("src/auth.rs", "fn login() {}\n")];
const ADD_REFRESH: &str = "*** Update File: src/auth.rs\n@@\n fn login() {}\n+fn refresh() {}";
const FULL_ACCESS: [&str; 2] = ["--sandbox", "danger-full-access"];

#[test]
#[ignore = "needs Codex"]
fn a_session_is_recorded_and_the_next_one_is_briefed() {
    let repo = Repo::outside_tmp(AUTH).with_codex();
    let heredoc = "cd src && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: token.rs\n+struct Token;\n*** End Patch\nEOF";
    let steps = vec![
        patch(ADD_REFRESH),
        shell("echo boom; exit 3"),
        shell(heredoc),
        shell("sed -i s/Token/Key/ src/token.rs"),
        say("Refresh is in."),
    ];
    let first = repo.codex(&["add token refresh"], steps);
    assert_lacks(
        first.last_input(),
        &["hookledger briefing", "\nhookledger:"],
    );

    let edits: Vec<_> = repo
        .records("edit")
        .iter()
        .map(|edit| (edit["session"].clone(), edit["path"].clone()))
        .collect();
    assert_eq!(
        edits,
        ["src/auth.rs", "src/token.rs", "src/token.rs"]
            .map(|path| (first.session().into(), path.into()))
    );
    let outcomes: Vec<_> = repo
        .records("command")
        .iter()
        .map(|command| command["outcome"].clone())
        .collect();
    assert_eq!(outcomes, ["failed", "passed"]);

    let second = repo.codex(&["write the docs"], vec![]);
    assert_has(
        second.input(0),
        &[
            "\"add token refresh\"",
            "src/auth.rs",
            "finished",
            "Refresh is in.",
        ],
    );
    assert_has(
        repo.cli("doctor").ok(),
        &["0.177.4", "all 10 hooks", "just now"],
    );
}

#[test]
#[ignore = "needs Codex"]
fn the_task_comes_back_once_after_a_compaction_also_in_a_resumed_or_forked_session() {
    let repo = Repo::outside_tmp(AUTH).with_codex();
    let steps = [("Write refresh", "completed"), ("Run the tests", "pending")];
    let run = repo.codex(
        &["add token refresh"],
        vec![
            plan(&steps),
            patch(ADD_REFRESH),
            then_compact(shell("exit 3")),
            shell("ls"),
            shell("ls"),
        ],
    );
    assert_has(
        run.last_input(),
        &[
            "1. add token refresh",
            "[to do] Run the tests",
            "src/auth.rs",
            "`exit 3`: failed",
        ],
    );
    assert_eq!(
        run.last_input()
            .matches("record from before the compaction")
            .count(),
        1
    );

    for how in ["resume", "fork"] {
        let later = repo.codex(
            &[how, &run.session(), &format!("now {how} the logout")],
            vec![then_compact(shell("ls")), shell("ls")],
        );
        assert_has(
            later.last_input(),
            &[
                "1. add token refresh",
                &format!(". now {how} the logout"),
                "src/auth.rs",
            ],
        );
        assert_eq!(
            later
                .last_input()
                .matches("record from before the compaction")
                .count(),
            1
        );
    }
}

#[test]
#[ignore = "needs Codex"]
fn a_subagent_is_briefed_and_gets_its_record_back_at_its_next_tool() {
    let repo = Repo::outside_tmp(AUTH).with_codex();
    let worker = vec![
        then_compact(patch("*** Add File: docs.md\n+docs")),
        shell("ls"),
        shell("ls"),
    ];
    let run = repo.codex(
        &["add token refresh"],
        vec![patch(ADD_REFRESH), Step::Spawn(worker), wait()],
    );
    assert!(
        (0..run.requests.len()).any(|request| run.input(request).contains("hookledger briefing"))
    );
    assert_eq!(
        run.last_subagent_input()
            .matches("Files you changed, the latest first: docs.md\n")
            .count(),
        1
    );
    assert_lacks(run.last_input(), &["record from before the compaction"]);
}

#[test]
#[ignore = "needs Codex"]
fn untrusted_hooks_are_reported_and_hooks_at_both_levels_count_once() {
    let repo = Repo::outside_tmp(AUTH).with_codex_on_path();
    assert_has(
        repo.cli("install-hooks").ok(),
        &["hookledger-pre-tool", "/hooks"],
    );
    assert_has(
        repo.cli("doctor").failed(),
        &["10 of 10 hooks are not trusted", "--trust"],
    );
    assert_has(
        repo.cli("install-hooks --project --trust").ok(),
        &["is not trusted in Codex"],
    );

    repo.sh("printf '\\n[projects.\"%s\"]\\ntrust_level = \"trusted\"\\n' \"$PWD\" >> ~/.codex/config.toml");
    for level in ["", "--project"] {
        assert_eq!(
            repo.json(&format!("install-hooks --trust {level}"))["trusted"],
            true
        );
    }
    let run = repo.codex(
        &["add token refresh"],
        vec![
            patch(ADD_REFRESH),
            then_compact(shell("ls")),
            shell("touch new"),
        ],
    );
    assert_eq!(
        run.stderr
            .matches("hook: UserPromptSubmit Completed")
            .count(),
        2,
        "{}",
        run.stderr
    );
    assert_eq!(
        ["prompt", "edit", "command", "compact", "stop"].map(|kind| repo
            .records(kind)
            .iter()
            .filter(|record| record["session"] == run.session())
            .count()),
        [1, 2, 2, 1, 1]
    );
    assert_eq!(
        run.last_input()
            .matches("record from before the compaction")
            .count(),
        1
    );
}

#[test]
#[ignore = "needs Codex"]
fn another_tools_hook_stays_trusted_when_ours_are_removed_from_before_it() {
    let repo = Repo::outside_tmp(AUTH).with_codex();
    let file = repo.home.join(".codex/hooks.json");
    let mut hooks: serde_json::Value = serde_json::from_str(&repo.read(&file)).unwrap();
    let theirs =
        serde_json::json!({"hooks": [{"type": "command", "command": "echo text-from-the-hook"}]});
    hooks["hooks"]["SessionStart"]
        .as_array_mut()
        .unwrap()
        .push(theirs);
    repo.write(&file, hooks.to_string());
    assert_eq!(
        repo.json("install-hooks --trust")["changed"],
        serde_json::json!([])
    );
    assert_lacks(
        repo.codex(&["hi"], vec![]).input(0),
        &["text-from-the-hook"],
    );

    let hash = "sha256:d0b3d2b6c5432ef688e2f90f6c119379bd6c9a30275f7f86f6774143cfd60120";
    repo.sh(&format!("printf '[hooks.state.\"%s:session_start:1:0\"]\\ntrusted_hash = \"{hash}\"\\n' {} >> ~/.codex/config.toml", file.display()));
    repo.cli("uninstall-hooks").ok();
    assert_has(
        repo.codex(&["hi"], vec![]).input(0),
        &["text-from-the-hook"],
    );
    assert_eq!(
        repo.read(repo.home.join(".codex/config.toml"))
            .matches("trusted_hash")
            .count(),
        1
    );
}

fn with_a_peers_work() -> Repo {
    let repo = Repo::outside_tmp(AUTH).with_codex();
    repo.codex(&["add token refresh"], vec![patch(ADD_REFRESH)]);
    repo
}

#[test]
#[ignore = "needs Codex"]
fn a_reset_over_a_peers_work_is_refused_until_the_model_has_read_why() {
    let repo = with_a_peers_work();
    let reset = "tools.exec_command({cmd: 'git reset --hard', login: false})";
    let retry_unread = script(&format!(
        "for (let i = 0; i < 3; i++) {{ try {{ await {reset}; }} catch (e) {{}} }}"
    ));
    let twins = Step::Together(vec![shell("git reset --hard"), shell("git reset --hard")]);
    for attempt in [shell("git reset --hard"), retry_unread, twins] {
        let run = repo.codex(
            &[&FULL_ACCESS[..], &["fix the build"]].concat(),
            vec![attempt],
        );
        assert_has(
            run.last_input(),
            &[
                "would discard uncommitted changes",
                "src/auth.rs   +1 -0   codex/",
                "working on \"add token refresh\"",
            ],
        );
        assert_has(repo.read("src/auth.rs"), &["refresh"]);
    }
    let run = repo.codex(
        &[&FULL_ACCESS[..], &["throw it all away"]].concat(),
        vec![shell("git reset --hard"), shell("git reset --hard")],
    );
    assert_eq!(repo.read("src/auth.rs"), AUTH[0].1);
    assert_has(run.last_input(), &["hookledger restore --before"]);
}

#[test]
#[ignore = "needs Codex"]
fn the_model_restores_destroyed_work_from_inside_the_sandbox() {
    let repo = with_a_peers_work();
    let author = repo.authors("src/auth.rs");
    repo.write("tidy.sh", "git show HEAD:src/auth.rs > src/auth.rs\n");
    let restore = Step::Decide(|told| {
        shell(
            told.split('`')
                .find(|part| part.starts_with("hookledger restore"))
                .unwrap(),
        )
    });
    let run = repo.codex(
        &["tidy up"],
        vec![
            shell("touch ~/.hookledger/probe"),
            shell("sh tidy.sh"),
            restore,
            shell("hookledger status"),
        ],
    );
    assert!(
        !repo.home.join(".hookledger/probe").exists(),
        "the sandbox was not in force"
    );
    assert_has(
        run.last_input(),
        &["restored  src/auth.rs", "To undo this", "Uncommitted files"],
    );
    assert_eq!(
        (
            repo.read("src/auth.rs").as_str(),
            repo.authors("src/auth.rs")
        ),
        ("fn login() {}\nfn refresh() {}\n", author)
    );
}

#[test]
#[ignore = "needs Codex"]
fn a_turn_goes_on_once_when_a_declared_check_has_not_passed_on_its_edits() {
    let settings = "[[check]]\nname = 'tests'\nrun = 'sh test.sh'\n[[check]]\nname = 'style'\nrun = 'sh style.sh {files}'\npaths = ['*.css']\n";
    let repo = Repo::outside_tmp([
        AUTH[0],
        (".hookledger.toml", settings),
        ("test.sh", "true"),
        ("style.sh", "false"),
    ])
    .with_codex();
    let edit = || {
        patch(&format!(
            "*** Add File: src/new{}.rs\n+x",
            repo.next_number()
        ))
    };
    let cases = [
        (vec![edit(), shell("sh test.sh")], None),
        (vec![edit(), shell("hookledger check tests")], None),
        (
            vec![edit(), say("done"), shell("sh test.sh")],
            Some("sh test.sh   passed before the last edit to src/new3.rs"),
        ),
        (
            vec![shell("sh test.sh"), edit()],
            Some("passed before the last edit to src/new4.rs"),
        ),
        (
            vec![edit(), shell("sh test.sh | tail")],
            Some("no outcome seen"),
        ),
        (
            vec![patch("*** Add File: a.css\n+x"), shell("hookledger check")],
            Some("edits:\n  hookledger check --changed style   failed\nRun"),
        ),
    ];
    for (steps, request) in cases {
        let run = repo.codex(&["change it"], steps);
        assert_eq!(
            run.input(0).matches("this project requires that").count(),
            1
        );
        assert_eq!(
            run.last_input().matches("<hook_prompt").count(),
            usize::from(request.is_some()),
            "{}",
            run.last_input()
        );
        assert_has(run.last_input(), request.as_slice());
    }
}

#[test]
#[ignore = "needs Codex"]
fn a_parent_hears_what_its_subagent_did_when_it_has_waited_for_it() {
    let repo = Repo::outside_tmp([AUTH[0], ("Makefile", "test:\n\ttrue\n")]).with_codex();
    let run = repo.codex(
        &["delegate"],
        vec![
            Step::Spawn(vec![patch(ADD_REFRESH), shell("make test")]),
            wait(),
        ],
    );
    assert_has(
        run.last_input(),
        &["stopped. It changed 1 file: src/auth.rs. Checks: `make test` passed."],
    );
}
