//! Renames, deletions and modes in `undo`, `stage`, `blame` and `show`.

use super::setup::nine_lines;
use crate::support::{Repo, assert_has, assert_lacks};

fn index(repo: &Repo) -> String {
    repo.sh("for name in $(git ls-files); do echo $name: $(git show :$name); done")
}

#[test]
fn only_whoever_renamed_a_file_stages_the_rename() {
    for is_edited_first in [true, false] {
        let repo = nine_lines();
        let (editor, mover) = (repo.session("edit"), repo.session("move"));
        if is_edited_first {
            editor.replace("f", "2", "a");
            mover.shell("mv f g");
        } else {
            mover.shell("mv f g");
            editor.replace("g", "2", "a");
        }

        editor.shell("hookledger stage");
        assert_eq!(index(&repo), "f: 1 a 3 4 5 6 7 8 9\n");
        mover.shell("hookledger stage");
        assert_eq!(index(&repo), "g: 1 a 3 4 5 6 7 8 9\n");
    }
}

#[test]
fn a_deletion_or_a_rename_keeps_its_author_through_undo_and_redo() {
    for (command, staged) in [("rm f", ""), ("mv f g", "g: 1 2 3 4 5 6 7 8 9\n")] {
        let repo = nine_lines();
        let agent = repo.session("tidy");
        agent.shell(command);
        repo.cli("undo").ok();
        repo.cli("redo").ok();

        agent.shell("hookledger stage");
        assert_eq!(index(&repo), staged);
    }
}

#[test]
fn a_mode_is_staged_and_undone_beside_others_lines() {
    let repo = nine_lines();
    repo.session("make it run").shell("chmod +x f");
    repo.append("f", "mine\n");

    repo.cli("stage").ok();
    assert_has(repo.sh("git ls-files -s"), &["100755"]);
    assert_eq!(index(&repo), "f: 1 2 3 4 5 6 7 8 9\n");
    assert_has(repo.cli("undo").ok(), &["f  its mode"]);
}

#[test]
fn a_taken_name_is_named_and_the_rename_can_be_undone_once_it_is_free() {
    let repo = nine_lines();
    repo.session("move").shell("mv f g");
    repo.write("f", "mine\n");

    assert_has(
        repo.cli("undo").stdout,
        &["another file now has the name f"],
    );
    assert_lacks(repo.cli("undo --conflicts revert").ok(), &["go too"]);

    repo.sh("rm f");
    repo.cli("undo").ok();
    assert_eq!(repo.sh("git status -s"), "");
}

#[test]
fn blame_follows_a_rename_that_no_hook_has_seen() {
    for rename in [
        "mv f g",
        "git commit -qam Edit; git mv f g",
        "git commit -qam Edit; git mv f g; git commit -qm Move",
    ] {
        let repo = nine_lines();
        repo.session("spell it out").replace("f", "2", "two");
        repo.sh(rename);
        assert_has(repo.cli("blame g:2").ok(), &["spell it out"]);
    }
}

#[test]
fn show_counts_as_git_does_after_a_switch_that_no_hook_has_seen() {
    let repo = nine_lines();
    repo.sh("git switch -qc topic");
    repo.session("spell it out").replace("f", "2", "two");
    repo.sh("git commit -qam Edit; git switch -q -; echo mine >> f; git commit -qam Mine");

    assert_has(repo.cli("show HEAD").ok(), &["+1 -0"]);
}
