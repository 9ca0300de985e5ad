//! How a session began, and what it plans.

use serde::{Deserialize, Serialize};

use super::WorktreeId;
use crate::util::is_default;

/// Why a session's start was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A new session.
    #[default]
    Startup,
    /// An earlier session goes on.
    Resume,
    /// It takes the place of one that `/clear` ended.
    Clear,
    /// It goes on after a compaction.
    Compact,
    /// It begins with a copy of another session's conversation.
    Fork,
    /// It joined through MCP or the command line, and no hook speaks for it.
    Tool,
    /// First seen at some other event than its start.
    #[serde(other)]
    Joined,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub source: Source,
    pub name: String,
    pub worktree: WorktreeId,
    #[serde(skip_serializing_if = "is_default")]
    pub transcript: Option<String>,
    /// A file that the host keeps locked while the session is loaded.
    #[serde(skip_serializing_if = "is_default")]
    pub life_lock: Option<String>,
    /// The session that was forked or cleared.
    #[serde(skip_serializing_if = "is_default")]
    pub continues: Option<String>,
}

/// One step of an agent's plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What is to be done.
    pub text: String,
    /// How far that is.
    pub status: StepStatus,
}

/// How far a step is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    /// The agent is working on it.
    InProgress,
    /// It is done.
    Completed,
    /// It has not been begun.
    #[default]
    #[serde(other)]
    Pending,
}
