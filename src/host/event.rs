//! An event in hookledger's own terms, whichever host sent it.

use std::path::PathBuf;

use serde::Serialize;

use crate::ledger::schema::{Source, Step};
use crate::ledger::{CallId, Host, Outcome};
use crate::shell::{Read, Write};

/// One thing that happened in a session, decoded from a hook's payload.
#[derive(Debug, Serialize)]
pub struct Event {
    /// The host that sent it.
    pub host: Host,
    /// hookledger's name for the event, such as `PreToolUse`. An adapter maps any other spelling
    /// to this one.
    pub name: String,
    /// The session's id, if the host gave one.
    pub session: Option<String>,
    /// The subagent's id, or `None` for the main agent.
    pub agent: Option<String>,
    /// The absolute working directory. For a tool event it is the call's, which may be anywhere.
    pub cwd: String,
    /// The directory that the actor is based in, where the host says. A `cd` does not change it.
    pub base_dir: Option<PathBuf>,
    /// The file in which the host records the session, if it keeps one.
    pub transcript: Option<PathBuf>,
    /// A person is there, and the host will put a hook's question to them.
    pub can_ask: bool,
    /// A hash of the payload. Hooks that are installed at two levels get the same one.
    #[serde(skip)]
    pub fingerprint: u32,
    /// What happened.
    pub kind: Kind,
}

/// What happened, with the details that belong to it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A session began, was resumed, or goes on after a compaction.
    SessionStart(Source),
    /// A subagent began.
    SubagentStart {
        /// The host's name for this kind of subagent. It may be empty.
        agent_type: String,
    },
    /// A turn began. There is no text if the host wrote the prompt itself.
    Prompt(Option<String>),
    /// A call is about to run, and can still be refused.
    PreTool(ToolCall),
    /// A call has returned.
    PostTool(ToolCall, Report),
    /// A turn of the main agent or of a subagent is ending.
    Stop {
        /// Whether a hook has already made this turn go on.
        continued: bool,
        /// The agent's last message.
        reply: String,
    },
    /// The person interrupted the turn.
    Interrupt,
    /// The session ended.
    SessionEnd {
        /// Whether `/clear` ended it, in which case another session takes its place.
        cleared: bool,
    },
    /// The conversation is about to be compacted.
    PreCompact,
    /// An event that hookledger has no use for.
    Other,
}

impl Kind {
    /// Whether the model would see a reply's context.
    pub fn takes_context(&self) -> bool {
        matches!(
            self,
            Self::SessionStart(_)
                | Self::SubagentStart { .. }
                | Self::Prompt(_)
                | Self::PreTool(_)
                | Self::PostTool(..)
        )
    }

    /// Whether the person would see a reply's notices.
    pub fn takes_notice(&self) -> bool {
        self.takes_context() || matches!(self, Self::Stop { .. })
    }
}

/// One use of a tool by an agent.
#[derive(Debug, Serialize)]
pub struct ToolCall {
    /// The host's id for the call, or a hash of its input if the host gives none.
    pub id: CallId,
    /// What the call printed. It is empty unless the call is a command that mentions hookledger.
    #[serde(skip)]
    pub output: String,
    /// What the call does.
    pub tool: Tool,
}

/// What a call does, whatever the host names the tool.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// Runs this command line.
    Shell(String),
    /// Writes or deletes these files.
    Edit(Vec<Write>),
    /// Reads a file.
    Read(Read),
    /// Replaces the agent's plan with these steps.
    Plan(Vec<Step>),
    /// Calls one of hookledger's MCP tools, on a host that does not tell the server who is calling.
    Ours,
    /// Does something that may write, by a tool that hookledger does not know in full.
    External(ExternalCall),
    /// Anything else.
    Other,
}

impl Tool {
    /// The whole command, or nothing for any other tool.
    pub(crate) fn command_line(&self) -> &str {
        match self {
            Self::Shell(command) => command,
            _ => "",
        }
    }
}

/// A call of another server's MCP tool, or of a tool of the host that is no shell or editor.
#[derive(Debug, Default, Serialize)]
pub struct ExternalCall {
    /// The tool's name, with the paths or the command that it was given.
    pub description: String,
    /// The absolute directory in which it is taken to work.
    pub dir: String,
    /// The arguments that may be paths.
    pub paths: Vec<String>,
    /// A command line that would do what the call plainly says that it does.
    pub equivalent: Option<String>,
    /// It passes a command line on, so its own success says nothing of how that ended.
    pub runs_command: bool,
}

/// What a post event says of how the call went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    /// The call is over.
    Ended(Outcome),
    /// The call goes on in the background.
    Running,
    /// Only the transcript says; [`Event::outcome`] looks there.
    InTranscript,
}
