//! The part of an adapter that the hook programs use.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value};

use super::payload::{MAX_ID_BYTES, Payload};
use super::{Event, HiddenPaths, Reply};
use crate::ledger::{Actor, CallId};

/// How a host talks to hooks. Each method with a default says that the host does not tell.
///
/// Every hook program links all of this, so an implementation must stay clear of the host's
/// installer and its transcript parser.
pub(super) trait Protocol {
    /// `default_name` stands in for a missing event name.
    fn decode(&self, payload: &Payload<'_>, default_name: &str) -> Result<Event>;

    /// What a hook prints, if anything. There is no event when the payload could not be decoded.
    fn encode(&self, reply: &Reply, event: Option<&Event>) -> Option<String>;

    /// What the host's settings hide from a session that started in one of `dirs`.
    fn hidden_paths(&self, _dirs: &[PathBuf], _user_home: &Path) -> Result<HiddenPaths> {
        Ok(HiddenPaths::default())
    }

    /// The agent in whose shell this process runs.
    fn actor_from_env(&self) -> Option<Actor> {
        None
    }

    /// The call in which this process runs.
    fn call_from_env(&self) -> Option<CallId> {
        None
    }

    /// Who made an MCP call, from its `_meta`.
    fn mcp_caller(&self, _meta: &Map<String, Value>) -> Option<McpCaller> {
        None
    }

    /// The exit code of a call whose post event left it to the transcript.
    fn exit_code(&self, _transcript: &Path, _call: &CallId, _search_far: bool) -> Option<i64> {
        None
    }

    /// Whether the model made a new request between `earlier` and `call`.
    fn has_new_request(
        &self,
        _transcript: &Path,
        _earlier: &EarlierCall<'_>,
        _call: &CallId,
    ) -> Option<bool> {
        None
    }

    /// The id of the session whose conversation this transcript began as a copy of.
    fn forked_from(&self, _transcript: &Path) -> Option<String> {
        None
    }

    /// A file that the host keeps locked for as long as the session is loaded.
    fn life_lock(&self, _transcript: &Path, _session: &str) -> Option<PathBuf> {
        None
    }
}

/// What is known of an earlier call. Each host uses whichever part its transcript can answer for.
pub(super) struct EarlierCall<'a> {
    pub id: Option<&'a CallId>,
    /// How long the transcript was at that call.
    pub transcript_length: Option<u64>,
}

/// Who made an MCP call, as far as the call itself says.
pub enum McpCaller {
    /// The host names the actor.
    Actor(Actor),
    /// The host gives only the call's id, which its pre-tool event recorded.
    Call(CallId),
}

/// The id under `key` in an MCP call's `_meta`, unless it is empty or too long to be one.
pub(super) fn id_in_meta(meta: &Map<String, Value>, key: &str) -> Option<String> {
    let id = meta.get(key)?.as_str()?;
    if id.is_empty() || id.len() > MAX_ID_BYTES {
        return None;
    }
    Some(id.to_owned())
}
