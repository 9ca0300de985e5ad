//! Which version holds the bytes of a file that is clean, but that git could not give back.
//!
//! A filter may encrypt a file or strip it, and git does not look at one that is marked
//! `skip-worktree`. The ledger lists only uncommitted files, so each of these has a small file here
//! instead. When such a file changes, its edit begins at this version and not at git's blob.

use std::cell::OnceCell;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Content, VersionId, Versions};
use crate::util::path::RepoPath;
use crate::util::{disk, fingerprint};

/// Changes whenever the layout of [`Entry`] does.
const DIR: &str = "clean-1";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct CleanCopy {
    pub content: Content,
    /// The file's stamp at that time, if it may be relied on.
    pub stamp: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// An absolute path, held as a `RepoPath` because that can store any bytes.
    file: RepoPath,
    copy: CleanCopy,
}

pub(super) struct CleanCopies {
    dir: PathBuf,
    is_writable: bool,
    /// Most projects have none, and then no file need be looked up.
    has_any: OnceCell<bool>,
}

impl CleanCopies {
    pub fn beside(versions: &Versions) -> Self {
        Self {
            dir: versions.dir.with_file_name(DIR),
            is_writable: versions.writable,
            has_any: OnceCell::new(),
        }
    }

    /// What `file` held when it was last seen clean. A damaged entry counts as none.
    pub fn of(&self, file: &Path) -> Option<CleanCopy> {
        if !*self.has_any.get_or_init(|| self.dir.exists()) {
            return None;
        }
        let entry: Entry = disk::load_cache(&self.path(file)).ok()??;
        Some(entry.copy)
    }

    /// False if that could not be stored.
    pub fn set(&self, file: &Path, copy: &CleanCopy) -> bool {
        let entry = Entry {
            file: RepoPath::from_bytes(file.as_os_str().as_bytes()),
            copy: *copy,
        };
        !self.is_writable || disk::save_cache(&self.path(file), &entry).is_ok()
    }

    pub fn remove(&self, file: &Path) {
        if self.is_writable {
            let _ = std::fs::remove_file(self.path(file));
        }
    }

    fn path(&self, file: &Path) -> PathBuf {
        let key = fingerprint(file.as_os_str().as_bytes());
        self.dir.join(format!("{key:016x}"))
    }
}

impl Versions {
    /// The versions of the clean files at or below the absolute `path`, each with its file.
    pub fn of_clean_files(&self, path: &Path) -> Vec<(VersionId, PathBuf)> {
        let mut versions = Vec::new();
        for stored in disk::list(&CleanCopies::beside(self).dir) {
            if let Ok(Some(Entry { file, copy })) = disk::load_cache(&stored)
                && let Some(version) = copy.content.version()
            {
                versions.push((version, file.under(Path::new("/"))));
            }
        }
        versions.retain(|(_, file)| file.starts_with(path));
        versions
    }
}
