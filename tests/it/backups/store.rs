//! The limits of the store.

use crate::support::{Repo, assert_has};

fn project() -> Repo {
    let repo = Repo::with([(".gitignore", "data/\ndist/\n")]);
    repo.user_settings("[versions]\nmax_mib = 8\n");
    repo
}

#[test]
fn a_deleted_directory_past_the_limit_stays_until_gc_and_the_person_is_told() {
    let repo = project();
    repo.sh("mkdir data && truncate -s 40M data/set");
    let agent = repo.session("free some space");

    let call = agent.insist("rm -rf data");
    agent.stop();

    assert_has(
        &call.after.unwrap().notice,
        &["40 MiB", "`hookledger gc` frees them now"],
    );
    assert_has(&repo.cli("doctor").stdout, &["40 MiB of kept files"]);
    assert_eq!(repo.json("gc")["removed_backups"], 1);
    assert_eq!(repo.backup_count(), 0);
}

#[test]
fn build_output_that_is_deleted_again_and_again_evicts_only_itself() {
    let repo = project();
    repo.write("data/set", "precious");
    let agent = repo.session("build");
    let precious = agent.insist("rm -rf data");

    for _ in 0..6 {
        repo.sh("mkdir dist && truncate -s 3M dist/app");
        agent.shell("rm -rf dist").assert_silent();
    }

    // Two fit within the limit, and the latest is spared for a day, as the precious one is.
    assert_eq!(repo.backup_count(), 4);
    repo.restore_before(&precious.id);
    assert_eq!(repo.read("data/set"), "precious");
}

#[test]
fn what_cannot_be_kept_is_asked_about_whatever_its_name() {
    let repo = project();
    repo.write("dist/app", "built");
    let agent = repo.session("clean");
    repo.write(repo.ledger_dir().join("backups"), "a file is in the way");

    let fields = agent.shell_fields("rm -rf dist");
    let said = agent.send_raw("PreToolUse", agent.payload("PreToolUse", fields));

    assert_has(
        &said.refusal,
        &["dist/   ignored by git; 1 file, 5 B, such as dist/app; not kept"],
    );
    assert_has(&said.notice, &["cannot make a backup"]);
}

#[test]
fn a_file_too_large_to_copy_is_asked_about_before_it_is_overwritten() {
    let repo = project();
    repo.sh("truncate -s 200M ~/disk.img");
    let agent = repo.session("reset the image");

    let call = agent.shell("echo > ~/disk.img");

    assert_has(
        call.refusal(),
        &["~/disk.img   outside the project; 200 MiB; not kept"],
    );
}

#[test]
fn bulk_is_named_once_and_is_kept_before_a_known_delete() {
    let repo = project();
    repo.sh("mkdir videos && for n in 1 2 3; do truncate -s 130M videos/$n.raw; done");
    repo.sh("for n in 4 5 6; do truncate -s 100M videos/$n.raw; done");
    let agent = repo.agent("codex");

    assert_has(
        agent.start("startup").notice,
        &["too large untracked files", "videos/"],
    );
    agent.shell("touch a").assert_silent();
    assert_has(repo.cli("doctor").stdout, &["0 B of kept files"]);

    let call = agent.insist("git clean -fd");
    let report = repo
        .cli(&format!("restore --dry-run --before {}", call.id))
        .ok();
    assert_eq!(
        report.matches("would restore  videos/").count(),
        6,
        "{report}"
    );
}
