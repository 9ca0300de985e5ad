//! Where a repository's attributes are read from.

use std::path::PathBuf;

use super::attributes::{ATTRIBUTES_FILE, Attributes};
use super::git_config::read_small_file;
use super::{Repository, git_env};
use crate::util::path::RepoPath;

/// What stands in for a `.gitattributes` that is committed but not on disk.
#[derive(Clone, Copy)]
pub(super) enum Fallback {
    /// As in git.
    Index,
    /// For putting back a file that was deleted along with its attributes.
    Head,
}

impl Repository {
    /// The weakest first.
    pub(super) fn global_attributes_files(&self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        if let Some(file) = git_env::system_attributes_file() {
            files.push(file);
        }
        if let Some(file) = &self.config().attributes_file {
            files.push(file.clone());
        }
        files
    }

    pub(super) fn info_attributes_file(&self) -> PathBuf {
        self.dirs.common.join("info/attributes")
    }

    pub(super) fn read_attributes(&self, fallback: Fallback) -> Attributes {
        Attributes::new(
            &self.global_attributes_files(),
            &self.info_attributes_file(),
            self.config().case(),
            &|dir| self.read_attributes_in(dir, fallback),
        )
    }

    pub(super) fn read_attributes_in(&self, dir: &RepoPath, fallback: Fallback) -> Option<Vec<u8>> {
        let inner = dir.child(ATTRIBUTES_FILE.as_bytes());
        let on_disk = inner.under(&self.root);
        // Git does not follow a symlink here either.
        if on_disk.symlink_metadata().is_ok_and(|file| file.is_file()) {
            return read_small_file(&on_disk);
        }

        let committed = self.file_in(self.head_commit(), &self.prefix.join(&inner))?;
        let blob = match fallback {
            Fallback::Index => self.indexed_blob(&inner)?,
            Fallback::Head => committed.blob,
        };
        self.blob(blob).ok()
    }
}
