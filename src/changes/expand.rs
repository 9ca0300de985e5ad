//! Finding on disk the files that a glob or a directory reaches, where no scan lists them.

use std::path::{Path, PathBuf};

use crate::shell::{Glob, Write};
use crate::util::path::RepoPath;
use crate::worktree::{Worktree, disposable};

const MAX_ENTRIES: usize = 20_000;

/// The files at or below `start` that `write` reaches, and whether that is all of them.
pub fn files_reached(worktree: &Worktree, start: &Path, write: &Write) -> (Vec<RepoPath>, bool) {
    let target = &write.target;
    let is_deep = target.filter.is_some()
        || matches!(&target.glob, Some(Glob::Shell(glob) | Glob::Git(glob)) if glob.contains('/'));
    let may_hold = |dir: &PathBuf| {
        (is_deep || (write.how.is_recursive() && target.covers(&dir.to_string_lossy(), true)))
            && !dir.ends_with(".git")
            && !disposable::is_cache_dir(dir)
    };
    let (mut files, mut pending, mut room) = (Vec::new(), vec![start.to_owned()], MAX_ENTRIES);
    while let Some(dir) = pending.pop() {
        for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
            let Some(left) = room.checked_sub(1) else {
                return (files, false);
            };
            let path = entry.path();
            room = left;
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.extend(Some(path).filter(may_hold));
            } else if write.reaches(&path.to_string_lossy()) {
                files.extend(worktree.relative(&path));
            }
        }
    }
    (files, true)
}
