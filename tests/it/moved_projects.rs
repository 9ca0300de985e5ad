//! A project that is moved keeps its ledger, and a copy does not take it.

use crate::support::{Repo, assert_has, assert_lacks, history};

#[test]
fn notes_turns_and_backups_follow_a_renamed_project() {
    let mut repo = Repo::with([("f", "1\n"), (".gitignore", "data/\n")]);
    repo.write("data/set", "precious");
    repo.cli("note add 'Ports are fixed'").ok();
    let (id, deleting) = {
        let agent = repo.session("edit it");
        let call = agent.insist("rm -r data");
        agent.prompt("and this");
        agent.edit("f", "2\n");
        (agent.id.clone(), call.id)
    };

    repo.sh("cp -a . ../copy; git clone -q . ../clone; mv $PWD ../renamed");
    repo.root = repo.base.join("renamed");

    for other in ["../copy", "../clone"] {
        assert_lacks(repo.cli(&format!("-C {other} note list")).ok(), &["Ports"]);
    }
    assert_has(repo.cli("note list").ok(), &["Ports are fixed"]);
    assert_eq!(repo.authors("f"), [id]);
    repo.cli("undo").ok();
    repo.restore_before(&deleting);
    assert_eq!(repo.sh("cat f data/set"), "1\nprecious");
    assert!(!repo.base.join("project").exists());
}

#[test]
fn a_hook_finds_the_ledger_too_and_past_sessions_come_along() {
    let mut repo = Repo::with([("f", "1\n")]);
    repo.rollout("01a2-past", &history::prompt("tune the connection pool"));
    repo.session("add token refresh").edit("f", "2\n");
    assert_has(repo.cli("sessions").ok(), &["connection pool"]);

    repo.sh("mkdir ../elsewhere; mv $PWD ../elsewhere/");
    repo.root = repo.base.join("elsewhere/project");

    assert_has(
        repo.agent("codex").start("startup").context,
        &["add token refresh"],
    );
    assert_has(repo.cli("sessions").ok(), &["connection pool"]);
}

#[test]
fn a_new_clone_under_the_old_name_does_not_get_the_ledger() {
    let repo = Repo::with([("f", "1\n")]);
    repo.session("add token refresh").edit("f", "2\n");
    repo.sh("cd ..; mv project old; git clone -q old project");

    assert_lacks(repo.agent("codex").start("startup").context, &["token"]);
    assert_has(repo.cli("-C ../old undo").ok(), &["add token refresh"]);
}
