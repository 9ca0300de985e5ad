//! Work that was taken back on purpose, and work that was lost.

use serde::{Deserialize, Serialize};

use super::{Author, CallId, Content, SessionId, WorktreeId};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// One turn of one session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnId {
    pub session: SessionId,
    /// The time of its prompt, or zero if none was recorded.
    pub began: Timestamp,
}

/// An `undo` or a `redo`. What it changed is in the edits of its record's call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Undo {
    pub worktree: WorktreeId,
    pub turns: Vec<TurnId>,
    /// The files in which the changes that those turns had made so far were taken back.
    pub paths: Vec<RepoPath>,
    /// For a `redo`, the call of the `undo` that it reverses.
    pub redoes: Option<CallId>,
}

/// Others' work that the record's call removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loss {
    /// What to call the call in a sentence.
    pub subject: String,
    pub files: Vec<LostFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostFile {
    pub worktree: WorktreeId,
    /// It is absolute outside the worktree, and may be a directory if it has no `authors`.
    pub path: RepoPath,
    pub content: Option<Content>,
    /// Empty for what has no versions.
    pub authors: Vec<Author>,
}
