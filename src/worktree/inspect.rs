//! Looking at one file of a worktree without a scan: its state, and its bytes.

use std::io::ErrorKind;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use super::clean_copies::CleanCopies;
use super::examine::Examiner;
use super::file_state::FoundFile;
use super::keep::{blob_id, read_file};
use super::{Content, FileState, Repository, Stat, Store, Versions, Worktree};
use crate::util::path::RepoPath;
use crate::util::text;
use crate::util::time::Timestamp;

/// What the caller already knows of a file, which spares reading git's ignore rules and index.
#[derive(Clone, Copy, Default)]
pub struct Hint {
    pub ignored: Option<bool>,
    pub uncommitted: Option<Content>,
}

impl Worktree {
    /// What `HEAD` holds at `path`.
    pub fn committed(&self, path: &RepoPath) -> Option<Content> {
        let repository = self.repository_of(path)?;
        let committed = repository.file_in(repository.head_commit(), path)?;
        if repository.is_bare() {
            None
        } else {
            Some(committed)
        }
    }

    /// The file at `path`, unless a symlink on the way leads elsewhere.
    pub fn stat(&self, path: &RepoPath) -> Option<Stat> {
        let on_disk = path.under(&self.root);
        let stat = Stat::of(&on_disk).filter(Stat::is_file)?;

        // The root is resolved already, so only the directories below it are looked at.
        let mut dirs = on_disk
            .ancestors()
            .skip(1)
            .take_while(|dir| *dir != self.root);
        if dirs.any(|dir| dir.is_symlink()) {
            return None;
        }
        Some(stat)
    }

    /// Whether a directory above `path` cannot be entered, so that nothing is known of the file.
    pub fn is_out_of_sight(&self, path: &RepoPath) -> bool {
        match path.under(&self.root).symlink_metadata() {
            Ok(_) => false,
            Err(error) => error.kind() == ErrorKind::PermissionDenied,
        }
    }

    /// Looks at one file without a scan.
    pub fn inspect(&self, path: &RepoPath, hint: Hint, versions: &Versions) -> FileState {
        let repository = self.repository_of(path);
        let examiner = Examiner {
            repository: repository.as_deref(),
            versions,
            copies: &CleanCopies::beside(versions),
        };
        let inner = match &repository {
            Some(repository) => repository.inner(path),
            None => path.clone(),
        };
        let on_disk = path.under(&self.root);
        let base = self.committed(path);

        let Some(stat) = self.stat(path) else {
            return FileState {
                ignored: hint.ignored.unwrap_or(false),
                ..examiner.absent(&inner, &on_disk, base)
            };
        };

        let ignored =
            base.is_none() && hint.ignored.unwrap_or_else(|| self.is_ignored(path, false));
        let file = FoundFile {
            last_copy: examiner.copies.of(&on_disk),
            inner,
            on_disk,
            stat,
            stamp: stat.settled_stamp(Timestamp::now()),
            base,
            ignored,
            known: hint.uncommitted,
        };
        let mut state = examiner.by_reading(&file);

        // Version 0.1.0 recorded the files of a git directory with another name as uncommitted.
        state.clean |= self.is_gits_own(path);
        state
    }

    /// The bytes of `content`, which `path` held. Where only a filter could make them, these are
    /// the bytes of git's blob.
    pub fn bytes(
        &self,
        path: &RepoPath,
        content: &Content,
        versions: &Versions,
    ) -> Result<Vec<u8>> {
        match content.store {
            Store::Version(id) => versions.read(id),
            Store::Git => match self.clean_copy(path, content, versions) {
                Some(bytes) => Ok(bytes),
                None => self.holder_of(path)?.converted_blob(path, content),
            },
            Store::Nowhere => bail!("it was not kept ({})", text::size(content.size)),
        }
    }

    /// The bytes to write in order to put `content` back. This is never for a hook.
    pub fn checked_out(
        &self,
        path: &RepoPath,
        content: &Content,
        versions: &Versions,
    ) -> Result<Vec<u8>> {
        if content.store != Store::Git {
            return self.bytes(path, content, versions);
        }
        match self.clean_copy(path, content, versions) {
            Some(bytes) => Ok(bytes),
            None => self.holder_of(path)?.checked_out(path, content),
        }
    }

    /// The id that git gives `bytes`, in full. An absent file has zeros.
    pub fn blob_id_in_patch(&self, bytes: Option<&[u8]>) -> String {
        let id = blob_id(self.repository().map(Rc::as_ref), bytes.unwrap_or_default());
        match bytes {
            Some(_) => id.to_string(),
            None => id.0.kind().null().to_string(),
        }
    }

    fn holder_of(&self, path: &RepoPath) -> Result<Rc<Repository>> {
        self.repository_of(path)
            .context("the git repository is gone")
    }

    /// What a filter made of the committed `content`, if that has been kept.
    fn clean_copy(
        &self,
        path: &RepoPath,
        content: &Content,
        versions: &Versions,
    ) -> Option<Vec<u8>> {
        let copy = CleanCopies::beside(versions).of(&path.under(&self.root))?;
        if copy.content.blob != content.blob || !self.repository_of(path)?.is_filtered(path) {
            return None;
        }
        versions.read(copy.content.version()?).ok()
    }

    /// The start of the regular file at `path`.
    pub fn first_bytes(&self, path: &RepoPath, limit: u64) -> Option<Vec<u8>> {
        let stat = self.stat(path).filter(Stat::is_regular_file)?;
        let start = Stat {
            size: stat.size.min(limit),
            ..stat
        };
        read_file(&path.under(&self.root), &start, limit).ok()
    }

    /// What is at `path` now, if it is no larger than `limit`.
    pub fn current_bytes(&self, path: &RepoPath, limit: u64) -> Option<Vec<u8>> {
        read_file(&path.under(&self.root), &self.stat(path)?, limit).ok()
    }
}
