//! Finding on disk the files that a glob or a directory reaches, where no scan lists them.

use std::path::Path;

use crate::shell::{Glob, Write};
use crate::util::path::RepoPath;
use crate::worktree::{Worktree, disposable};

const MAX_ENTRIES: usize = 20_000;

/// The files at or below `start` that `write` reaches, up to a limit.
pub(super) fn files_reached(worktree: &Worktree, start: &Path, write: &Write) -> Vec<RepoPath> {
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
                return files;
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
    files
}

fn may_reach_into(write: &Write, dir: &Path) -> bool {
    (selects_below(write, dir) || takes_whole(write, dir))
        && !dir.ends_with(".git")
        && !disposable::is_cache_dir(dir)
}

/// Whether `write` may pick particular files out of `dir`, which is at or below its root.
pub(super) fn selects_below(write: &Write, dir: &Path) -> bool {
    let target = &write.target;
    let depth = dir.components().count() - write.path().components().count();
    match (&target.glob, &target.filter) {
        (None, Some(filter)) => filter.max_depth.is_none_or(|limit| depth < limit),
        (Some(Glob::Shell(pattern)), None) if !pattern.contains("**") => {
            depth <= pattern.matches('/').count()
        }
        _ => !target.is_literal(),
    }
}

pub(super) fn takes_whole(write: &Write, dir: &Path) -> bool {
    write.how.is_recursive() && write.target.covers(&dir.to_string_lossy(), true)
}
