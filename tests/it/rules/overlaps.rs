//! The rules for a file that someone else is working on too.

use insta::assert_snapshot;

use super::setup::{FILES, assert_refused, peer_and_agent};
use crate::support::{Repo, assert_has, assert_lacks};

#[test]
fn sweeping_up_an_active_peers_files_is_refused_once() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);
    agent.edit("src/db.rs", "mine\n");
    repo.write("README.md", "by hand\n");

    for command in [
        "git add -A",
        "git add .",
        "git commit -am x",
        "git stash",
        "git add src",
    ] {
        let refusal = agent.propose(command).refusal;
        assert_has(
            &refusal,
            &["src/auth.rs", "add token refresh", "own files: src/db.rs."],
        );
        assert_lacks(&refusal, &["README.md"]);
    }

    // Naming the files is no sweep, and neither is adding what ended sessions have left.
    agent
        .propose("git add src/db.rs src/auth.rs")
        .assert_silent();
    peer.end();
    agent.end();
    let next = repo.session("commit what is there");
    next.shell("git add -A").assert_silent();
}

#[test]
fn an_overlap_is_said_once_for_each_change_and_not_after_the_commit() {
    let repo = Repo::with(FILES);
    let (peer, agent) = peer_and_agent(&repo);

    let first = agent.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n// 1\n");
    assert_snapshot!(first.advice(), @r#"
    hookledger: this edit touches files in which another agent has uncommitted changes:
      src/auth.rs   +1 -0   codex/clear-stoat, just now, working on "add token refresh"
    Reverting or committing such a file takes their lines too; `hookledger undo` and `hookledger stage` take only yours. hookledger's `send` tool reaches them.
    "#);
    let second = agent.edit("src/auth.rs", "fn login() {}\nfn refresh() {}\n// 2\n");
    second.assert_silent();

    let advice = peer.shell("echo '// 3' >> src/auth.rs").advice();
    assert_has(advice, &["fix the build", "changed since you last saw it"]);

    repo.sh("git commit -qam both");
    agent.edit("src/auth.rs", "// 4\n").assert_silent();
}

#[test]
fn siblings_overlap_but_a_parent_a_fork_and_a_clear_are_one_owner() {
    let repo = Repo::with(FILES);
    let parent = repo.session("split the work");
    let (first, _) = parent.spawn("first");
    let (second, _) = parent.spawn("second");

    first.edit("src/db.rs", "one\n").assert_silent();
    let advice = second.edit("src/db.rs", "one\ntwo\n").advice();
    assert_has(advice, &["subagent irst"]);

    parent.edit("src/db.rs", "three\n").assert_silent();
    parent.stop();

    for source in ["clear", "fork"] {
        let next = repo.agent("codex");
        next.start(source);
        next.edit("src/db.rs", source).assert_silent();
        next.propose("git reset --hard").assert_silent();
        next.stop();
    }
}

#[test]
fn another_worktrees_edit_is_a_coming_conflict_and_no_loss() {
    let repo = Repo::with(FILES);
    repo.sh("git worktree add -q ../other");
    peer_and_agent(&repo);
    let elsewhere = repo.agent("codex").in_dir("../other").asked("refactor");

    let advice = elsewhere.edit("src/auth.rs", "changed\n").advice();
    assert_has(advice, &["in the worktree", "may conflict"]);

    elsewhere.shell("git reset --hard").assert_silent();
    assert_refused(
        &elsewhere,
        "git -C ../project reset --hard",
        &["add token refresh"],
    );

    repo.sh("git commit -qam refresh");
    let later = repo.agent("codex").in_dir("../other").asked("again");
    later.edit("src/auth.rs", "changed\n").assert_silent();
}

#[test]
fn a_file_that_changed_since_it_was_read_is_stale() {
    let repo = Repo::with(FILES);
    let agent = repo.session("edit");
    repo.write("README.md", "one\n");
    agent.shell("cat README.md src/db.rs");
    agent.edit("README.md", "one\ntwo\n").assert_silent();

    repo.write("src/db.rs", "by hand\n");
    let advice = agent.edit("src/db.rs", "by hand\nmine\n").advice();
    assert_has(advice, &["after this session last saw them", "the user"]);

    agent.edit("src/db.rs", "by hand\nmore\n").assert_silent();
}
