//! The bytes behind a content, wherever they are: in git, in a version or on disk.

use anyhow::Result;

use super::Project;
use crate::ledger::schema::{Content, Store};
use crate::util::path::RepoPath;
use crate::util::text::size;
use crate::worktree::diff::{self, MAX_DIFF_BYTES};

impl Project {
    /// Whether git or a version has this content.
    pub(crate) fn can_read(&self, content: &Content) -> bool {
        content.store == Store::Git || content.version().is_some_and(|id| self.versions.has(id))
    }

    /// The bytes to write in order to put `content` back.
    pub(crate) fn checked_out(&self, path: &RepoPath, content: &Content) -> Result<Vec<u8>> {
        let read = |content: &Content| self.worktree.checked_out(path, content, &self.versions);
        read(content).or_else(|error| {
            // A version that has expired may have been committed.
            let committed = read(&Content::in_git(content.blob, content.mode));
            committed
                .ok()
                .filter(|bytes| content.is_version_of(bytes))
                .ok_or(error)
        })
    }

    /// The bytes of a content, for comparing lines; an absent file is empty. `None` if it is too
    /// large to compare or can no longer be read, and is then described by its size alone.
    pub(crate) fn small_bytes(&self, path: &RepoPath, content: Option<Content>) -> Option<Vec<u8>> {
        let Some(content) = content else {
            return Some(Vec::new());
        };
        if content.size > MAX_DIFF_BYTES {
            return None;
        }
        if let Ok(bytes) = self.worktree.bytes(path, &content, &self.versions) {
            return Some(bytes);
        }
        // A reader that may not write has stored no version of what is on disk now.
        let on_disk = self.worktree.current_bytes(path, MAX_DIFF_BYTES);
        if on_disk
            .as_ref()
            .is_some_and(|bytes| content.is_version_of(bytes))
        {
            return on_disk;
        }

        // A version that has expired may have been committed. What was never kept stays unread.
        content.version()?;
        let committed = Content::in_git(content.blob, content.mode);
        self.worktree.bytes(path, &committed, &self.versions).ok()
    }

    /// As [`Self::small_bytes`], and `None` too for what is not text.
    pub(crate) fn text(&self, path: &RepoPath, content: Option<Content>) -> Option<Vec<u8>> {
        if content.is_some_and(|content| content.is_symlink()) {
            return None;
        }
        self.small_bytes(path, content)
            .filter(|bytes| diff::is_text(bytes))
    }

    /// "+41 -3", or a size where lines cannot be counted.
    pub(crate) fn size_of_change(
        &self,
        path: &RepoPath,
        before: Option<Content>,
        after: Option<Content>,
    ) -> String {
        let Some(content) = after else {
            return "deleted".into();
        };
        let count_lines = || {
            diff::count_lines(
                &self.small_bytes(path, before)?,
                &self.small_bytes(path, after)?,
            )
        };
        match count_lines() {
            Some(counts) => counts.to_string(),
            None if content.size > 0 => size(content.size),
            None => "changed".into(),
        }
    }
}
