//! `restore` and `history`.

use crate::support::{Repo, assert_has, assert_lacks};

/// The name, the mode and the checksum or link target of every file.
fn describe_files(repo: &Repo) -> String {
    repo.sh(r#"find . -name .git -prune -o ! -type d -exec sh -c '
            ls -ld "$1" | cut -c1-10
            readlink "$1" || cksum < "$1"
        ' _ {} \; -print | sort"#)
}

/// The arguments of the command that a restore names as its own undoing.
fn undo_args(output: &str) -> &str {
    output
        .lines()
        .find_map(|line| line.strip_prefix("To undo this: hookledger "))
        .unwrap()
}

#[test]
fn bytes_modes_symlinks_and_any_name_come_back_and_that_can_be_undone() {
    let repo = Repo::with([
        ("tracked", "one\n"),
        ("dir/clean", "clean\n"),
        ("gone", "x"),
    ]);
    repo.sh(r#"printf '\0\377\r\n' > binary; chmod 600 binary
        echo x > run; chmod 751 run
        ln -s /etc/hosts link
        : > empty
        rm gone
        chmod +x tracked
        mkdir -p 'a b/é'; echo x > 'a b/é/-"$*'
        echo x > $'line\nbreak'
        echo x > $'not\xffutf8' || true"#);
    let before = describe_files(&repo);

    let wipe = "git reset -q --hard; git clean -qfd; rm -r dir; echo file > dir; mkdir run";
    let call = repo.session("clean").insist(wipe);
    let after = describe_files(&repo);

    let restore = format!("restore --before {}", call.id);
    let dry_run = repo.cli(&format!("{restore} --dry-run")).ok();
    assert_has(dry_run, &["would restore  binary", "would remove   gone"]);
    assert_eq!(describe_files(&repo), after);

    let output = repo.cli(&restore).ok();
    assert_eq!(describe_files(&repo), before);
    assert_eq!(repo.authors("binary"), ["outside"]);

    repo.sh("rm -r dir");
    repo.cli(undo_args(&output)).ok();
    assert_eq!(describe_files(&repo), after);
}

#[test]
fn later_work_is_named_and_kept_when_a_restore_replaces_it() {
    let repo = Repo::with([("a", "base\n"), ("b", "base\n")]);
    let agent = repo.session("edit");
    let call = agent.edit("a", "first\n");
    repo.write("a", "later, by hand\n");
    agent.edit("b", "also later\n");

    let output = repo
        .cli(&format!("restore --whole --before {} a b", call.id))
        .ok();
    assert_has(&output, &["replaces later work (the user)"]);
    assert_has(&output, &["replaces later work (codex/"]);
    assert_eq!(repo.read("a"), "base\n");
    assert_eq!(repo.read("b"), "base\n");

    repo.cli(undo_args(&output)).ok();
    assert_eq!(repo.read("a"), "later, by hand\n");
    assert_eq!(repo.read("b"), "also later\n");
}

#[test]
fn history_lists_versions_and_any_of_them_can_be_restored() {
    let repo = Repo::with([("src/a", "base\n"), (".gitignore", ".env\n")]);
    let agent = repo.session("edit");
    agent.edit("src/a", "one\n");
    agent.edit("src/a", "one\npassword = \"hunter2hunter2\"\n");
    agent.shell("echo plain-secret > .env");

    let shown = repo.cli("history --diff").ok();
    insta::assert_snapshot!(shown, @r#"
    VERSION     WHEN      PATH   CHANGE  AUTHOR             CALL
    dd20112678  just now  .env   +1 -0   codex/clear-stoat  708c7a92
    (ignored, binary, large or no longer kept)

    1dbc95cb32  just now  src/a  +1 -0   codex/clear-stoat  91fe5b6a
    @@ -1 +1,2 @@
     one
    +password = "[redacted]"

    2c8b08da5c  just now  src/a  +1 -1   codex/clear-stoat  161d998e
    @@ -1 +1 @@
    -base
    +one
    "#);
    assert_lacks(shown, &["hunter2", "plain-secret"]);

    let oldest = repo.json_lines("-C src history a").pop().unwrap();
    for (field, text) in [("version", "one\n"), ("previous", "base\n")] {
        let id = &oldest[field].as_str().unwrap()[..8];
        repo.cli(&format!("restore src/a --version {id}")).ok();
        assert_eq!(repo.read("src/a"), text);
    }

    let unknown_version = repo.cli("restore src/a --version ffff").failed();
    assert_has(unknown_version, &["no version ffff"]);
    let unknown_call = repo.cli("restore --before nothing").failed();
    assert_has(unknown_call, &["no call `nothing`"]);
}

#[test]
fn a_restore_never_writes_through_a_symlink() {
    let repo = Repo::with([]);
    repo.write("dir/a", "mine");
    let call = repo.session("clean").insist("rm -r dir");
    repo.sh("mkdir ../elsewhere && ln -s ../elsewhere dir");

    let output = repo.cli(&format!("restore --before {}", call.id)).failed();
    assert_has(output, &["now a symlink"]);
    assert_eq!(repo.sh("ls ../elsewhere"), "");
}

#[test]
fn the_ledger_outlives_the_project() {
    let repo = Repo::with([]);
    let first = repo.session("write").edit("a", "first");
    let last = repo.agent("codex").asked("write more").edit("a", "second");
    assert_ne!(first.id, last.id);
    repo.sh("cd .. && rm -rf project && mkdir project");

    repo.cli(&format!("restore --before {}", last.id)).ok();
    assert_eq!(repo.read("a"), "first");
}

#[test]
fn taking_back_an_unstaging_leaves_the_newer_work_in_the_file() {
    let repo = Repo::with([("a", "committed\n")]);
    repo.sh("echo staged > a && git add a && echo newer > a");
    let call = repo.session("unstage it").insist("git reset -q");

    let report = repo.restore_before(&call.id);

    assert_eq!(repo.read("a"), "newer\n");
    assert_has(report, &["its staged content is version"]);
}
