//! Dropping from a backup what is no longer wanted in it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::held::{BackedUp, Backup, Held, from_stored};
use super::store::Backups;
use crate::ledger::{CallId, SessionId};
use crate::util::disk;
use crate::worktree::versions::Worth;

/// What a call's backup holds once the call has ended. The default is for a call without one.
#[derive(Default)]
pub struct Settled {
    /// The paths that the call had to be confirmed for.
    pub asked_about: Vec<PathBuf>,
    /// The files that it changed or removed, sorted.
    files: Vec<PathBuf>,
    pub bytes: u64,
    pub is_discarded_work: bool,
}

impl Settled {
    pub fn files_under(&self, path: &Path) -> impl Iterator<Item = &PathBuf> {
        let first = self.files.partition_point(|file| file < path);
        self.files[first..]
            .iter()
            .take_while(move |file| file.starts_with(path))
    }

    pub fn holds_file(&self, path: &Path) -> bool {
        self.files_under(path)
            .next()
            .is_some_and(|file| file == path)
    }
}

impl Backups {
    pub fn settle_call(&self, session: &SessionId, call: &CallId) -> Result<Settled> {
        match self.open_for(session, call) {
            Some(backup) => self.settle(backup),
            None => Ok(Settled::default()),
        }
    }

    /// Closes the backup of a call that has ended, and keeps in it what the call changed.
    ///
    /// All else is dropped. A link that stayed would share the file's later changes, and a copy of
    /// an outside file would be there for an agent to read.
    pub fn settle(&self, mut backup: Backup) -> Result<Settled> {
        let name = backup.dir.file_name().unwrap_or_default().display();
        let settled = self.dir.join(format!("{:017}-{name}", backup.summary.at.0));
        // Of two hooks that get the same event, the one that renames the directory does the work.
        if disk::if_present(fs::rename(&backup.dir, &settled))?.is_none() {
            return Ok(Settled::default());
        }
        backup.dir = settled;

        let changed = backup.drop_files(|backup, file| {
            // A write in place has changed the link too, which then keeps nothing.
            let is_spoiled = backup.is_still_linked(file) && backup.bytes_of(file).is_err();
            is_spoiled || backup.is_unchanged(file)
        })?;

        let files = changed.iter().filter(|file| !file.is_dir());
        let mut files: Vec<PathBuf> = files.map(BackedUp::path).collect();
        files.sort();
        Ok(Settled {
            asked_about: backup.summary.asked_about.iter().map(from_stored).collect(),
            files,
            bytes: changed.iter().map(|file| file.size).sum(),
            is_discarded_work: backup.summary.worth == Worth::Discarded,
        })
    }
}

impl Backup {
    /// Returns the files that remain. A backup that has none left is removed.
    pub fn drop_files(
        &mut self,
        should_drop: impl Fn(&Self, &BackedUp) -> bool,
    ) -> Result<Vec<BackedUp>> {
        let (dropped, remaining): (Vec<BackedUp>, Vec<BackedUp>) = self
            .files()?
            .into_iter()
            .partition(|file| should_drop(self, file));
        if remaining.is_empty() {
            self.remove()?;
            return Ok(remaining);
        }
        if dropped.is_empty() {
            return Ok(remaining);
        }

        self.save(&remaining)?;
        for file in dropped {
            if let Held::Copy(number) | Held::Link(number) = file.held {
                disk::if_present(fs::remove_file(self.place_of(number)))?;
            }
        }
        Ok(remaining)
    }
}
