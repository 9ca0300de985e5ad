//! `blame` and `show COMMIT`.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, field_of_each};

fn prompts(repo: &Repo, path: &str) -> String {
    let prompts = field_of_each(&repo.json_lines(&format!("blame {path}")), "prompt");
    let words: Vec<&str> = prompts
        .iter()
        .map(|prompt| prompt.as_str().unwrap_or("-"))
        .collect();
    words.join(" ")
}

#[test]
fn lines_lead_to_their_prompt_after_a_commit_an_amend_a_rebase_and_a_rename() {
    let repo = nine_lines();
    repo.sh("git switch -qc topic");
    let agent = repo.session("retry");
    agent.replace("f", "2", "agent");
    agent.pretend("cargo test", 0);
    repo.replace("f", "3", "mine");
    agent.shell("git commit -qam Retry");

    repo.sh(
        "git commit -q --amend -m Better; git switch -q -; echo 10 >> f; git commit -qam Ten
             git switch -q topic; git rebase -q @{-1}",
    );
    assert_eq!(prompts(&repo, "f"), "- retry - - - - - - - -");
    let row = &repo.json_lines("blame f:2")[0];
    assert_eq!(row["commit"], repo.sh("git rev-parse HEAD").trim());
    assert_eq!(
        (&row["line"], &row["session"]),
        (&2.into(), &agent.id.as_str().into())
    );

    let shown = repo.cli("show HEAD").ok();
    assert_has(
        shown,
        &[
            "Better",
            "\"retry\"",
            "f  +1 -1",
            "the user",
            "`cargo test`  passed",
        ],
    );

    agent.prompt("rename");
    agent.shell("git mv f g && git commit -qm Rename");
    assert_eq!(prompts(&repo, "g"), "- retry - - - - - - - -");
}

#[test]
fn a_formatter_takes_no_line_from_its_author_and_does_not_hinder_undo() {
    let repo = Repo::with([("f", "a(){x}\n")]);
    let agent = repo.session("write");
    agent.edit("f", "a(){x}\nb(){y}\n");
    repo.session("format")
        .edit("f", "a() {\n    x\n}\nb() {\n    y\n}\n");

    assert_eq!(prompts(&repo, "f"), "- - - write write write");
    repo.cli(&format!("undo --session {}", agent.id)).ok();
    assert_eq!(repo.read("f"), "a() {\n    x\n}\n");
}

#[test]
fn lines_keep_their_authors_through_a_stash_and_a_restore() {
    let repo = nine_lines();
    repo.session("one").replace("f", "1", "a");
    let peer = repo.session("two");
    peer.replace("f", "2", "b");

    peer.insist("git stash -q");
    peer.insist("git stash pop");
    let call = peer.insist("git checkout f");
    repo.restore_before(&call.id);

    assert_eq!(prompts(&repo, "f"), "one two - - - - - - -");
}

#[test]
fn committed_lines_keep_their_author_when_the_versions_have_expired() {
    let repo = nine_lines();
    let agent = repo.session("one");
    agent.replace("f", "1", "a");
    agent.replace("f", "2", "b");
    agent.shell("git commit -qam One");
    repo.sh("rm ~/.hookledger/projects/*/versions/*");

    assert_eq!(prompts(&repo, "f"), "one one - - - - - - -");
}

#[test]
fn what_has_no_lines_gets_an_error_that_says_why() {
    let repo = Repo::with([("binary", "\0"), ("f", "1\n")]);

    assert_has(repo.cli("blame binary").failed(), &["is not text"]);
    assert_has(repo.cli("blame f:2").failed(), &["f has 1 line"]);
    assert_has(repo.cli("blame nosuch").failed(), &["is not a file"]);
}
