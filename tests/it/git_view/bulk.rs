//! Untracked files that are too many or too large to keep.

use std::fs::{self, File};
use std::io::Write;

use super::{bytes_in_versions, run_unseen, uncommitted};
use crate::support::{Repo, field_of_each};

/// Hard links are much quicker to make than files.
fn add_files(repo: &Repo, count: usize, path_of: impl Fn(usize) -> String) {
    let original = repo.base.join(format!("original-{}", repo.next_number()));
    fs::write(&original, "data\n").unwrap();
    for number in 0..count {
        let path = repo.path(path_of(number));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::hard_link(&original, path).unwrap();
    }
}

/// It takes no room on the disk, and no two are the same.
fn add_large_file(repo: &Repo, path: &str) {
    repo.write(path, "");
    let mut file = File::create(repo.path(path)).unwrap();
    file.write_all(path.as_bytes()).unwrap();
    file.set_len(100 << 20).unwrap();
}

fn assert_kept(repo: &Repo, paths: &[&str]) {
    let agent = repo.session("tidy up");
    for path in paths {
        repo.write(path, format!("work in {path}"));
    }

    let call = run_unseen(repo, &agent, &format!("rm {}", paths.join(" ")));
    repo.restore_before(&call);
    for path in paths {
        assert_eq!(repo.read(path), format!("work in {path}"));
    }
    assert_eq!(
        uncommitted(repo),
        paths.iter().map(|path| path.to_string()).collect()
    );
}

#[test]
fn many_files_crowd_out_no_source_file_near_them_or_elsewhere() {
    let layouts: [fn(usize) -> String; 4] = [
        |number| format!("app/data/{number}.csv"),
        |number| format!("app/data/{}/{number}.csv", number / 100),
        |number| format!("app/{}/{number}.csv", number % 3),
        |number| format!("{number}.csv"),
    ];
    for path_of in layouts {
        let repo = Repo::with([("src/lib.rs", ""), ("app/data/tracked.csv", "")]);
        add_files(&repo, 20_100, path_of);
        let near = [
            "app/src/main.py",
            "app/data/load.py",
            "app/data/tracked.csv",
            "notes.md",
        ];
        assert_kept(&repo, &[&near[..], &["src/new.rs"]].concat());
    }
}

#[test]
fn large_files_are_not_copied_and_a_script_beside_them_is() {
    for dir in ["models/", ""] {
        let repo = Repo::with([("a", "a\n")]);
        for number in 0..40 {
            add_large_file(&repo, &format!("{dir}{number}.bin"));
        }
        assert_kept(&repo, &[&format!("{dir}train.py"), "src/new.rs"]);
        assert!(bytes_in_versions(&repo) < 1 << 20);

        let call = repo.session("make room").insist(&format!("rm {dir}*.bin"));
        repo.restore_before(&call.id);
        assert_eq!(
            repo.path(format!("{dir}7.bin")).metadata().unwrap().len(),
            100 << 20
        );
    }
}

#[test]
fn a_large_source_tree_is_not_bulk() {
    let repo = Repo::with([("a", "a\n")]);
    add_files(&repo, 3_000, |number| {
        format!("app/{}/{number}.ts", number / 20)
    });
    assert_eq!(uncommitted(&repo).len(), 3_000);
}

#[test]
fn files_from_before_a_directory_became_bulk_keep_their_authors_and_are_followed() {
    let repo = Repo::with([("a", "a\n")]);
    let agent = repo.session("fetch the data");
    agent.edit("data/7/first.csv", "mine\n");
    add_files(&repo, 10_100, |number| {
        format!("data/{}/{number}.csv", number / 100)
    });

    for _ in 0..2 {
        agent.shell("touch a");
        assert_eq!(uncommitted(&repo), ["data/7/first.csv".into()].into());
        assert_eq!(repo.authors("data/7/first.csv"), [agent.id.as_str()]);
    }
    assert_eq!(repo.records("edit").len(), 1);

    repo.restore_before(&run_unseen(&repo, &agent, "rm data/7/first.csv"));
    assert_eq!(repo.read("data/7/first.csv"), "mine\n");

    // A staged file is never bulk, and a directory that has shrunk is no longer.
    run_unseen(&repo, &agent, "git add data/9/900.csv");
    assert!(uncommitted(&repo).contains("data/9/900.csv"));
    run_unseen(&repo, &agent, "rm -r data/?? data/100");
    assert_eq!(uncommitted(&repo).len(), 1_001);
}

#[test]
fn a_dataset_is_named_once_by_its_top_directory() {
    let repo = Repo::with([("a", "a\n")]);
    add_files(&repo, 12_000, |number| {
        format!("../set/{}/{number}.csv", number % 4)
    });
    let agent = repo.session("fetch the data");

    run_unseen(&repo, &agent, "cp -rl ../set data");
    run_unseen(&repo, &agent, "touch data/0/more.csv; mkdir data/4");
    assert_eq!(field_of_each(&repo.records("directory"), "path"), ["data"]);
}
