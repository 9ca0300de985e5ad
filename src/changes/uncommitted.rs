//! The parts of the [`Files`](super::Files) view: uncommitted work, and the calls that change it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::ledger::schema::{Call, CallRef, Content, ObjectId, Removal, WorktreeId, same_bytes};
use crate::ledger::{Actor, Author, CallId};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// A file that differs from `HEAD`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Uncommitted {
    /// `None` for a deleted file.
    pub content: Option<Content>,
    /// The latest last.
    pub authors: Vec<Author>,
    pub ignored: bool,
    /// A hash of the id of the call that made the latest change.
    pub last_call: u64,
}

impl Uncommitted {
    pub fn latest_change(&self) -> Timestamp {
        self.authors
            .last()
            .map(|author| author.changed)
            .unwrap_or_default()
    }

    /// Whether anyone but `actor`'s owner may have changed it.
    pub fn has_others_work(&self, actor: &Actor) -> bool {
        self.authors
            .iter()
            .any(|author| !author.is_certainly(actor))
    }
}

/// A call that has begun and is not known to have ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: CallId,
    pub actor: Actor,
    /// Zero if no hook saw it begin, so that it may have run for any length of time.
    pub began: Timestamp,
    pub call: Call,
    /// Another owner's call, which might have written anything, ran at the same time.
    pub overlapped: bool,
    /// Others' work that this call removed, whichever hook noticed it.
    pub discarded: Vec<DiscardedFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiscardedFile {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// As it was before the call.
    pub file: Uncommitted,
}

impl OpenCall {
    /// Some hosts number their calls, so the id alone does not tell.
    pub fn is(&self, actor: &Actor, id: &CallId) -> bool {
        self.id == *id && self.actor == *actor
    }

    /// When it began, if a hook saw that.
    pub fn known_start(&self) -> Option<Timestamp> {
        (self.began != Timestamp(0)).then_some(self.began)
    }

    pub fn reference(&self) -> CallRef {
        CallRef {
            actor: self.actor.clone(),
            call: self.id.clone(),
        }
    }
}

/// A commit or a stash that an agent made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MadeCommit {
    pub id: ObjectId,
    pub maker: Actor,
    /// It took in uncommitted changes that were not the maker's.
    pub holds_others_work: bool,
}

/// Content that has left a file. It is remembered so that its authors return with it, as after
/// `git stash pop`.
#[derive(Debug, Serialize, Deserialize)]
pub struct FormerContent {
    pub path: RepoPath,
    pub content: Option<Content>,
    pub authors: Vec<Author>,
    pub removal: Option<Removal>,
    pub at: Timestamp,
}

impl FormerContent {
    fn is_stashed(&self) -> bool {
        self.removal == Some(Removal::Stashed)
    }
}

/// Former contents by the path that they left, the latest first.
pub struct FormerContents<'a>(HashMap<&'a RepoPath, Vec<&'a FormerContent>>);

impl<'a> FormerContents<'a> {
    pub(super) fn new(all: &'a [FormerContent]) -> Self {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        for former in all.iter().rev() {
            by_path.entry(&former.path).or_default().push(former);
        }
        Self(by_path)
    }

    fn at(&self, path: &RepoPath) -> impl Iterator<Item = &FormerContent> {
        self.0.get(path).into_iter().flatten().copied()
    }

    /// The authors that `content` had when it was last at `path`.
    pub fn authors_of(&self, path: &RepoPath, content: Option<Content>) -> Option<&[Author]> {
        Some(&self.last_at(path, content)?.authors)
    }

    /// As [`Self::authors_of`], unless it was committed. To go back to such a content is new work,
    /// as when someone removes the line that the last commit added.
    pub fn authors_of_uncommitted(
        &self,
        path: &RepoPath,
        content: Option<Content>,
    ) -> Option<&[Author]> {
        let former = self.last_at(path, content)?;
        (former.removal != Some(Removal::Committed)).then_some(&former.authors)
    }

    fn last_at(&self, path: &RepoPath, content: Option<Content>) -> Option<&FormerContent> {
        // All deletions look alike, so only one that was stashed is taken to have come back.
        self.at(path).find(|former| {
            same_bytes(former.content, content) && (content.is_some() || former.is_stashed())
        })
    }

    /// The authors of what was last stashed from `path`.
    pub fn authors_of_stash(&self, path: &RepoPath) -> Option<&[Author]> {
        Some(&self.at(path).find(|former| former.is_stashed())?.authors)
    }
}
