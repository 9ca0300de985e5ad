//! Repositories whose own directory is not the `.git` of their root.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{run_unseen, uncommitted};
use crate::support::{Repo, assert_has};

/// Each has a checkout in `one` and another in `two`.
const BARE: &str = "git init -q ../src; echo a > ../src/a; git -C ../src add a
    git -C ../src commit -qm first; git clone -q --bare ../src .bare; echo 'gitdir: ./.bare' > .git
    git worktree add -q one main; git worktree add -q two";
const SEPARATE: &str = "git init -q --separate-git-dir store one; cd one; echo a > a; git add a
    git commit -qm first; git worktree add -q ../two";

fn laid_out(layout: &str) -> Repo {
    let repo = Repo::outside_git();
    repo.sh(layout);
    repo
}

fn ledger_count(repo: &Repo) -> usize {
    let projects = repo.home.join(".hookledger/projects");
    projects.read_dir().unwrap().count()
}

#[test]
fn all_worktrees_share_one_ledger_whichever_is_used_first() {
    let cases = [
        (BARE, ["one", "two"]),
        (BARE, ["", "two"]),
        (BARE, ["two", ""]),
        (SEPARATE, ["one", "two"]),
        (SEPARATE, ["two", "one"]),
    ];
    for (layout, [first, second]) in cases {
        let repo = laid_out(layout);
        let holder = repo.agent("codex").in_dir(first).asked("hold");
        holder.shell("hookledger claim a");

        let agent = repo.agent("codex").in_dir(second).asked("write");
        assert_has(agent.propose("echo b > a").refusal, &["claim"]);
        assert_eq!(ledger_count(&repo), 1, "{layout} {first}");
    }
}

/// The name that version 0.1.0 gave the ledger of a project that it knew by `root`.
fn ledger_name(root: &Path) -> String {
    let name = root.file_name().unwrap().to_str().unwrap().replace('.', "");
    let encoded = postcard::to_stdvec(root.as_os_str().as_bytes()).unwrap();
    format!("{name}-{:016x}", xxhash_rust::xxh3::xxh3_64(&encoded))
}

#[test]
fn a_ledger_from_an_earlier_version_stays_in_use() {
    let cases = [
        (BARE, ".bare"),
        (BARE, ""),
        (SEPARATE, "store"),
        (SEPARATE, "one"),
    ];
    for (layout, known_by) in cases {
        let repo = laid_out(layout);
        repo.cli("-C one note add 'the pool is small on purpose'")
            .ok();
        let root = repo.path(known_by).canonicalize().unwrap();
        let former = repo.ledger_dir().with_file_name(ledger_name(&root));
        std::fs::rename(repo.ledger_dir(), former).unwrap();

        for dir in ["one", "two"] {
            repo.agent("codex").in_dir(dir).asked("work");
            assert_has(
                repo.cli(&format!("-C {dir} note list")).ok(),
                &["pool is small"],
            );
        }
        assert_eq!(ledger_count(&repo), 1, "{layout} {known_by}");
    }
}

#[test]
fn beside_a_bare_repository_nothing_is_uncommitted_and_its_worktrees_are_guarded() {
    let converted = "git init -q; echo a > a; git add a; git commit -qm first; rm a; mv .git .bare
        echo 'gitdir: ./.bare' > .git; git config core.bare true; git worktree add -q one";
    for layout in [BARE, converted] {
        let repo = laid_out(layout);
        let agent = repo.session("tidy up");
        run_unseen(&repo, &agent, "git gc -q");
        assert_eq!(uncommitted(&repo), [].into());

        repo.write("one/a", "work\n");
        assert_has(
            agent.propose("git -C one reset --hard").refusal,
            &["discard"],
        );
        assert_has(agent.propose("rm -rf .bare").refusal, &["history"]);
    }
}

#[test]
fn a_git_directory_inside_the_worktree_is_not_work() {
    let repo =
        laid_out("git init -q --separate-git-dir .store; touch a; git add a; git commit -qm a");
    run_unseen(&repo, &repo.session("work"), "echo b > b; git gc -q");
    assert_eq!(uncommitted(&repo), ["b".into()].into());
}

#[test]
fn the_environment_may_say_where_the_repository_is() {
    let mut repo = Repo::outside_git();
    let git_dir = repo.base.join("dotfiles.git").display().to_string();
    repo.sh(&format!("git init -q --bare {git_dir}"));
    repo.env.insert("GIT_DIR".into(), git_dir);
    repo.env
        .insert("GIT_WORK_TREE".into(), repo.root.display().to_string());
    repo.sh("echo a > a; echo b > b; git add -A; git commit -qm first; echo work > a");

    assert_eq!(uncommitted(&repo), ["a".into()].into());
    assert_has(
        repo.session("tidy up").propose("rm a").refusal,
        &["discard"],
    );
}

#[test]
fn a_directory_with_a_broken_repository_is_a_plain_one() {
    let repo = Repo::with([("a", "a\n")]);
    repo.sh("git init -q half; rm -r half/.git/objects; echo work > half/f");
    assert_eq!(repo.sh("git ls-files -o"), "half/f\n");
    assert_eq!(uncommitted(&repo), ["half/f".into()].into());
}
