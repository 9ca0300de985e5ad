//! Dropping from a backup what is no longer wanted in it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::held::{BackedUp, Backup, Held, from_stored};
use super::store::Backups;
use crate::ledger::{CallId, SessionId};
use crate::util::disk;
use crate::worktree::stat::Stat;

/// What a call's backup holds once the call has ended. The default is for a call without one.
#[derive(Default)]
pub struct Settled {
    /// The paths that the call had to be confirmed for.
    pub asked_about: Vec<PathBuf>,
    /// The files that it changed or removed, sorted.
    files: Vec<PathBuf>,
    /// Some of those that it changed and that could not be kept.
    pub unkept: Vec<PathBuf>,
    pub bytes: u64,
}

impl Settled {
    fn of(backup: &Backup, changed: &[BackedUp]) -> Self {
        let kept = changed.iter().filter(|file| file.is_kept_file());
        let mut files: Vec<PathBuf> = kept.clone().map(BackedUp::path).collect();
        files.sort();

        let unkept = changed.iter().filter(|file| file.held == Held::Nowhere);
        Self {
            asked_about: backup.summary.asked_about.iter().map(from_stored).collect(),
            files,
            unkept: unkept.map(BackedUp::path).collect(),
            bytes: kept.map(|file| file.size).sum(),
        }
    }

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

    /// For a call that goes on in the background, and so may yet destroy what it has left alone.
    /// Returns what it has changed so far.
    pub fn leave_open(&self, session: &SessionId, call: &CallId) -> Result<Settled> {
        let Some(mut backup) = self.open_for(session, call) else {
            return Ok(Settled::default());
        };
        backup.summary.outlives_call = true;
        backup.save_summary()?;
        Ok(Settled::of(&backup, &backup.changed_files()?))
    }

    /// Closes the backup of a call that has ended, and keeps in it what the call changed.
    ///
    /// All else is dropped. A link that stayed would share the file's later changes, and a copy of
    /// an outside file would be there for an agent to read.
    pub fn settle(&self, mut backup: Backup) -> Result<Settled> {
        let key = backup.dir.file_name().unwrap_or_default().display();
        let name = format!("{:017}-{key}", backup.summary.at.0);

        // Of two hooks that get the same event, the one that renames the directory does the work.
        // It is still among the open ones meanwhile, so that expiry finishes after a killed hook.
        let claimed = self.open_dir().join(&name);
        if disk::if_present(fs::rename(&backup.dir, &claimed))?.is_none() {
            return Ok(Settled::default());
        }
        backup.dir = claimed;

        let changed = backup.drop_useless()?;
        if !changed.is_empty() {
            fs::rename(&backup.dir, self.dir.join(name))?;
        }
        Ok(Settled::of(&backup, &changed))
    }
}

impl Backup {
    /// Those that are not as they were when the backup was made.
    pub fn changed_files(&self) -> Result<Vec<BackedUp>> {
        let mut files = self.files()?;
        files.retain(|file| !self.is_unchanged(file));
        Ok(files)
    }

    /// Returns the files that remain.
    fn drop_useless(&mut self) -> Result<Vec<BackedUp>> {
        let mut remaining = Vec::new();
        let mut dropped = Vec::new();
        for mut file in self.files()? {
            // A write in place has changed the link too, which then keeps nothing.
            let is_spoiled = self.is_still_linked(&file) && self.bytes_of(&file).is_err();
            let has_grown = || Stat::of(&file.path()).is_some_and(|now| now.size > file.size);

            if is_spoiled && !has_grown() {
                dropped.push(std::mem::replace(&mut file.held, Held::Nowhere));
                remaining.push(file);
            } else if is_spoiled || self.is_unchanged(&file) || self.was_moved(&file) {
                dropped.push(file.held);
            } else {
                remaining.push(file);
            }
        }
        self.keep_only(&remaining, dropped)?;
        Ok(remaining)
    }

    fn was_moved(&self, file: &BackedUp) -> bool {
        self.has_all_its_names(file) && !self.is_still_linked(file)
    }

    /// Returns the files that remain. A backup that has none left is removed.
    pub fn drop_files(
        &mut self,
        should_drop: impl Fn(&Self, &BackedUp) -> bool,
    ) -> Result<Vec<BackedUp>> {
        let (dropped, remaining): (Vec<BackedUp>, Vec<BackedUp>) = self
            .files()?
            .into_iter()
            .partition(|file| should_drop(self, file));
        self.keep_only(
            &remaining,
            dropped.into_iter().map(|file| file.held).collect(),
        )?;
        Ok(remaining)
    }

    fn keep_only(&mut self, remaining: &[BackedUp], dropped: Vec<Held>) -> io::Result<()> {
        if remaining.is_empty() {
            return self.remove();
        }
        if dropped.is_empty() {
            return Ok(());
        }

        self.save(remaining)?;
        for held in dropped {
            if let Held::Copy(number) | Held::Link(number) = held {
                disk::if_present(fs::remove_file(self.place_of(number)))?;
            }
        }
        Ok(())
    }
}
