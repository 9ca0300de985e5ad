//! Repositories as people really have them.

use crate::git_view::uncommitted;
use crate::support::{Repo, assert_has, assert_lacks};

fn assert_work_is_guarded(repo: &Repo, path: &str) {
    let agent = repo.session("clean up");
    repo.write(path, "work\n");
    assert_has(agent.propose(&format!("rm {path}")).refusal, &[path]);

    let call = agent.insist(&format!("rm {path}"));
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(repo.read(path), "work\n");
    assert_eq!(repo.hook_errors(), "");
}

#[test]
fn the_scan_agrees_with_git_status_after_every_step() {
    let repo = Repo::with([
        ("a", "a\n"),
        ("d/e/f", "f\n"),
        ("build/kept", "k\n"),
        ("crlf.txt", "x\n"),
    ]);
    let agent = repo.session("work");
    let steps = [
        "printf 'build/\\n*.tmp\\n!keep.tmp\\n' > .gitignore; echo x > build/new; \
         echo x > build/kept; touch x.tmp keep.tmp",
        "printf '/g\\n!x.tmp\\n' > d/.gitignore; touch d/g d/e/g d/x.tmp",
        "echo 'd/e/g' >> .git/info/exclude",
        "mkdir -p ~/.config/git; echo keep.tmp > ~/.config/git/ignore; echo '*.tmp' > .gitignore",
        "git add -A; git commit -qm more; touch a",
        "rm -r d; echo file > d; rm a; mkdir a; touch a/b",
        "git stash -qu; git gc -q; chmod +x a",
        "git config core.fileMode false",
        "echo '*.txt eol=crlf' > .gitattributes; git add .; git commit -qm eol; rm crlf.txt; \
         git checkout -q .; touch crlf.txt",
        "git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' >> .gitattributes; \
         echo low > x.up; sleep 0.05; git add .; git commit -qm up",
        "echo x > x.bin; git add .; git commit -qm add; git rm -qf x.bin; git commit -qm remove; \
         git sparse-checkout set --sparse-index build",
        "git sparse-checkout disable; git reset -q HEAD~1",
    ];

    for step in steps {
        agent.insist(step);
        let by_git =
            repo.sh("git diff HEAD --name-only --no-renames; git ls-files -o --exclude-standard");
        assert_eq!(
            uncommitted(&repo),
            by_git.lines().map(str::to_owned).collect(),
            "{step}"
        );
    }
}

#[test]
fn unusual_repositories_are_guarded_too() {
    let mid_rebase = "git init -q; echo 1 > a; git add a; git commit -qm 1; \
        git switch -qc side; echo 2 > a; git commit -qam 2; git switch -q main; echo 3 > a; \
        git commit -qam 3; ! git rebase side";
    let of_a_bare_one = "git init -q ../src; git -C ../src commit -q --allow-empty -m 1; \
        git clone -q --bare ../src ../bare.git; \
        git -C ../bare.git worktree add -q ../project";

    for setup in [
        "git init -q",
        mid_rebase,
        of_a_bare_one,
        "git init -q --object-format=sha256; touch a; git add a; git commit -qm 1",
    ] {
        let repo = Repo::outside_git();
        repo.sh(setup);
        assert_work_is_guarded(&repo, "new");
        assert_eq!(
            uncommitted(&repo).len(),
            1 + usize::from(setup == mid_rebase),
            "{setup}"
        );
    }
}

#[test]
fn nothing_needs_git_on_the_path() {
    let mut repo = Repo::with([("a", "a")]);
    repo.sh("ln -s \"$(command -v rm)\" ../bin/rm");
    repo.env
        .insert("PATH".into(), repo.base.join("bin").display().to_string());
    assert_work_is_guarded(&repo, "a");
    assert_has(
        repo.cli("doctor").stdout,
        &["not on PATH, so the `history` rule"],
    );
}

#[test]
fn submodules_and_nested_repositories_are_covered() {
    let repo = Repo::with([("a", "a")]);
    repo.sh(
        "git init -q ../lib; echo l > ../lib/l; git -C ../lib add l; \
        git -C ../lib commit -qm l; git submodule -q add ../lib sub; git commit -qm sub; \
        git clone -q ../lib nested",
    );
    assert_work_is_guarded(&repo, "sub/l");
    assert_work_is_guarded(&repo, "nested/l");
    assert_eq!(
        uncommitted(&repo),
        ["nested/l".to_owned(), "sub/l".to_owned()].into()
    );

    let agent = repo.agent("codex").in_dir("sub").asked("inside");
    assert_has(agent.propose("git reset --hard").refusal, &["sub/l"]);

    let agent = agent.in_dir("");
    agent.shell("git reset --hard").assert_silent();
    assert_has(
        agent
            .propose("git reset --hard --recurse-submodules")
            .refusal,
        &["sub/l"],
    );
    repo.sh("git -C nested commit -q --allow-empty -m Unpushed");
    assert_has(agent.propose("rm -rf nested").refusal, &["nested/.git/"]);

    agent.shell("git clone -q ../lib mine").assert_silent();
    agent.shell("rm -rf mine").assert_silent();
}

#[test]
fn in_a_home_directory_only_tracked_and_named_files_are_kept() {
    let mut repo = Repo::with([(".bashrc", "one\n")]);
    repo.sh("cp ~/.gitconfig .");
    repo.env
        .insert("HOME".into(), repo.root.display().to_string());
    repo.home = repo.root.clone();
    repo.write(".ssh/key", "private");
    assert_work_is_guarded(&repo, ".bashrc");
    assert_work_is_guarded(&repo, "notes.txt");

    let agent = repo.session("configure");
    agent.edit(".codex/auth.json", "private");
    assert_has(agent.propose("git clean -fd").refusal, &["home directory"]);
    assert_lacks(
        repo.sh("cat .hookledger/projects/*/versions/*"),
        &["private"],
    );
}

#[test]
fn outside_git_the_paths_that_calls_name_are_kept() {
    let repo = Repo::outside_git();
    repo.write("src/deep/by-hand", "precious");
    let peer = repo.session("write");
    let agent = repo.session("clean");
    peer.in_dir("src").edit("theirs", "theirs");
    assert_has(agent.shell("rm -r src").refusal(), &["src/theirs"]);

    let call = agent.shell("rm -r src");
    repo.cli(&format!("restore --before {}", call.id)).ok();
    assert_eq!(
        repo.read("src/deep/by-hand") + &repo.read("src/theirs"),
        "precioustheirs"
    );
    assert_eq!(
        repo.json("-C src/deep status")["sessions"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn no_symlink_is_followed_out_of_the_project() {
    let repo = Repo::with([("dir/a", "a")]);
    repo.write("../outside/a", "outside-secret");
    let agent = repo.session("work");
    agent.edit("dir/a", "changed");
    agent.shell(
        "rm -r dir; ln -s ../outside dir; ln -s ../outside/a link; \
        ln -s ../outside/a .hookledger.toml; mkfifo pipe",
    );
    agent.edit("link", "outside-secret 2");
    agent.shell("echo outside-secret >> dir/a");

    assert_lacks(
        repo.sh("cat ~/.hookledger/projects/*/versions/*") + &repo.cli("context").ok(),
        &["outside-secret"],
    );
}
