//! Finding the one ledger of a project whose git directory is not the `.git` of its root.
//!
//! After `git init --separate-git-dir`, git cannot tell a linked worktree where the main one is. So
//! the main one leaves word in the home. Version 0.1.0 gave the linked worktrees of any such layout
//! a ledger named after the git directory, and a ledger that exists always stays in use.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::ledger::Home;
use crate::util::{disk, fingerprint};
use crate::worktree::Worktree;

const MAIN_ROOTS_DIR: &str = "main-worktrees-1";

/// The path by which the project of `worktree` and its ledger are known.
pub(crate) fn shared_root(home: &Home, worktree: &Worktree) -> PathBuf {
    let Some(git_dir) = worktree.separate_git_dir() else {
        return worktree.project_root.clone();
    };
    let has_ledger = |root: &Path| home.ledger(root).exists();

    if worktree.is_linked() {
        if has_ledger(git_dir) {
            return git_dir.to_owned();
        }
        return main_root(home, git_dir).unwrap_or_else(|| worktree.project_root.clone());
    }

    if !has_ledger(&worktree.root) && has_ledger(git_dir) {
        return git_dir.to_owned();
    }
    if home.is_writable() && main_root(home, git_dir).as_ref() != Some(&worktree.root) {
        // If this fails, linked worktrees get a ledger of their own.
        let _ = disk::save_cache(&main_root_file(home, git_dir), &worktree.root);
    }
    worktree.root.clone()
}

fn main_root(home: &Home, git_dir: &Path) -> Option<PathBuf> {
    disk::load_cache(&main_root_file(home, git_dir)).ok()?
}

fn main_root_file(home: &Home, git_dir: &Path) -> PathBuf {
    let key = fingerprint(git_dir.as_os_str().as_bytes());
    home.dir().join(format!("{MAIN_ROOTS_DIR}/{key:016x}"))
}
