//! How an agent's `undo` or `redo` tells the hook after its call what it did.
//!
//! In a sandbox the command cannot write to the ledger. So it leaves a file in the worktree, which
//! that hook records and removes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::replace_files::hide_from_git_and_scans;
use crate::ledger::CallId;
use crate::ledger::schema::Undo;
use crate::util::disk;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::Stat;

const DIR_NAME: &str = ".hookledger-undone";
/// After this long no hook will come for it, as when the host was killed.
const MAX_AGE: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    pub call: CallId,
    pub undo: Undo,
    pub replaced: Vec<RepoPath>,
}

impl Receipt {
    pub fn leave(&self, root: &Path) -> Result<()> {
        let dir = root.join(DIR_NAME);
        ensure!(!dir.is_symlink(), "{DIR_NAME} is a symlink; remove it");
        fs::create_dir_all(&dir)?;
        hide_from_git_and_scans(&dir)?;
        disk::save_json(&dir.join(format!("{}.json", Timestamp::now().0)), self)
    }
}

/// Those of one call, the oldest first.
#[derive(Default)]
pub struct Receipts(Vec<(PathBuf, Receipt)>);

impl Receipts {
    pub fn of_call(root: &Path, call: &CallId) -> Self {
        let read = |file: PathBuf| {
            let bytes = disk::read_bounded(&file).ok()??;
            let receipt: Receipt = serde_json::from_slice(&bytes).ok()?;
            (receipt.call == *call).then_some((file, receipt))
        };
        Self(receipt_files(root).into_iter().filter_map(read).collect())
    }

    pub(super) fn undos(&self) -> impl Iterator<Item = &Undo> {
        self.0.iter().map(|(_, receipt)| &receipt.undo)
    }

    pub fn replaced_files(&self) -> impl Iterator<Item = &RepoPath> {
        self.0.iter().flat_map(|(_, receipt)| &receipt.replaced)
    }

    /// One that stays behind does no harm, so a failure is not reported.
    pub fn remove(self, root: &Path) {
        if self.0.is_empty() {
            return;
        }
        for (file, _) in self.0 {
            let _ = fs::remove_file(file);
        }

        let is_awaited = |file: &PathBuf| {
            Stat::of(file).is_some_and(|stat| Timestamp::now().since(stat.modified) < MAX_AGE)
        };
        if !receipt_files(root).iter().any(is_awaited) {
            let _ = fs::remove_dir_all(root.join(DIR_NAME));
        }
    }
}

/// The oldest first. A repository could hold a symlink of this name, which is not followed.
fn receipt_files(root: &Path) -> Vec<PathBuf> {
    let dir = root.join(DIR_NAME);
    if !Stat::of(&dir).is_some_and(|stat| stat.is_dir()) {
        return Vec::new();
    }
    let mut files = disk::list(&dir);
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    files
}
