//! A version of the work at stake is missing, damaged or cannot be made.

use std::time::Duration;

use super::harness::{BREAK_WRITING, in_ledger, repo_with_peers_work, show};
use crate::support::{Repo, assert_has};

#[test]
fn every_worktree_that_a_call_deletes_is_judged_or_named_as_one_too_many() {
    let repo = Repo::with([]);
    let agent = repo.session("tidy up");
    repo.sh("for n in $(seq 12); do git worktree add -q --detach ../few/$n; done");
    repo.write("../few/12/draft.md", "the person's");
    let all: String = (1..=12).map(|number| format!(" ../few/{number}")).collect();
    assert_has(
        agent.propose(&format!("rm -rf{all}")).refusal,
        &["draft.md"],
    );

    repo.sh("for n in $(seq 66); do git worktree add -q --detach ../many/$n; done");
    assert_has(
        agent.propose("rm -rf ../many").refusal,
        &["2 more worktrees"],
    );
}

#[test]
fn a_confirmed_discard_is_still_refused_if_the_work_cannot_be_kept() {
    let harms = [
        ("rm -r versions && touch versions", "could not be kept"),
        (BREAK_WRITING, "cannot be written"),
    ];
    for (harm, cause) in harms {
        let repo = repo_with_peers_work();
        let agent = repo.session("fix the build");
        // A file that changed within a tick of a scan is read again by the next.
        std::thread::sleep(Duration::from_millis(50));
        assert_has(
            show(&agent, "git reset --hard").refusal,
            &["run the same command again"],
        );
        in_ledger(&repo, harm);
        assert_has(show(&agent, "git reset --hard").refusal, &[cause]);
    }
}

#[test]
fn a_damaged_version_is_kept_again_before_its_file_is_discarded() {
    let repo = repo_with_peers_work();
    let agent = repo.session("fix the build");
    agent.shell("git reset --hard").refusal();
    in_ledger(
        &repo,
        "for f in versions/*; do printf '!' | dd of=$f conv=notrunc; done",
    );
    let call = agent.shell("git reset --hard");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("auth.rs"), "fn login() {}\nfn refresh() {}\n");
}

#[test]
fn forgetting_a_file_leaves_other_files_with_the_same_bytes_protected() {
    let repo = Repo::with([]);
    let agent = repo.session("copy things");
    agent.edit("b", "same");
    agent.edit("c", "same");
    assert_has(
        repo.cli("forget --file b --yes").ok(),
        &["removed 0", "uncommitted in c"],
    );
    let call = agent.insist("rm c");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("c"), "same");

    // The bytes go with the last file that has them, and come back only with a new one.
    assert_has(repo.cli("forget --file c --yes").ok(), &["removed 1"]);
    agent.pretend("make", 0);
    assert_eq!(repo.sh("grep -rlx same ~/.hookledger || true"), "");
    let peer = repo.session("tidy up");
    assert_has(
        peer.shell("rm b").refusal(),
        &["could not be kept", "hookledger allow"],
    );

    agent.edit("d", "same");
    let call = agent.insist("rm d");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read("d"), "same");
}
