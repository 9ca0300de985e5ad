//! An `undo` is all or nothing, however it ends.

use std::thread::sleep;
use std::time::Duration;

use crate::support::{Repo, assert_has, program};

const FILES: usize = 300;

fn with_large_turn() -> Repo {
    let repo = Repo::with([]);
    repo.sh(&format!(
        "for n in $(seq {FILES}); do echo old > f$n; done; git add -A; git commit -qm Files"
    ));
    let agent = repo.session("first");
    agent.edit("earlier", "stays\n");
    agent.prompt("second");
    agent.shell("sed -i s/old/new/ f*");
    repo
}

fn changed_files(repo: &Repo) -> usize {
    repo.sh("grep -l new f* || true").lines().count()
}

fn start_undo(repo: &Repo) -> std::process::Child {
    let mut undo = repo.command(program("hookledger"));
    undo.arg("undo")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn a_kill_at_any_moment_leaves_all_files_changed_or_none() {
    let repo = with_large_turn();
    let has_plan = || repo.path(".hookledger-undo/plan.json").exists();

    for delay in [0, 1, 3, 8, 20] {
        let mut undo = start_undo(&repo);
        while !has_plan() && undo.try_wait().unwrap().is_none() {}
        sleep(Duration::from_millis(delay * 10));
        undo.kill().unwrap();
        undo.wait().unwrap();

        // This waits for the worktree's lock, and changes nothing.
        repo.cli("undo --dry-run");
        assert!([0, FILES].contains(&changed_files(&repo)));

        if changed_files(&repo) == FILES {
            repo.cli("undo").ok();
        }
        assert_eq!(changed_files(&repo), 0);
        repo.cli("redo").ok();
        assert_eq!(changed_files(&repo), FILES);
        assert_eq!(repo.read("earlier"), "stays\n");
    }
}

#[test]
fn one_whose_every_process_was_killed_is_finished_by_the_next_and_goes_no_further() {
    let repo = with_large_turn();
    let mut undo = start_undo(&repo);
    while !repo.path(".hookledger-undo/plan.json").exists() {}
    undo.kill().unwrap();
    undo.wait().unwrap();
    repo.try_sh(&format!(
        "pkill -9 -f '{} undo --finis[h]'",
        repo.root.display()
    ));

    assert_has(repo.cli("status").ok(), &["was interrupted"]);
    assert_has(repo.cli("undo").stderr, &["finished the undo"]);

    assert_eq!(changed_files(&repo), 0);
    assert_eq!(repo.sh("git status --short --ignored"), "?? earlier\n");
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
    let repo = Repo::with([("a", "old\n"), ("b", "old\n"), ("z/z", "old\n")]);
    repo.session("edit")
        .shell("echo new > a; rm -r b z; echo x > made");
    repo.write("b/in the way", "mine");
    let before = repo.all_files();

    assert_has(
        repo.cli("undo").failed(),
        &["cannot change b", "nothing was done"],
    );
    assert_eq!(repo.all_files(), before);

    repo.sh("rm -r b");
    repo.cli("undo").ok();
    assert_eq!(repo.sh("git status --short"), "");
}
