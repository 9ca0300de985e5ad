//! What a command destroys only because of what the repository or the disk holds.

use super::setup::{FILES, assert_refused};
use crate::support::Repo;

#[test]
fn a_forced_push_is_followed_through_refspecs_settings_and_aliases() {
    let repo = Repo::with(FILES);
    repo.sh("git config alias.pf 'push -f'; git config alias.sh '!f() { git pf \"$@\"; }; f'");
    let agent = repo.session("push");

    for command in [
        "git push -f origin @",
        "git pf",
        "git sh origin main",
        "git -c alias.x='push --force' x",
        "git config alias.y 'push -f' && git y",
        "git push -f origin \"$(git branch --show-current)\"",
        "git push origin '+refs/heads/*:refs/heads/*'",
    ] {
        assert_refused(&agent, command, &["origin/main"]);
    }
    agent.propose("git push -f --dry-run").assert_silent();

    repo.sh("git switch -qc topic; git config branch.topic.merge refs/heads/main");
    agent.propose("git pf").assert_silent();
    for command in [
        "git -c push.default=upstream push -f",
        "git -c push.default=upstream push -f origin topic",
        "git -c push.default=matching push -f",
        "git -c remote.origin.mirror=true push",
        "git -c remote.origin.push=+HEAD:main push",
    ] {
        assert_refused(&agent, command, &["origin/main"]);
    }
    repo.sh("git config push.default upstream; git config branch.topic.pushRemote fork");
    assert_refused(&agent, "git push -f", &["fork/main"]);
}

#[test]
fn abandoning_a_merge_would_discard_a_resolved_conflict_but_no_unstaged_edit() {
    let repo = Repo::with(FILES);
    repo.sh("git switch -qc side; echo side > README.md; git commit -qam side");
    repo.sh("git switch -q main; echo main > README.md; git commit -qam main");
    let agent = repo.session("merge");
    repo.write("src/db.rs", "unstaged\n");
    agent.propose("git merge --abort").assert_silent();
    agent.stop();

    repo.sh("git merge side; echo resolved > README.md");
    for command in ["git merge --abort", "git reset --merge"] {
        let refusal = agent.propose(command).refusal;
        assert!(
            refusal.contains("README.md") && !refusal.contains("db.rs"),
            "{refusal}"
        );
    }
}

#[test]
fn a_checkout_would_overwrite_the_untracked_and_ignored_files_in_its_way() {
    let repo = Repo::with(FILES);
    repo.sh("git switch -qc side; echo a | tee new .env; git add -f new .env; git commit -qm a");
    repo.sh("git switch -q main; echo mine | tee new .env");
    let agent = repo.session("switch");

    for command in [
        "git checkout -f side",
        "git reset --ha side",
        "git restore -s side .",
    ] {
        assert_refused(&agent, command, &["  new", "  .env"]);
    }
    assert_refused(&agent, "git switch side", &["  .env"]);
    agent.propose("git reset --hard").assert_silent();

    repo.sh("git add -N new");
    assert_refused(&agent, "git reset -q --hard", &["  new"]);
}

#[test]
fn other_spellings_of_a_discard_are_foreseen() {
    let repo = Repo::with(FILES);
    repo.sh("cp -r src ../copy; tar czf ../src.tgz src; git worktree add -q ../trees/other");
    let agent = repo.session("tidy");
    repo.write("src/auth.rs", "by hand\n");
    repo.write("../trees/other/README.md", "by hand\n");

    for command in [
        "git checkout -- ':(icase)SRC/AUTH.RS'",
        "git checkout -- ':(glob)**/auth.rs'",
        "git restore --sou HEAD src",
        "cd .. && GIT_DIR=project/.git GIT_WORK_TREE=project git reset --hard",
        "git -C ../copy stash; git reset --hard",
        "jj restore",
        "cp -r ../copy/. src",
        "cp ../copy/*.rs src",
        "rsync -a ../copy/ src",
        "tar xzf ../src.tgz",
    ] {
        assert_refused(&agent, command, &["src/auth.rs"]);
    }
    assert_refused(&agent, "git worktree remove --force other", &["README.md"]);

    for harmless in [
        "git checkout -- ':(glob)*.rs'",
        "git checkout -- . ':(exclude,icase)SRC'",
        "tar xzf ../src.tgz -C ../copy",
    ] {
        assert_eq!(agent.propose(harmless).refusal, "", "{harmless}");
    }
}

#[test]
fn a_forced_submodule_update_reaches_only_the_submodule() {
    let repo = Repo::with(FILES);
    repo.sh("git clone -q . ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib");
    repo.sh("git commit -qm lib");
    let agent = repo.session("update");
    repo.sh("echo work | tee lib/README.md src/db.rs");

    for command in [
        "git submodule update --force",
        "git submodule foreach git reset --hard",
    ] {
        let refusal = agent.propose(command).refusal;
        assert!(
            refusal.contains("lib/README.md") && !refusal.contains("db.rs"),
            "{refusal}"
        );
    }
}

#[test]
fn a_clean_takes_ignored_files_that_its_words_do_not_name() {
    let repo = Repo::with(FILES);
    repo.sh("mkdir -p data/sub; echo x > data/kept.csv; echo KEY=1 > .env");
    let agent = repo.session("clean up");

    assert_refused(&agent, "git clean -fdX -- data/sub", &["data/"]);
    assert_refused(&agent, "git clean -fX '*.tmp'", &["data/"]);
    for command in [
        "rm .gitignore; git clean -fd",
        "git checkout --orphan x && git rm -rf . && git clean -fd",
        "git stash --all && git stash drop",
    ] {
        assert_refused(&agent, command, &[".env"]);
    }
    for harmless in [
        "git reset --hard && git clean -fd",
        "echo x >> .gitignore; git clean -fd",
    ] {
        assert_eq!(agent.propose(harmless).refusal, "", "{harmless}");
    }
}

#[test]
fn an_orphan_branch_may_drop_what_another_branch_holds() {
    let repo = Repo::with(FILES);
    let agent = repo.session("start afresh");
    repo.sh("git checkout -q --orphan pages");
    agent.propose("git rm -rf .").assert_silent();
    agent.stop();

    repo.write("README.md", "by hand\n");
    assert_refused(&agent, "git rm -rf .", &["README.md"]);

    repo.sh("git checkout -q .");
    agent.shell("git rm -qrf .").assert_silent();
}

#[test]
fn a_report_is_scanned_around_where_the_repository_names_a_program_for_it() {
    let repo = Repo::with(FILES);
    let agent = repo.session("look");
    agent.shell("git diff");
    assert!(repo.records("call").is_empty());

    repo.sh("git config diff.external ./tool");
    agent.shell("git diff");
    assert_eq!(repo.records("call").len(), 1);
}

#[test]
fn abandoning_a_rebase_or_a_cherry_pick_would_discard_a_resolved_conflict() {
    for start in ["rebase", "cherry-pick"] {
        let repo = Repo::with(FILES);
        repo.sh("git switch -qc side; echo side > README.md; git commit -qam side");
        repo.sh("git switch -q main; echo main > README.md; git commit -qam main");
        repo.sh(&format!("git {start} side; echo resolved > README.md"));
        let agent = repo.session("give up");

        for ending in ["--abort", "--skip"] {
            assert_refused(&agent, &format!("git {start} {ending}"), &["README.md"]);
        }
    }
}
