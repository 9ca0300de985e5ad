//! Looking at one file of a worktree without a scan: its state, and its bytes.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::keep::{FoundFile, read_file};
use super::{Content, Stat, Store, Versions, Worktree};
use crate::util::path::RepoPath;
use crate::util::text;
use crate::util::time::Timestamp;

/// A file as it is now.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FileState {
    /// `None` if it is absent.
    pub content: Option<Content>,
    /// What `HEAD` holds there.
    pub base: Option<Content>,
    pub clean: bool,
    pub ignored: bool,
    /// Zero for an absent file.
    pub stamp: u64,
    pub changed: Timestamp,
}

impl FileState {
    pub(super) fn absent(base: Option<Content>) -> Self {
        Self {
            content: None,
            base,
            clean: base.is_none(),
            ignored: false,
            stamp: 0,
            changed: Timestamp(0),
        }
    }

    pub(super) fn present(
        content: Content,
        base: Option<Content>,
        ignored: bool,
        stat: &Stat,
    ) -> Self {
        let clean = content.store == Store::Git;
        Self {
            content: Some(content),
            base,
            clean,
            ignored,
            stamp: stat.stamp,
            changed: stat.changed,
        }
    }
}

/// What the caller already knows of a file, which spares reading git's ignore rules and index.
#[derive(Clone, Copy, Default)]
pub struct Hint {
    pub ignored: Option<bool>,
    pub uncommitted: Option<Content>,
}

impl Worktree {
    /// What `HEAD` holds at `path`.
    pub fn committed(&self, path: &RepoPath) -> Option<Content> {
        self.repository_of(path)
            .and_then(|repository| repository.file_in(repository.head_commit(), path))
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

    /// Looks at one file without a scan.
    pub fn inspect(&self, path: &RepoPath, hint: Hint, versions: &Versions) -> FileState {
        let repository = self.repository_of(path);
        let repository = repository.as_deref();
        let base = self.committed(path);

        let Some(stat) = self.stat(path) else {
            let is_left_out = base.is_some()
                && repository
                    .is_some_and(|repository| repository.leaves_out(&repository.inner(path)));
            let expected = if is_left_out { None } else { base };
            return FileState {
                ignored: hint.ignored.unwrap_or(false),
                ..FileState::absent(expected)
            };
        };

        // Bytes that differ from the blob may be what a filter made of it, which the index knows.
        let is_filtered_base = |content: &Content| {
            if hint
                .uncommitted
                .is_some_and(|known| known.blob == content.blob)
            {
                return false;
            }
            let (Some(repository), Some(base)) = (repository, base) else {
                return false;
            };
            let index_written = repository.index_stat().map(|index| index.modified);
            let inner = repository.inner(path);
            repository.index_vouches(&inner, &stat, &base, index_written.unwrap_or_default())
        };

        let ignored =
            base.is_none() && hint.ignored.unwrap_or_else(|| self.is_ignored(path, false));
        let file = FoundFile {
            stat,
            base,
            ignored,
        };
        let content =
            versions.keep_file(repository, &path.under(&self.root), &file, is_filtered_base);
        FileState::present(content, base, ignored, &stat)
    }

    /// The bytes of `content`, which `path` held.
    pub fn bytes(
        &self,
        path: &RepoPath,
        content: &Content,
        versions: &Versions,
    ) -> Result<Vec<u8>> {
        match content.store {
            Store::Version(id) => versions.read(id),
            Store::Git => self
                .repository_of(path)
                .context("the git repository is gone")?
                .blob(content.blob),
            Store::Nowhere => bail!("it was not kept ({})", text::size(content.size)),
        }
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
