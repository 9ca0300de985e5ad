//! The rules that guard commits, branches and stashes.

use super::setup::{FILES, assert_refused, peer_and_agent};
use crate::support::{Repo, assert_has};

fn add_side_branch(repo: &Repo) {
    repo.sh("git switch -qc side && git commit -q --allow-empty -m 'On the side'");
    repo.sh("git switch -q main");
}

#[test]
fn others_commits_and_stashes_are_not_orphaned_unasked() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);
    peer.shell("git commit -qam 'Add refresh'");
    add_side_branch(&repo);
    repo.sh("git branch merged HEAD~1");
    repo.sh("git worktree add -q ../other");
    repo.sh("cd ../other && echo x > README.md && git stash -qm 'Parked'");

    assert_refused(
        &agent,
        "git branch -D side",
        &["On the side", "git branch NAME"],
    );
    assert_refused(
        &agent,
        "git stash pop",
        &["Parked", "All worktrees share one stash"],
    );
    assert_refused(&agent, "git stash clear", &["Parked"]);

    // A reset is harmless while other branches hold the peer's commit, and not once they are gone.
    agent.propose("git reset --hard HEAD~1").assert_silent();
    repo.sh("git worktree remove ../other; git branch -D side other; git stash drop");
    for command in [
        "git reset --hard HEAD~1",
        "echo x >> README.md && git commit -a --amend -m x",
        "git checkout -B main merged",
    ] {
        assert_refused(&agent, command, &["\"Add refresh\"", &peer.name()]);
    }
    let commit = repo.sh("git rev-parse --short=8 HEAD");
    assert_has(repo.cli("log --json").ok(), &[commit.trim()]);

    // The peer may drop its own commit.
    agent.stop();
    peer.shell("git branch -D merged; git reset --hard HEAD~1")
        .assert_silent();
}

#[test]
fn a_stash_of_the_persons_work_may_be_popped_but_not_dropped() {
    let repo = Repo::with(FILES);
    let agent = repo.session("try something");
    repo.write("README.md", "by hand\n");

    assert_refused(&agent, "git stash && git stash drop", &["README.md"]);

    agent.shell("git stash").assert_silent();
    let drop = agent.shell("git stash drop");
    assert_has(drop.refusal(), &["drop stashed work"]);
    agent.shell("git stash pop").assert_silent();
}

#[test]
fn committing_others_work_does_not_make_it_ones_own_to_throw_away() {
    let repo = Repo::with(FILES);
    let agent = repo.session("tidy");
    repo.write("README.md", "by hand\n");

    let commit_and_reset = "git commit -am wip && git reset --hard HEAD~1";
    assert_refused(&agent, commit_and_reset, &["README.md"]);

    agent.shell("git stash; git stash apply").assert_silent();
    agent.shell("git stash drop").assert_silent();
    agent.shell("git commit -qam wip").assert_silent();
    let reset = agent.shell("git reset --hard HEAD~1");
    assert_has(reset.refusal(), &["made of others' uncommitted changes"]);

    let repeat = agent.shell("git reset --hard HEAD~1");
    repo.restore_before(&repeat.id);
    assert_eq!(repo.read("README.md"), "by hand\n");
    assert_eq!(repo.authors("README.md"), ["outside"]);
}

#[test]
fn a_line_is_judged_by_the_branch_that_it_switches_to() {
    let repo = Repo::with(FILES);
    add_side_branch(&repo);
    let agent = repo.session("push");

    for harmless in [
        "git switch side && git push --force-with-lease",
        "git merge side && git branch -D side",
    ] {
        agent.propose(harmless).assert_silent();
    }
    let delete_unmerged = "git commit --allow-empty -m x && git branch -D side";
    assert_refused(&agent, delete_unmerged, &["On the side"]);

    repo.sh("git switch -q side");
    assert_refused(&agent, "git switch main && git push -f", &["origin/main"]);
}
