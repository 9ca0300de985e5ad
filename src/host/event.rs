//! An event in our own terms, whichever host sent it.

use std::path::PathBuf;

use serde::Serialize;

use crate::ledger::schema::{Source, Step};
use crate::ledger::{CallId, Host, Outcome};
use crate::shell::{Read, Write};

#[derive(Debug, Serialize)]
pub struct Event {
    pub host: Host,
    /// The host's name for it, which the reply repeats.
    pub name: String,
    pub session: Option<String>,
    pub agent: Option<String>,
    /// For a tool event, the directory of the call, which may be anywhere.
    pub cwd: String,
    pub transcript: Option<PathBuf>,
    /// A hash of the payload.
    #[serde(skip)]
    pub fingerprint: u32,
    pub kind: Kind,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    SessionStart(Source),
    SubagentStart {
        agent_type: String,
    },
    /// `None` for a prompt that the host wrote itself.
    Prompt(Option<String>),
    PreTool(ToolCall),
    PostTool(ToolCall, Report),
    /// The end of a turn, the main agent's or a subagent's. `continued` if a hook has prolonged it.
    Stop {
        continued: bool,
        reply: String,
    },
    Interrupt,
    SessionEnd {
        cleared: bool,
    },
    PreCompact,
    Other,
}

#[derive(Debug, Serialize)]
pub struct ToolCall {
    pub id: CallId,
    /// What it printed, taken only from a command that runs hookledger.
    #[serde(skip)]
    pub output: String,
    pub tool: Tool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Shell(String),
    Edit(Vec<Write>),
    Read(Read),
    Plan(Vec<Step>),
    /// One of our MCP tools, on a host that will not tell the server who is calling.
    Ours,
    Other,
}

/// What a post event says of how the call went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Ended(Outcome),
    /// It goes on in the background.
    Running,
    InTranscript,
}
