//! The files that a call showed to the agent.

use std::path::{Path, PathBuf};

use super::intent::Intent;
use super::reach::Locator;
use crate::ledger::schema::{FileRead, WorktreeId};
use crate::shell::Read;
use crate::util::path::RepoPath;
use crate::worktree::Stat;

const MAX_FILES: usize = 64;
/// A file that would need longer lines than this to end by the last line shown is not opened.
const LONG_LINE_BYTES: u64 = 256;
const MAX_COUNTED_BYTES: u64 = 1 << 20;

pub struct ShownFile {
    /// The root of the worktree that it is in.
    pub root: PathBuf,
    pub path: RepoPath,
    pub record: FileRead,
}

pub fn files_shown(intent: &Intent, locator: &Locator<'_>) -> Vec<ShownFile> {
    let named = intent
        .effects
        .reads
        .iter()
        .filter(|read| read.target.is_literal());
    named
        .take(MAX_FILES)
        .filter_map(|read| find(read, locator))
        .collect()
}

/// `None` unless it is a file in a worktree.
fn find(read: &Read, locator: &Locator<'_>) -> Option<ShownFile> {
    let on_disk = read.path().canonicalize().ok()?;
    let stat = Stat::of(&on_disk).filter(Stat::is_file)?;
    let root = locator.root_of(&on_disk)?;
    let path = RepoPath::within(&root, &on_disk)?;
    let record = FileRead {
        file: WorktreeId::of(&root).file_key(&path),
        changed: stat.changed,
        partial: read
            .last_line
            .is_some_and(|last_line| has_more_lines(&on_disk, stat.size, last_line)),
    };
    Some(ShownFile { root, path, record })
}

/// In doubt this is true, so that the file does not count as read.
fn has_more_lines(file: &Path, size: u64, last_line: usize) -> bool {
    if size <= last_line as u64 {
        return false;
    }
    if size > MAX_COUNTED_BYTES.min((last_line as u64).saturating_mul(LONG_LINE_BYTES)) {
        return true;
    }
    match std::fs::read(file) {
        Ok(bytes) => memchr::memchr_iter(b'\n', &bytes).count() > last_line,
        Err(_) => true,
    }
}
