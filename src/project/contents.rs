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
        self.worktree.checked_out(path, content, &self.versions)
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
        let on_disk = self.worktree.current_bytes(path, MAX_DIFF_BYTES)?;
        content.is_version_of(&on_disk).then_some(on_disk)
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
