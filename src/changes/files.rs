//! The view of every worktree's uncommitted files with their authors, and of the open calls.
//!
//! `files_fold` builds it from the records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::uncommitted::{FormerContent, FormerContents, MadeCommit, OpenCall, Uncommitted};
use crate::ledger::schema::{Content, HeadMark, ObjectId, VersionId, WorktreeId};
use crate::ledger::{Actor, CallId, SessionId};
use crate::util::path::RepoPath;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub worktrees: BTreeMap<WorktreeId, WorktreeFiles>,
    /// The latest last.
    pub open_calls: Vec<OpenCall>,
    /// The latest last.
    pub(super) former_contents: Vec<FormerContent>,
    /// The latest last.
    pub commits: Vec<MadeCommit>,
    /// The size of all versions ever recorded, from which expiry knows when it is due.
    pub bytes_kept: u64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WorktreeFiles {
    pub uncommitted: BTreeMap<RepoPath, Uncommitted>,
    /// Content that is in git's index, and neither on disk nor in `HEAD`.
    pub staged_only: BTreeMap<RepoPath, Content>,
    /// By the path of the repository, which is empty for the outermost one.
    pub heads: BTreeMap<RepoPath, HeadMark>,
    /// Ignored directories and nested repositories, each with the actor that made it.
    pub(super) made_directories: Vec<(RepoPath, Actor)>,
}

impl WorktreeFiles {
    /// The versions of the work that is still here, on disk or in the index, each with its file.
    pub fn versions(&self) -> impl Iterator<Item = (&RepoPath, VersionId)> {
        let on_disk = self
            .uncommitted
            .iter()
            .filter_map(|(path, file)| Some((path, file.content?)));
        let staged = self
            .staged_only
            .iter()
            .map(|(path, content)| (path, *content));
        on_disk
            .chain(staged)
            .filter_map(|(path, content)| Some((path, content.version()?)))
    }
}

impl Files {
    pub fn uncommitted(&self, worktree: &WorktreeId, path: &RepoPath) -> Option<&Uncommitted> {
        self.worktrees.get(worktree)?.uncommitted.get(path)
    }

    pub fn all_uncommitted(
        &self,
        worktree: &WorktreeId,
    ) -> impl Iterator<Item = (&RepoPath, &Uncommitted)> {
        self.worktrees
            .get(worktree)
            .into_iter()
            .flat_map(|files| &files.uncommitted)
    }

    /// Without the ignored files.
    pub fn uncommitted_paths(&self, worktree: &WorktreeId) -> Vec<RepoPath> {
        let not_ignored = self
            .all_uncommitted(worktree)
            .filter(|(_, file)| !file.ignored);
        not_ignored.map(|(path, _)| path.clone()).collect()
    }

    /// A call that reaches several worktrees is open in each of them.
    pub fn open_call(
        &self,
        worktree: &WorktreeId,
        actor: &Actor,
        id: &CallId,
    ) -> Option<&OpenCall> {
        self.open_calls
            .iter()
            .find(|open| open.is(actor, id) && open.call.worktree == *worktree)
    }

    pub fn has_open_call_of(&self, session: &SessionId) -> bool {
        self.open_calls
            .iter()
            .any(|open| open.actor.session == *session)
    }

    pub fn made_commit(&self, id: ObjectId) -> Option<&MadeCommit> {
        self.commits.iter().rfind(|commit| commit.id == id)
    }

    pub fn former_contents(&self) -> FormerContents<'_> {
        FormerContents::new(&self.former_contents)
    }

    pub fn directory_makers(&self, worktree: &WorktreeId) -> impl Iterator<Item = &Actor> {
        let made = self
            .worktrees
            .get(worktree)
            .into_iter()
            .flat_map(|files| &files.made_directories);
        made.map(|(_, maker)| maker)
    }

    /// The outermost ignored directory that `actor`'s owner made and that holds `path`.
    pub fn directory_made_by(
        &self,
        actor: &Actor,
        worktree: &WorktreeId,
        path: &RepoPath,
    ) -> Option<&RepoPath> {
        let made = self.worktrees.get(worktree)?.made_directories.iter();
        made.filter(|(dir, maker)| path.is_in(dir) && maker.same_owner(actor))
            .map(|(dir, _)| dir)
            .min()
    }
}
