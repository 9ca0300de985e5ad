//! Ignored files and directories, and others in the project that have no versions.

use super::setup::{assert_asked_and_kept, assert_silently_kept};
use crate::support::{Repo, assert_has, assert_lacks};

const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

fn project() -> Repo {
    let ignored = "data/\nvar/\nout/\nlogs/\ntarget/\nnode_modules/\nscans/\nfiled/\n*.obj\n";
    Repo::with([(".gitignore", ignored), ("package.json", "{}")])
}

#[test]
fn files_that_only_look_like_build_output_are_kept_without_a_question() {
    let repo = project();
    repo.write("out/r.csv", "results");
    repo.write("logs/x.md", "my lab notes");
    repo.write("m.obj", "a 3D model");
    repo.write("lib/node_modules/mine.js", "no package.json is beside this");
    let agent = repo.session("tidy up");

    for command in [
        "git clean -fdx",
        "git clean -fdX",
        "rm -rf out logs m.obj lib",
        "rm -f *.obj out/*",
        "find . -name '*.csv' -delete",
        "echo > out/r.csv",
        "sed -i s/lab// logs/*.md",
        "mv logs/x.md out/r.csv",
    ] {
        assert_silently_kept(&agent, command, ".");
    }
}

#[test]
fn a_large_ignored_directory_is_asked_about_and_comes_back_exactly() {
    let repo = project();
    repo.sh(
        "mkdir -p data/empty data/private && cd data && seq 500 | split -l1 -a3
             chmod 700 private; chmod 400 xaaa; chmod 755 xaab; ln -s xaaa link
             echo x > private/$'caf\\xe9'; truncate -s 130M big",
    );
    let agent = repo.session("free some space");

    let refusal = assert_asked_and_kept(&agent, "rm -rf data/", ".");

    assert_has(&refusal, &["data/   ignored by git; 503 files, 130 MiB"]);
    assert_lacks(&refusal, &["not kept"]);
}

#[test]
fn a_delete_that_fails_leaves_no_links_behind() {
    let repo = project();
    repo.sh("mkdir out && cd out && seq 300 | split -l1 -a3");
    let agent = repo.session("clean");

    agent.pretend("rm -rf out", 1).assert_silent();

    assert_eq!(repo.sh("find out -type f -links +1"), "");
    assert_eq!(repo.backup_count(), 0);
}

#[test]
fn what_a_tool_provably_made_is_neither_asked_about_nor_kept() {
    let repo = project();
    repo.write("target/CACHEDIR.TAG", CACHE_TAG);
    repo.write("target/debug/app", "binary");
    repo.write("node_modules/left/index.js", "module");
    let agent = repo.session("start afresh");

    agent.shell("rm -rf target/debug").assert_silent();
    agent.shell("rm -rf target node_modules").assert_silent();

    assert_eq!(repo.backup_count(), 0);
}

#[test]
fn a_python_environment_does_not_make_the_work_beside_it_disposable() {
    let repo = project();
    for dir in ["tool", "plain"] {
        repo.write(format!("{dir}/pyvenv.cfg"), "home = /usr/bin");
        repo.write(format!("{dir}/bin/activate"), "# activate");
        repo.write(format!("{dir}/lib/python3.12/site-packages/six.py"), "");
    }
    repo.write("tool/main.py", "print('mine')\n");
    let agent = repo.session("remove the environments");

    agent.shell("rm -rf plain").assert_silent();

    let call = agent.shell("rm -rf tool");
    assert_has(call.refusal(), &["tool/main.py"]);
    assert_lacks(call.refusal(), &["ignored", "pyvenv.cfg"]);
}

#[test]
fn files_moved_into_a_new_directory_do_not_become_its_makers() {
    for command in ["mkdir filed && mv scans filed/", "mv scans filed"] {
        let repo = project();
        repo.write("scans/passport.png", "pixels");
        std::thread::sleep(std::time::Duration::from_millis(50));
        let agent = repo.session("file the scans");

        agent.shell(command).assert_silent();

        let refusal = assert_asked_and_kept(&agent, "rm -rf filed", ".");
        assert_has(&refusal, &["filed/", "1 file"]);
    }
}

#[test]
fn a_directory_that_the_agent_filled_itself_goes_in_silence() {
    let repo = project();
    let agent = repo.session("try something");
    agent
        .shell("mkdir data && seq 3 | split -l1 - data/")
        .assert_silent();

    assert_silently_kept(&agent, "rm -rf data", ".");
}

#[test]
fn what_is_moved_and_then_deleted_in_one_call_is_kept() {
    let repo = project();
    repo.write("data/set.csv", "rows");
    let agent = repo.session("tidy");

    let call = agent.insist("mv data $TMPDIR/old && rm -rf $TMPDIR/old");
    repo.restore_before(&call.id);

    assert_eq!(repo.read("data/set.csv"), "rows");
}

#[test]
fn an_ignored_file_that_any_program_is_given_is_kept_first() {
    let repo = project();
    repo.write("var/shop.db", "tables");
    repo.write("var/shop.db-wal", "the latest rows");
    repo.stub("db", "for file in var/shop.db*; do : > $file; done");
    let agent = repo.session("reset the shop");

    for command in [
        "db var/shop.db 'DROP TABLE t'",
        "db --file=./var/shop.db",
        "db sqlite:///var/shop.db?mode=rw",
        "db -c \"open('var/shop.db', 'w')\"",
        "db <<'END'\nconnect(\"var/shop.db\")\nEND",
        "db --data-dir var",
    ] {
        assert_silently_kept(&agent, command, "var");
    }

    let backups = repo.backup_count();
    agent
        .pretend("db var/shop.db 'SELECT 1'", 0)
        .assert_silent();
    assert_eq!(repo.backup_count(), backups);
}

#[test]
fn a_nested_repository_comes_back_with_its_history_and_its_clean_files() {
    let repo = project();
    repo.sh("git init -q lib && cd lib && echo a > a && git add a && git commit -qm A");
    let agent = repo.session("remove lib");

    let refusal = assert_asked_and_kept(&agent, "rm -rf lib", ".");

    assert_has(&refusal, &["lib/.git/   a repository's history"]);
    assert_eq!(
        repo.sh("git -C lib log --format=%s; git -C lib status -s"),
        "A\n"
    );
}

#[test]
fn a_committed_file_comes_back_with_a_mode_that_git_does_not_know() {
    let repo = Repo::with([("keys/deploy", "text"), ("keys/readme", "text")]);
    repo.sh("chmod 600 keys/deploy; chmod 700 keys");
    let agent = repo.session("remove the keys");

    assert_silently_kept(&agent, "rm -r keys", ".");
}

#[test]
fn a_restore_from_a_backup_keeps_what_it_replaces() {
    let repo = project();
    repo.write("out/r.csv", "first");
    let agent = repo.session("rerun");
    let call = agent.shell("rm -r out");
    repo.write("out/r.csv", "second");

    let undo = repo.json(&format!("restore --before {}", call.id))["undo"].clone();
    assert_eq!(repo.read("out/r.csv"), "first");

    repo.restore_before(undo.as_str().unwrap());
    assert_eq!(repo.read("out/r.csv"), "second");
}

#[test]
fn files_that_a_call_stops_ignoring_do_not_become_its_own() {
    let repo = project();
    repo.write("data/set.csv", "rows");
    repo.write("m.obj", "a 3D model");
    std::thread::sleep(std::time::Duration::from_millis(50));
    let agent = repo.session("start over");

    let call = agent.shell("rm .gitignore");

    assert_has(
        agent.shell("git clean -fd").refusal(),
        &["data/set.csv", "m.obj"],
    );
    repo.restore_before(&call.id);
    assert_eq!(
        repo.read("data/set.csv") + &repo.read("m.obj"),
        "rowsa 3D model"
    );
}

#[test]
fn what_an_archive_a_download_or_a_merge_overwrites_is_kept() {
    let repo = project();
    repo.sh(
        "mkdir out && echo archived > out/r.csv && tar czf old.tgz out && gzip -k out/r.csv
             git checkout -qb side && git add -f out/r.csv && git commit -qm Results
             git checkout -q main && git add old.tgz && git commit -qm Archive",
    );
    repo.write("out/r.csv", "today's results");
    repo.stub("curl", "echo downloaded > r.csv");
    let agent = repo.session("get the old results");

    for command in [
        "tar xzf old.tgz",
        "gunzip -f out/r.csv.gz",
        "cd out && curl -O https://example.com/r.csv",
        "git merge -q side",
    ] {
        assert_silently_kept(&agent, command, "out");
    }
}

#[test]
fn an_ignored_file_is_kept_when_the_delete_does_not_say_which() {
    let repo = project();
    repo.write("data/set.csv", "rows");
    repo.write("list", "data/set.csv\n");
    let agent = repo.session("tidy");

    assert_silently_kept(&agent, "xargs rm < list", "data");
}

#[test]
fn a_file_too_large_for_a_quick_copy_outlives_shred() {
    let repo = project();
    repo.sh("mkdir out && yes | head -c 20M > out/big");
    let agent = repo.session("wipe it");

    assert_silently_kept(&agent, "shred -n1 -u out/big", "out");
}

#[test]
fn a_worktree_in_an_ignored_directory_goes_in_silence_unless_it_holds_work() {
    let repo = project();
    repo.sh("git worktree add -q var/clean && git worktree add -q var/busy");
    repo.write("var/busy/data/set.csv", "rows");
    let agent = repo.session("remove the worktrees");

    agent
        .shell("git worktree remove --force var/clean")
        .assert_silent();

    let command = "git worktree remove var/busy";
    assert_has(agent.shell(command).refusal(), &["var/busy/data/"]);
    repo.restore_before(&agent.insist(command).id);
    assert_eq!(repo.read("var/busy/data/set.csv"), "rows");
}

#[test]
fn a_delete_in_the_background_is_kept_beyond_its_call_and_its_turn() {
    let repo = project();
    repo.write("data/set", "precious");
    let agent = repo.session("tidy");

    agent.pretend("nohup rm -rf data &", 0).refusal();
    let call = agent.pretend("nohup rm -rf data &", 0);
    agent.stop();
    repo.sh("rm -rf data");

    assert_has(repo.cli("history data").ok(), &["its backup has 1 file"]);
    repo.restore_before(&call.id);
    assert_eq!(repo.read("data/set"), "precious");
}

#[test]
fn a_touch_or_a_move_before_the_delete_does_not_spare_the_question() {
    for command in ["touch data && rm -rf data", "mv data gone && rm -rf gone"] {
        let repo = project();
        repo.write("data/set", "precious");

        assert_asked_and_kept(&repo.session("tidy"), command, "data");
    }
}

#[test]
fn a_cleaning_task_may_delete_any_ignored_directory() {
    let repo = project();
    repo.write("data/set", "precious");
    repo.write("out/results.csv", "1,2");
    repo.write("Makefile", "clean:\n\trm -rf data/set out\n");

    let call = repo.session("rebuild").shell("make clean");

    repo.restore_before(&call.id);
    assert_eq!(
        repo.read("data/set") + &repo.read("out/results.csv"),
        "precious1,2"
    );
}

#[test]
fn a_backup_leaves_no_second_name_that_would_stop_gzip() {
    let repo = project();
    repo.sh("mkdir data && truncate -s 20M data/a data/b");
    let agent = repo.session("pack");

    agent.shell("gzip -1 data/a").assert_silent();
    agent.shell("mv data/b data/c").assert_silent();

    assert_eq!(repo.sh("ls data; stat -c %h data/c"), "a.gz\nc\n1\n");
}

#[test]
fn a_large_file_that_is_rebuilt_from_itself_is_kept() {
    let repo = project();
    repo.sh("mkdir data && truncate -s 20M data/set");

    let command = "head -c 5 data/set > ../part && cp ../part data/set";
    assert_silently_kept(&repo.session("shorten it"), command, "data");
}

#[test]
fn a_file_that_a_new_symlink_leads_to_does_not_become_the_calls_own() {
    let repo = project();
    repo.write("data/set", "precious");
    std::thread::sleep(std::time::Duration::from_millis(50));

    let call = repo.session("link it").shell("ln -sf data/set current");
    repo.restore_before(&call.id);

    assert_eq!(repo.read("data/set"), "precious");
}

#[test]
fn an_ignore_file_that_goes_only_if_a_cd_fails_is_still_missed() {
    let repo = project();
    repo.write("data/set", "precious");

    let command = "cd nosuch; git rm -qf .gitignore && git clean -fd";
    assert_has(repo.session("tidy").propose(command).refusal, &["data/"]);
}
