//! Finds a worktree's decision records, and parses only those that changed since the last time.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;

use super::decision::{DecisionRecord, number_in};
use crate::ledger::STATE_DIR;
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::text::without_bom;
use crate::util::{disk, fingerprint};
use crate::worktree::{Stat, Worktree};

/// Where teams keep their records. The first is the default for an export.
pub(super) const USUAL_DIRS: [&str; 7] = [
    "docs/adr",
    "docs/adrs",
    "docs/decisions",
    "docs/architecture/decisions",
    "doc/adr",
    "doc/decisions",
    "adr",
];
/// A file that names another directory, as with adr-tools.
const DIR_FILE: &str = ".adr-dir";
const MAX_DIR_FILE_BYTES: u64 = 1_000;
const MAX_RECORDS: usize = 2_000;
const MAX_RECORD_BYTES: u64 = 256 << 10;

/// The records that are neither withdrawn nor superseded.
pub(super) fn in_force(project: &Project) -> Vec<DecisionRecord> {
    let mut records = read(project, &existing_dirs(&project.worktree));

    let mut superseded: Vec<u32> = Vec::new();
    for record in &records {
        superseded.extend(&record.supersedes);
    }

    records.retain(|record| {
        let is_superseded = record.number().is_some_and(|own| superseded.contains(&own));
        !record.is_withdrawn && !is_superseded
    });
    records
}

/// The directories of records that `worktree` has, with the one that it names first.
pub(super) fn existing_dirs(worktree: &Worktree) -> Vec<RepoPath> {
    let mut dirs = Vec::from(USUAL_DIRS.map(RepoPath::from));
    if let Some(bytes) = worktree.current_bytes(&DIR_FILE.into(), MAX_DIR_FILE_BYTES) {
        let text = String::from_utf8_lossy(&bytes);
        let named = RepoPath::from(without_bom(&text).trim().trim_matches('/'));
        if !dirs.contains(&named) {
            dirs.insert(0, named);
        }
    }

    // A directory that is reached through a link or `..` may lie outside the project.
    dirs.retain(|dir| {
        let path = dir.under(&worktree.root);
        path.is_dir() && path.canonicalize().is_ok_and(|real| real == path)
    });
    dirs
}

/// Every record in `dirs`. One that is too large or cannot be read is left out.
pub(super) fn read(project: &Project, dirs: &[RepoPath]) -> Vec<DecisionRecord> {
    if dirs.is_empty() {
        return Vec::new();
    }

    let worktree = &project.worktree;
    let cache_name = format!("{STATE_DIR}/decisions-{:016x}", fingerprint(&worktree.id));
    let cache_path = project.ledger.dir().join(cache_name);
    // If the cache cannot be loaded or saved, the records are only parsed again.
    let cached: Option<Vec<DecisionRecord>> = disk::load_cache(&cache_path).unwrap_or_default();
    let mut by_stamp: HashMap<u64, DecisionRecord> = cached
        .unwrap_or_default()
        .into_iter()
        .map(|record| (record.stamp, record))
        .collect();

    let mut records = Vec::new();
    let mut parsed_any = false;
    for path in dirs.iter().flat_map(|dir| record_paths(worktree, dir)) {
        let Some(stat) = Stat::of(&path.under(&worktree.root)) else {
            continue;
        };
        let stamp = fingerprint(&(&path, stat.stamp));

        if let Some(record) = by_stamp.remove(&stamp) {
            records.push(record);
        } else if let Some(bytes) = worktree.current_bytes(&path, MAX_RECORD_BYTES) {
            let markdown = String::from_utf8_lossy(&bytes);
            records.push(DecisionRecord::parse(path, stamp, &markdown));
            parsed_any = true;
        }
    }

    if parsed_any && project.ledger.is_writable() {
        let _ = disk::save_cache(&cache_path, &records);
    }
    records
}

fn record_paths(worktree: &Worktree, dir: &RepoPath) -> Vec<RepoPath> {
    disk::list(&dir.under(&worktree.root))
        .into_iter()
        .filter_map(|path| Some(dir.child(path.file_name()?.as_bytes())))
        .filter(is_record)
        .take(MAX_RECORDS)
        .collect()
}

fn is_record(path: &RepoPath) -> bool {
    let name = path.name();
    path.extension() == "md" && number_in(name).is_some() && !name.contains("template")
}
