//! Each host's wire format, in and out. Nothing else knows a host's field names.

mod claude;
mod codex;
mod event;
mod reply;
pub mod transcript;
mod transcript_tail;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use event::{Event, Kind, Report, Tool, ToolCall};
pub use reply::Reply;
pub use wire::{MAX_PAYLOAD_BYTES, decode};

use crate::ledger::{Actor, CallId, Host, Outcome, SessionId};
use crate::util::env;

impl Host {
    /// Codex.
    pub const CODEX: Self = Self::named("codex");
    /// Claude Code.
    pub const CLAUDE: Self = Self::named("claude");
}

/// The hosts that have hooks.
pub const HOOKED: [Host; 2] = [Host::CODEX, Host::CLAUDE];

pub fn product_name(host: Host) -> &'static str {
    if host == Host::CLAUDE {
        "Claude Code"
    } else {
        "Codex"
    }
}

/// The directory of the host's own settings and transcripts.
pub fn config_dir(host: Host) -> Result<PathBuf> {
    match host {
        Host::CLAUDE => env::dir_or_default(env::CLAUDE_CONFIG_DIR, ".claude"),
        _ => env::dir_or_default(env::CODEX_HOME, ".codex"),
    }
}

/// The agents whose shell this command may be running in. Variables are inherited, so there can be two.
pub fn actors_from_env() -> Vec<Actor> {
    let codex =
        env::text(env::CODEX_SESSION_ID).map(|id| codex_actor(id, env::text(env::CODEX_THREAD_ID)));
    let claude =
        env::text(env::CLAUDE_CODE_SESSION_ID).map(|id| SessionId::new(Host::CLAUDE, id).into());
    codex.into_iter().chain(claude).collect()
}

/// The call that this command is running in, where the host says.
pub fn call_from_env() -> Option<CallId> {
    env::text(env::CODEX_TOOL_CALL_ID).map(CallId)
}

/// Who made an MCP call, as far as the call itself says.
pub enum McpCaller {
    Actor(Actor),
    /// The host gives only the call's id, which its pre-tool event recorded.
    Call(CallId),
}

pub fn mcp_caller(meta: &serde_json::Map<String, serde_json::Value>) -> Option<McpCaller> {
    let text = |key: &str| {
        meta.get(key)?
            .as_str()
            .filter(|text| (1..=256).contains(&text.len()))
            .map(str::to_owned)
    };
    if let Some(call) = text("claudecode/toolUseId") {
        return Some(McpCaller::Call(CallId(call)));
    }
    let session = text("sessionId").or_else(|| text("threadId"))?;
    Some(McpCaller::Actor(codex_actor(session, text("threadId"))))
}

/// The main agent's thread has the session's id.
fn codex_actor(session: String, thread: Option<String>) -> Actor {
    Actor {
        agent: thread.filter(|thread| *thread != session),
        ..SessionId::new(Host::CODEX, session).into()
    }
}

impl Event {
    fn codex_transcript(&self) -> Option<&Path> {
        self.transcript
            .as_deref()
            .filter(|_| self.host == Host::CODEX)
    }

    /// How a command ended. Only a command that `matters` is worth a long search.
    pub fn outcome(&self, call: &ToolCall, report: Report, matters: bool) -> Outcome {
        match report {
            Report::Ended(outcome) => outcome,
            Report::Running => Outcome::Unknown,
            Report::InTranscript => {
                let code = self
                    .codex_transcript()
                    .and_then(|path| codex::exit_code(path, &call.id, matters));
                code.map_or(Outcome::Unknown, Outcome::of_exit_code)
            }
        }
    }

    pub fn transcript_length(&self) -> Option<u64> {
        Some(self.transcript.as_ref()?.metadata().ok()?.len())
    }

    /// Whether the model made a new request between an `earlier` call and this `call`.
    /// `earlier_length` is the transcript's length at the earlier one. `None` if no transcript tells.
    pub fn has_new_request(
        &self,
        earlier: Option<&CallId>,
        earlier_length: Option<u64>,
        call: &CallId,
    ) -> Option<bool> {
        let path = self.transcript.as_deref()?;
        match self.host {
            Host::CLAUDE => claude::are_from_different_responses(path, earlier?, call),
            _ => codex::has_new_request(path, earlier_length?),
        }
    }

    /// The session whose conversation a fork copied, where the host says.
    pub fn forked_from(&self) -> Option<String> {
        codex::forked_from(self.codex_transcript()?)
    }

    /// A file that the host keeps locked for as long as the session is loaded.
    pub fn life_lock(&self) -> Option<PathBuf> {
        codex::life_lock(self.codex_transcript()?, self.session.as_deref()?)
    }
}
