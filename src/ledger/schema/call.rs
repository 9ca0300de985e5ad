//! A tool call: what it is known to write, what it read, and how it ended.

use serde::{Deserialize, Serialize};

use super::{PathSet, WorktreeId};
use crate::util::is_default;
use crate::util::time::Timestamp;

/// A call that may write, as it opens in one worktree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub worktree: WorktreeId,
    /// The command line; absent for an editing tool, which changes only what it names.
    pub command: Option<String>,
    /// What the call is known to write.
    pub writes: Vec<PathSet>,
    /// What it is known to delete, or to put back as it is in `HEAD`.
    pub removes: Vec<PathSet>,
    /// The directories that it is known to make.
    pub directories: Vec<PathSet>,
    /// It may also write files that it does not name.
    pub open_ended: bool,
    /// It runs a git command that makes a commit or a stash.
    pub commits: bool,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It succeeded.
    Passed,
    /// It failed.
    Failed,
    /// The host did not say.
    #[default]
    Unknown,
}

impl Outcome {
    pub(crate) fn of_exit_code(code: i64) -> Self {
        if code == 0 {
            Self::Passed
        } else {
            Self::Failed
        }
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub command: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Still running in the background.
    #[serde(skip_serializing_if = "is_default")]
    pub running: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub read: Vec<FileRead>,
}

/// An actor saw a file, whose last change was then at `changed`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRead {
    /// See [`WorktreeId::file_key`].
    pub file: u32,
    pub changed: Timestamp,
    /// It did not see to the end of the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}
