//! `restore` keeps later lines, and knows what a call did and did not do.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, assert_lacks};

const LONG: Duration = Duration::from_millis(3_100);

#[test]
fn later_lines_stay_unless_whole_files_are_asked_for_and_then_everyone_is_named() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("one"), repo.session("two"));
    let first = agent.replace("f", "1", "a");
    repo.replace("f", "3", "mine");
    peer.replace("f", "5", "peer");
    agent.replace("f", "7", "later");

    assert_has(
        repo.restore_before(&first.id),
        &["keeps the lines of the user", &peer.name()],
    );
    assert_eq!(repo.words("f"), "1 2 mine 4 peer 6 later 8 9");

    let report = repo
        .cli(&format!("restore --whole --before {}", first.id))
        .ok();
    assert_has(
        report,
        &[
            "replaces later work (the user; ",
            &peer.name(),
            &agent.name(),
        ],
    );
    assert_eq!(repo.words("f"), "1 2 3 4 5 6 7 8 9");
    assert_has(peer.prompt("go on").context, &["removed your changes: f"]);
}

#[test]
fn a_sessions_own_later_work_on_the_same_line_goes_but_nobody_elses() {
    let repo = nine_lines();
    let agent = repo.session("edit");
    let first = agent.replace("f", "1", "a");
    agent.replace("f", "a", "b");
    repo.replace("f", "9", "mine");
    assert_has(
        repo.restore_before(&first.id),
        &["also takes back later work"],
    );
    assert_eq!(repo.words("f"), "1 2 3 4 5 6 7 8 mine");

    let second = agent.replace("f", "2", "c");
    repo.replace("f", "c", "by hand");
    let refusal = repo
        .cli(&format!("restore --before {}", second.id))
        .failed();
    assert_has(refusal, &["f:2 was changed since by the user", "--whole"]);
    assert_has(repo.read("f"), &["by hand"]);
}

#[test]
fn with_no_arguments_it_lists_the_latest_calls() {
    let repo = nine_lines();
    let agent = repo.session("edit");
    agent.replace("f", "1", "a");
    agent.shell("touch g");

    insta::assert_snapshot!(repo.cli("restore").ok(), @r#"
    CALL      WHEN      WHO                WHAT       FILES
    91fe5b6a  just now  codex/clear-stoat  `touch g`  g
    161d998e  just now  codex/clear-stoat  an edit    f
    To take one back: hookledger restore --before CALL
    "#);
}

#[test]
fn restoring_a_commit_leaves_what_a_person_had_staged_and_edited_again() {
    let repo = Repo::with([("a", "1\n"), ("b", "1\n")]);
    repo.sh("echo 2 >> b; git add b; echo 3 >> b");
    let call = repo
        .session("commit")
        .shell("echo x >> a; git commit -qam All");

    repo.restore_before(&call.id);

    assert_eq!(
        (repo.words("a"), repo.words("b")),
        ("1".into(), "1 2 3".into())
    );
}

#[test]
fn what_a_person_saves_during_a_long_call_stays_and_what_its_program_made_goes() {
    let repo = Repo::with([("a", "1\n"), ("gen.sh", "echo x > table.rs\n")]);
    let agent = repo.session("generate");
    let call = agent.call("Bash", json!({"command": "sh gen.sh"}), |_| {
        repo.sh("sh gen.sh; mkdir out2 plans; echo x | tee out2/x out2/y out2/z out2/w; echo mine > plans/next; echo '// @generated' > api.rs; echo mine >> a; echo mine > notes");
        sleep(LONG);
        0
    });

    for path in ["table.rs", "out2/x", "api.rs"] {
        assert_eq!(repo.authors(path), [agent.id.as_str()], "{path}");
    }
    assert_eq!(repo.authors("plans/next"), [format!("{}?", agent.id)]);
    assert_has(
        repo.cli("undo --dry-run").ok(),
        &["Not taken back", "name it"],
    );
    assert_has(
        repo.restore_before(&call.id),
        &["the user may have changed it"],
    );
    assert_eq!(repo.sh("git status --short"), " M a\n?? notes\n?? plans/\n");

    repo.cli(&format!("restore --before {} a", call.id)).ok();
    assert_eq!(repo.read("a"), "1\n");
}

#[test]
fn a_patch_that_failed_is_not_blamed_for_a_discard_just_after_it() {
    let repo = nine_lines();
    let (agent, peer) = (repo.session("edit"), repo.session("clean"));
    agent.replace("f", "1", "a");
    let failing = agent.tool_fields(
        "apply_patch",
        crate::support::patch("*** Update File: f\n+x"),
    );
    agent.send("PreToolUse", failing);

    let call = peer.insist("git checkout -- .");

    assert_eq!(repo.json_lines("history f")[0]["session"], peer.id);
    repo.restore_before(&call.id);
    assert_has(repo.read("f"), &["a\n"]);
}

#[test]
fn an_edit_in_the_call_that_concludes_a_merge_is_recorded() {
    let repo = Repo::with([("a", "1\n"), ("b", "1\n")]);
    repo.sh("git switch -qc side; echo side > a; git commit -qam Side; git switch -q -; echo main > a; git commit -qam Main");
    let agent = repo.session("merge");
    agent.shell("git merge side");

    agent
        .shell("echo both > a; sh -c 'echo more >> ./b'; git commit -qam Merge")
        .assert_silent();

    for path in ["a", "b"] {
        assert_eq!(
            repo.json_lines(&format!("blame {path}")).pop().unwrap()["session"],
            agent.id
        );
    }
    assert_lacks(repo.cli("log").ok(), &["uncommitted work removed"]);
}

#[test]
fn the_command_that_a_finding_gives_restores_odd_names_and_modes_exactly() {
    let repo = Repo::with([("private/key", "1\n")]);
    repo.sh(r"chmod 700 private; chmod 600 private/key; echo x > $'n\xff'; echo 'rm n?' > tidy");
    let before = repo.all_files();
    let agent = repo.session("tidy");

    let advice = agent.shell("sh tidy").advice();
    repo.sh(advice.split('`').nth(3).unwrap());
    repo.restore_before(&agent.shell("rm -r private").id);

    assert_eq!(repo.all_files(), before);
}

#[test]
fn a_tracked_file_that_was_replaced_gets_its_permissions_back() {
    for command in ["install -m600 a b", "cp -p a b", "cp -a a b", "mv a b"] {
        let repo = Repo::with([("b", "2\n")]);
        let agent = repo.session("replace");
        agent.shell("echo 1 > a; chmod 600 a");
        let before = repo.all_files();
        let call = agent.shell(command);
        assert!(call.ran(), "{command}");

        repo.restore_before(&call.id);
        assert_eq!(repo.all_files(), before, "{command}");
    }
}
