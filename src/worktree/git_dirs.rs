//! Where a repository keeps its own files, as `.git` and the files in it say.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git_env;
use crate::util::disk;
use crate::util::path::resolve;

const MAX_POINTER_BYTES: u64 = 8_192;

#[derive(Clone, Debug)]
pub(super) struct GitDirs {
    /// This worktree's alone, with its `HEAD` and its index.
    pub own: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common: PathBuf,
}

impl GitDirs {
    /// The directories of the repository whose root is exactly `root`. Like git, this passes over
    /// a `.git` that cannot be read or has no `HEAD`.
    pub fn at(root: &Path) -> Option<Self> {
        let own = match git_env::git_dir_of(root) {
            Some(dir) => dir,
            None => follow_dot_git(root)?,
        };
        if own.join("HEAD").symlink_metadata().is_err() {
            return None;
        }

        let common = match read_pointer(&own.join("commondir")) {
            Some(dir) => resolve(&own.join(dir)),
            None => own.clone(),
        };
        Some(Self { own, common })
    }

    /// Whether `root` has a repository that git would accept. Git takes a directory with a broken
    /// one for a plain directory, and so its files must be kept with the outer repository's.
    pub fn are_whole_at(root: &Path) -> bool {
        Self::at(root).is_some_and(|dirs| {
            dirs.own.join("HEAD").is_file() && gix_discover::is_git(&dirs.own).is_ok()
        })
    }

    /// Whether these belong to a worktree that `git worktree add` made.
    pub fn is_linked(&self) -> bool {
        self.own != self.common
    }

    pub fn is_submodule(&self) -> bool {
        let is_under_modules = self.own.iter().any(|part| part == "modules");
        is_under_modules && !self.is_linked() && !self.own.ends_with(".git")
    }

    /// The root of the main worktree, or the directory that holds a `.bare` and its worktrees.
    /// Where git does not record that, it is the repository's own directory.
    pub fn main_root(&self) -> &Path {
        match self.common.parent() {
            Some(parent) if self.common.ends_with(".git") => parent,
            Some(parent) if follow_dot_git(parent).as_ref() == Some(&self.common) => parent,
            _ => &self.common,
        }
    }

    /// The roots of the repository's linked worktrees.
    pub fn linked_roots(&self) -> Vec<PathBuf> {
        let entries = disk::list(&self.common.join("worktrees"));
        entries.iter().filter_map(|dir| linked_root(dir)).collect()
    }
}

fn linked_root(git_dir: &Path) -> Option<PathBuf> {
    let dot_git = git_dir.join(read_pointer(&git_dir.join("gitdir"))?);
    Some(resolve(dot_git.parent()?))
}

/// The directory that `.git` in `root` is, or names.
fn follow_dot_git(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    let named = gix_discover::parse::gitdir(&read_start(&dot_git)?).ok()?;
    Some(resolve(&root.join(named)))
}

/// The path that a one-line file of git's gives.
fn read_pointer(path: &Path) -> Option<PathBuf> {
    Some(OsStr::from_bytes(read_start(path)?.trim_ascii_end()).into())
}

/// Gitoxide's own readers would wait for ever on a named pipe.
fn read_start(path: &Path) -> Option<Vec<u8>> {
    let (file, _) = disk::open_regular(path).ok()?;
    let mut bytes = Vec::new();
    file.take(MAX_POINTER_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
