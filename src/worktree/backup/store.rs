//! A project's backups, open and settled.

use std::path::{Path, PathBuf};

use super::held::{Backup, OPEN_DIR};
use crate::ledger::{CallId, SessionId};
use crate::util::{disk, fingerprint};

pub struct Backups {
    pub(super) dir: PathBuf,
}

impl Backups {
    pub fn in_project(project_dir: &Path) -> Self {
        Self {
            dir: project_dir.join("backups"),
        }
    }

    /// The backup of a call that is not known to have ended.
    pub fn open_for(&self, session: &SessionId, call: &CallId) -> Option<Backup> {
        let dir = self.open_dir_for(session, call);
        // Nearly every call has none, and this spares wording an error.
        if !dir.exists() {
            return None;
        }
        Backup::at(dir).ok()
    }

    pub fn all_open(&self) -> Vec<Backup> {
        whole_backups_in(&self.open_dir())
    }

    /// The settled ones come first, the oldest first.
    pub fn all(&self) -> Vec<Backup> {
        let mut backups = whole_backups_in(&self.dir);
        backups.extend(self.all_open());
        backups
    }

    /// The directories of backups that a killed process left half made or half removed.
    pub fn leftovers(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::new();
        for parent in [&self.dir, &self.open_dir()] {
            for entry in parent.read_dir().into_iter().flatten().flatten() {
                if entry.file_name() != OPEN_DIR && !Backup::is_whole(&entry.path()) {
                    dirs.push(entry.path());
                }
            }
        }
        dirs
    }

    pub(super) fn open_dir(&self) -> PathBuf {
        self.dir.join(OPEN_DIR)
    }

    pub(super) fn open_dir_for(&self, session: &SessionId, call: &CallId) -> PathBuf {
        let key = fingerprint(&(session, call));
        self.open_dir().join(format!("{key:016x}"))
    }
}

fn whole_backups_in(dir: &Path) -> Vec<Backup> {
    let dirs = disk::list(dir).into_iter();
    dirs.filter_map(|dir| Backup::at(dir).ok()).collect()
}
