//! The questions that hooks and commands ask about a host, each passed on to that host's adapter.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::hidden::{HiddenPaths, possible_start_dirs};
use super::list::{DEFAULT, PROTOCOLS, identity_of, protocol_of};
use super::payload::{self, Payload};
use super::protocol::{EarlierCall, McpCaller, Protocol};
use super::{Event, Reply, Report, Tool, ToolCall};
use crate::ledger::{Actor, CallId, Host, Outcome};
use crate::util::env;
use crate::worktree::Worktree;

/// The host's name in sentences, such as "Claude Code".
pub fn product_name(host: Host) -> &'static str {
    match identity_of(host) {
        Ok(identity) => identity.product_name,
        Err(_) => host.as_str(),
    }
}

/// The directory of the host's own settings and transcripts.
pub fn config_dir(host: Host) -> Result<PathBuf> {
    identity_of(host)?.config_dir()
}

/// The event in a payload that `host` sent. `default_name` stands in for a missing event name.
pub fn decode(host: Host, bytes: &[u8], default_name: &str) -> Result<Event> {
    let protocol = protocol_of(host)?;
    let text = payload::text(bytes)?;
    let payload = Payload::parse(&text, payload::fingerprint(bytes))?;
    protocol.decode(&payload, default_name)
}

/// The agents in whose shell this process may be running.
///
/// There are several when one agent started another, because the variables are inherited.
pub fn actors_from_env() -> Vec<Actor> {
    PROTOCOLS
        .iter()
        .filter_map(|protocol| protocol.actor_from_env())
        .collect()
}

/// The call in which this process is running, where the host says.
pub fn call_from_env() -> Option<CallId> {
    PROTOCOLS
        .iter()
        .find_map(|protocol| protocol.call_from_env())
}

/// Who made an MCP call, from the call's `_meta`.
pub fn mcp_caller(meta: &Map<String, Value>) -> Option<McpCaller> {
    // The default host is asked last, because its keys are plain words that others could send too.
    PROTOCOLS
        .iter()
        .rev()
        .find_map(|protocol| protocol.mcp_caller(meta))
}

impl HiddenPaths {
    /// What the settings of `host` hide from a session of `worktree` that now works in `cwd`.
    ///
    /// This reads several files. It fails if one cannot be parsed, since that might hide anything.
    pub fn of(host: Host, worktree: &Worktree, cwd: &Path) -> Result<Self> {
        let user_home = env::user_home().context("HOME is not set")?;
        let dirs = possible_start_dirs(worktree, cwd);
        protocol_of(host)?.hidden_paths(&dirs, &user_home)
    }
}

impl Reply {
    /// The text that the event's host accepts for this reply, or `None` if there is nothing to say.
    ///
    /// Without an event, only the notices go out, in the form of the default host.
    pub fn encode(&self, event: Option<&Event>) -> Option<String> {
        let host = event.map_or(DEFAULT, |event| event.host);
        protocol_of(host).ok()?.encode(self, event)
    }
}

impl Event {
    /// The transcript, with the adapter that can look things up in it.
    fn searchable_transcript(&self) -> Option<(&'static dyn Protocol, &Path)> {
        let transcript = self.transcript.as_deref()?;
        let protocol = protocol_of(self.host).ok()?;
        Some((protocol, transcript))
    }

    /// How a command ended. Only for a command that `matters` is the transcript searched far back.
    pub fn outcome(&self, call: &ToolCall, report: Report, matters: bool) -> Outcome {
        match report {
            _ if matches!(&call.tool, Tool::External(call) if call.runs_command) => {
                Outcome::Unknown
            }
            Report::Ended(outcome) => outcome,
            Report::Running => Outcome::Unknown,
            Report::InTranscript => self
                .exit_code(&call.id, matters)
                .map_or(Outcome::Unknown, Outcome::of_exit_code),
        }
    }

    fn exit_code(&self, call: &CallId, search_far: bool) -> Option<i64> {
        let (protocol, transcript) = self.searchable_transcript()?;
        protocol.exit_code(transcript, call, search_far)
    }

    /// The transcript's present length in bytes, if there is one that can be read.
    pub fn transcript_length(&self) -> Option<u64> {
        let metadata = self.transcript.as_ref()?.metadata().ok()?;
        Some(metadata.len())
    }

    /// Whether the model made a new request between an `earlier` call and this `call`, or `None`
    /// if no transcript tells.
    ///
    /// `earlier_length` is the transcript's length at the earlier call. Where a host's transcript
    /// lags behind its hooks, this waits for up to a fifth of a second.
    pub fn has_new_request(
        &self,
        earlier: Option<&CallId>,
        earlier_length: Option<u64>,
        call: &CallId,
    ) -> Option<bool> {
        let (protocol, transcript) = self.searchable_transcript()?;
        let earlier = EarlierCall {
            id: earlier,
            transcript_length: earlier_length,
        };
        protocol.has_new_request(transcript, &earlier, call)
    }

    /// The session whose conversation a fork copied, where the host says.
    pub fn forked_from(&self) -> Option<String> {
        let (protocol, transcript) = self.searchable_transcript()?;
        protocol.forked_from(transcript)
    }

    /// A file that the host keeps locked for as long as the session is loaded.
    pub fn life_lock(&self) -> Option<PathBuf> {
        let (protocol, transcript) = self.searchable_transcript()?;
        protocol.life_lock(transcript, self.session.as_deref()?)
    }
}
