//! The payload that both hosts send. Unknown fields are skipped, and one of another type is absent.

use anyhow::{Context, Result, ensure};
use bstr::BString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Event, Kind, Tool, ToolCall, claude, codex};
use crate::ledger::schema::Source;
use crate::ledger::{CallId, Host};
use crate::util::text::without_bom;

pub const MAX_PAYLOAD_BYTES: u64 = 128 << 20;
const MAX_ID_BYTES: usize = 256;

/// A field that is decoded only if it is wanted, so that a large tool response costs one pass.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    /// Through bytes, because JavaScript can send half of a surrogate pair.
    pub fn text(self) -> Option<String> {
        self.get::<BString>()
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
            .filter(|text| !text.is_empty())
    }

    pub fn is_true(self) -> bool {
        self.get() == Some(true)
    }

    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    pub fn or_default<T: DeserializeOwned + Default>(self) -> T {
        self.get().unwrap_or_default()
    }

    fn id(self) -> Option<String> {
        self.text()
            .map(|id| crate::util::text::shorten(&id, MAX_ID_BYTES))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    agent_id: Field<'a>,
    agent_type: Field<'a>,
    transcript_path: Field<'a>,
    cwd: Field<'a>,
    source: Field<'a>,
    prompt: Field<'a>,
    reason: Field<'a>,
    error: Field<'a>,
    stop_hook_active: Field<'a>,
    last_assistant_message: Field<'a>,
    tool_use_id: Field<'a>,
    parent_tool_use_id: Field<'a>,
    pub tool_name: Field<'a>,
    pub tool_input: Field<'a>,
    pub tool_response: Field<'a>,
    pub tool_target_is_remote: Field<'a>,
    pub review_only: Field<'a>,
    pub is_interrupt: Field<'a>,
}

/// The inputs of every tool that matters.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ToolInput<'a> {
    pub command: Field<'a>,
    pub file_path: Field<'a>,
    pub notebook_path: Field<'a>,
    pub offset: Field<'a>,
    pub limit: Field<'a>,
    pub plan: Field<'a>,
    pub todos: Field<'a>,
}

/// `default_name` stands in for a missing event name.
pub fn decode(host: Host, bytes: &[u8], default_name: &str) -> Result<Event> {
    ensure!(
        bytes.len() as u64 <= MAX_PAYLOAD_BYTES,
        "the payload is larger than 128 MiB"
    );
    let text = String::from_utf8_lossy(bytes);
    ensure!(
        without_bom(&text).trim_start().starts_with('{'),
        "the payload is not a JSON object"
    );
    let payload: Payload<'_> =
        serde_json::from_str(without_bom(&text)).context("the payload is not valid JSON")?;
    let name = payload
        .hook_event_name
        .text()
        .unwrap_or_else(|| default_name.to_owned());
    let cwd = std::path::absolute(payload.cwd.text().unwrap_or_else(|| ".".into()))?
        .to_string_lossy()
        .into_owned();
    Ok(Event {
        host,
        kind: kind(host, &name, &payload, &cwd),
        name,
        session: payload.session_id.id(),
        agent: payload.agent_id.id(),
        cwd,
        transcript: payload.transcript_path.text().map(Into::into),
        fingerprint: xxhash_rust::xxh3::xxh3_64(bytes) as u32,
    })
}

fn kind(host: Host, name: &str, payload: &Payload<'_>, cwd: &str) -> Kind {
    let is_claude = host == Host::CLAUDE;
    let call = || {
        // A patch in a heredoc is one call, which Codex reports under a second id as well.
        let id = payload
            .parent_tool_use_id
            .id()
            .or_else(|| payload.tool_use_id.id());
        let derived = || {
            format!(
                "{:016x}",
                crate::util::fingerprint(&payload.tool_input.0.map(RawValue::get))
            )
        };
        let tool = if is_claude {
            claude::tool(payload, cwd)
        } else {
            codex::tool(payload, cwd)
        };
        let is_ours = matches!(&tool, Tool::Shell(command) if command.contains("hookledger"));
        let output = is_ours
            .then(|| {
                payload
                    .tool_response
                    .text()
                    .or_else(|| payload.error.text())
            })
            .flatten()
            .unwrap_or_default();
        ToolCall {
            id: CallId(id.unwrap_or_else(derived)),
            output,
            tool,
        }
    };
    match name {
        "SessionStart" => Kind::SessionStart(payload.source.or_default::<Source>()),
        "SubagentStart" => Kind::SubagentStart {
            agent_type: payload.agent_type.id().unwrap_or_default(),
        },
        "UserPromptSubmit" => Kind::Prompt(
            payload
                .prompt
                .text()
                .filter(|text| !(is_claude && claude::is_generated(text))),
        ),
        "PreToolUse" => Kind::PreTool(call()),
        "PostToolUse" | "PostToolUseFailure" => {
            let call = call();
            let report = if is_claude {
                claude::report(name, payload)
            } else {
                codex::report(&call.tool, payload)
            };
            Kind::PostTool(call, report)
        }
        // Claude Code's summariser stops like a subagent, without ever having started as one.
        "SubagentStop" if is_claude && payload.agent_type.text().is_none() => Kind::Other,
        "Stop" | "SubagentStop" => Kind::Stop {
            continued: payload.stop_hook_active.is_true(),
            reply: payload.last_assistant_message.text().unwrap_or_default(),
        },
        "Interrupt" => Kind::Interrupt,
        "SessionEnd" => Kind::SessionEnd {
            cleared: payload
                .reason
                .text()
                .is_some_and(|reason| reason == "clear"),
        },
        "PreCompact" => Kind::PreCompact,
        _ => Kind::Other,
    }
}
