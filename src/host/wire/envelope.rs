//! The fields of a payload that the hosts spell alike. Tools are left to each adapter.

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::host::payload::Payload;
use crate::host::{Event, Kind, Tool, ToolCall};
use crate::ledger::{CallId, Host};
use crate::util::fingerprint;

/// A payload, with the two fields that an adapter needs to decode the rest.
pub(in crate::host) struct Envelope<'a> {
    payload: &'a Payload<'a>,
    pub name: String,
    pub cwd: String,
}

impl<'a> Envelope<'a> {
    pub fn open(payload: &'a Payload<'a>, default_name: &str) -> Result<Self> {
        let name = payload.fields.nonempty_string("hook_event_name");
        let cwd = payload.fields.nonempty_string("cwd");
        let cwd = path::absolute(cwd.as_deref().unwrap_or("."))?;

        Ok(Self {
            payload,
            name: name.unwrap_or_else(|| default_name.to_owned()),
            cwd: cwd.to_string_lossy().into_owned(),
        })
    }

    /// The kind of any event that is not about a tool.
    pub fn kind_without_tool(&self) -> Kind {
        let fields = &self.payload.fields;
        match self.name.as_str() {
            "SessionStart" => Kind::SessionStart(fields.get("source").unwrap_or_default()),
            "SubagentStart" => Kind::SubagentStart {
                agent_type: self.payload.id("agent_type").unwrap_or_default(),
            },
            "UserPromptSubmit" => Kind::Prompt(fields.nonempty_string("prompt")),
            "Stop" | "SubagentStop" => Kind::Stop {
                continued: fields.is_true("stop_hook_active"),
                reply: fields.string("last_assistant_message").unwrap_or_default(),
            },
            "Interrupt" => Kind::Interrupt,
            "SessionEnd" => Kind::SessionEnd {
                cleared: fields.word("reason") == "clear",
            },
            "PreCompact" => Kind::PreCompact,
            _ => Kind::Other,
        }
    }

    /// The call of a tool event, given what the adapter made of its tool.
    pub fn call(&self, tool: Tool) -> ToolCall {
        let id = self.payload.id("tool_use_id");

        // Output can be large, and only that of hookledger's own commands is ever read.
        let output = match &tool {
            Tool::Shell(command) if command.contains("hookledger") => self.output(),
            _ => String::new(),
        };

        ToolCall {
            id: CallId(id.unwrap_or_else(|| self.id_from_input())),
            output,
            tool,
        }
    }

    /// Stands in for a missing call id. A call's pre and post events have the same input.
    fn id_from_input(&self) -> String {
        let input = self.payload.fields.raw("tool_input");
        format!("{:016x}", fingerprint(&input))
    }

    fn output(&self) -> String {
        let fields = &self.payload.fields;
        fields
            .nonempty_string("tool_response")
            .or_else(|| fields.string("error"))
            .unwrap_or_default()
    }

    pub fn into_event(self, host: Host, kind: Kind) -> Event {
        let transcript = self.payload.fields.nonempty_string("transcript_path");
        Event {
            can_ask: false,
            host,
            name: self.name,
            session: self.payload.id("session_id"),
            agent: self.payload.id("agent_id"),
            cwd: self.cwd,
            base_dir: None,
            transcript: transcript.map(PathBuf::from),
            fingerprint: self.payload.fingerprint,
            kind,
        }
    }
}
