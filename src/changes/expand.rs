//! Finding on disk the files that a glob or a directory reaches, where no scan lists them.

use std::path::Path;

use crate::shell::{Glob, Write};
use crate::util::path::RepoPath;
use crate::worktree::{Worktree, disposable};

const MAX_ENTRIES: usize = 20_000;

pub(super) struct Reached {
    pub files: Vec<RepoPath>,
    /// False if the walk stopped at its limit.
    pub is_complete: bool,
}

/// The files at or below `start` that `write` reaches.
pub(super) fn files_reached(worktree: &Worktree, start: &Path, write: &Write) -> Reached {
    let mut files = Vec::new();
    let mut dirs = vec![start.to_owned()];
    let mut entries_seen = 0;
    while let Some(dir) = dirs.pop() {
        // The call runs as the same user, so it cannot list what we cannot.
        let Ok(entries) = dir.read_dir() else {
            continue;
        };
        for entry in entries.flatten() {
            entries_seen += 1;
            if entries_seen > MAX_ENTRIES {
                return Reached {
                    files,
                    is_complete: false,
                };
            }
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if may_reach_into(write, &path) {
                    dirs.push(path);
                }
            } else if write.reaches(&path.to_string_lossy())
                && let Some(file) = worktree.relative(&path)
            {
                files.push(file);
            }
        }
    }
    Reached {
        files,
        is_complete: true,
    }
}

fn may_reach_into(write: &Write, dir: &Path) -> bool {
    let target = &write.target;
    let matches_at_depth = match &target.glob {
        _ if target.filter.is_some() => true,
        Some(Glob::Shell(pattern) | Glob::Git(pattern)) => pattern.contains('/'),
        None => false,
    };
    let takes_it_whole = || write.how.is_recursive() && target.covers(&dir.to_string_lossy(), true);
    (matches_at_depth || takes_it_whole())
        && !dir.ends_with(".git")
        && !disposable::is_cache_dir(dir)
}
