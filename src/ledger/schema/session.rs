//! How a session began, and what it plans.

use serde::{Deserialize, Serialize};

use super::WorktreeId;
use crate::util::is_default;

/// Why a session's start was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Startup,
    Resume,
    Clear,
    Compact,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    InProgress,
    Completed,
    #[default]
    #[serde(other)]
    Pending,
}
