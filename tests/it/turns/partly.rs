//! An `undo` that is only part of a command, or that takes back only part of a turn.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn the_other_edits_of_a_command_that_undoes_are_a_turn_like_any() {
    for edit in [
        "echo new > g",
        "python3 -c 'open(chr(103), \"w\").write(\"new\")'",
    ] {
        let repo = nine_lines();
        let agent = repo.session("first");
        agent.replace("f", "2", "a");
        agent.prompt("second");
        agent.sandboxed(&format!("undo && {edit}"));
        assert_eq!(repo.sh("git status -s --ignored"), "?? g\n");

        repo.cli("redo").ok();
        assert_eq!(repo.sh("git status -s"), " M f\n?? g\n");
        assert_has(repo.cli("undo").ok(), &["second"]);
        assert_eq!(repo.sh("git status -s"), " M f\n");
    }
}

#[test]
fn an_undo_inside_a_script_is_recorded_with_the_turn_that_it_took() {
    let repo = nine_lines();
    repo.write("../back", "hookledger undo\n");
    let agent = repo.session("first");
    agent.replace("f", "2", "a");
    agent.prompt("second");
    agent.replace("f", "8", "b");
    repo.replace("f", "b", "8");

    agent.prompt("third");
    agent.shell("sh ../back");
    assert_eq!(repo.sh("git status -s --ignored"), "");
    assert_has(repo.cli("redo").ok(), &["Brought back \"first\""]);
}

#[test]
fn a_turn_that_is_passed_over_is_named_once() {
    let repo = nine_lines();
    let agent = repo.session("first");
    agent.shell("echo new > g");
    agent.prompt("second");
    agent.shell("echo new > h");
    agent.prompt("third");
    agent.replace("f", "2", "a");
    repo.sh("git stash -q");

    assert_has(
        repo.cli("undo").ok(),
        &["Passed over \"third\"", "Took back \"second\""],
    );
    assert_lacks(repo.cli("undo").ok(), &["third"]);
}

#[test]
fn a_file_that_was_left_out_goes_once_it_can() {
    let repo = Repo::with([("f", "1\n"), (".gitignore", "local\n")]);
    repo.write("local", "old\n");
    let agent = repo.session("both");
    agent.edit("f", "2\n");
    agent.edit("local", "new\n");
    repo.write("local", "mine\n");

    assert_has(repo.cli("undo").ok(), &["Not taken back", "local"]);
    assert_lacks(agent.prompt("go on").context, &["local"]);

    repo.write("local", "new\n");
    repo.cli("undo").ok();
    assert_eq!(repo.read("local"), "old\n");
}

#[test]
fn redo_says_that_it_does_not_delete_what_came_from_a_backup() {
    let repo = Repo::with([(".gitignore", "var/\n")]);
    repo.write("var/db", "rows");
    repo.session("clean").insist("rm -rf var");
    repo.cli("undo").ok();

    assert_has(
        repo.cli("redo").ok(),
        &["Found nothing to bring back", "var/db", "does not delete"],
    );
    assert_eq!(repo.read("var/db"), "rows");
}

#[test]
fn undoing_another_turn_in_the_file_does_not_settle_a_loss() {
    let repo = nine_lines();
    let agent = repo.session("reset");
    repo.append("f", "mine\n");
    agent.insist("git reset --hard");
    agent.prompt("edit");
    agent.replace("f", "2", "a");

    repo.cli("undo").ok();
    assert_eq!(repo.json("status")["lost"].as_array().unwrap().len(), 1);
    repo.cli("undo").ok();
    assert_eq!(repo.json("status")["lost"].as_array().unwrap().len(), 0);
}

#[test]
fn a_file_whose_changes_cancel_out_is_not_in_the_patch() {
    let repo = nine_lines();
    let agent = repo.session("try it");
    agent.replace("f", "2\n", "2\na\n");
    repo.append("f", "mine\n");
    agent.replace("f", "a\n", "");
    agent.shell("echo new > g");

    assert_lacks(repo.cli("diff").stdout, &["a/f"]);
}
