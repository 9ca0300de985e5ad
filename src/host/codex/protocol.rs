//! How Codex talks to hooks: its events, its tools, and how it says who is calling.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::versions::{OLDEST_SUPPORTED, is_before};
use super::{Codex, hidden, layers, transcript_search};
use crate::host::json::Object;
use crate::host::payload::Payload;
use crate::host::protocol::{EarlierCall, McpCaller, Protocol, id_in_meta};
use crate::host::wire::{self, Envelope};
use crate::host::{
    Event, ExternalCall, HiddenPaths, Kind, Reply, Report, Tool, ToolCall, mcp_call,
};
use crate::ledger::schema::{Step, StepStatus};
use crate::ledger::{Actor, CallId, Host, Outcome, SessionId};
use crate::shell::patch;
use crate::util::env;

// These are set in the commands that an agent runs. Hooks never use them, as they are inherited.
const SESSION_VARIABLE: &str = "CODEX_SESSION_ID";
const THREAD_VARIABLE: &str = "CODEX_THREAD_ID";
const CALL_VARIABLE: &str = "CODEX_TOOL_CALL_ID";

impl Protocol for Codex {
    fn decode(&self, payload: &Payload<'_>, default_name: &str) -> Result<Event> {
        let envelope = Envelope::open(payload, default_name)?;

        let kind = match envelope.name.as_str() {
            "PreToolUse" => Kind::PreTool(call(payload, &envelope)),
            "PostToolUse" | "PostToolUseFailure" => {
                let call = call(payload, &envelope);
                let report = report(&call.tool, &payload.fields);
                Kind::PostTool(call, report)
            }
            _ => envelope.kind_without_tool(),
        };
        Ok(envelope.into_event(Host::CODEX, kind))
    }

    fn encode(&self, reply: &Reply, event: Option<&Event>) -> Option<String> {
        if !reply.objections.is_empty() && event.is_some_and(rejects_context_in_refusal) {
            return wire::encode_bare_refusal(reply);
        }
        wire::encode(reply, event)
    }

    fn hidden_paths(&self, dirs: &[PathBuf], user_home: &Path) -> Result<HiddenPaths> {
        let layers = layers::read_containing("permissions", dirs)?;
        Ok(hidden::hidden_by(&layers, dirs, user_home))
    }

    fn actor_from_env(&self) -> Option<Actor> {
        let session = env::text(SESSION_VARIABLE)?;
        Some(actor(session, env::text(THREAD_VARIABLE)))
    }

    fn call_from_env(&self) -> Option<CallId> {
        env::text(CALL_VARIABLE).map(CallId)
    }

    fn mcp_caller(&self, meta: &Map<String, Value>) -> Option<McpCaller> {
        let thread = id_in_meta(meta, "threadId");
        let session = id_in_meta(meta, "sessionId").or_else(|| thread.clone())?;
        Some(McpCaller::Actor(actor(session, thread)))
    }

    fn exit_code(&self, transcript: &Path, call: &CallId, search_far: bool) -> Option<i64> {
        transcript_search::exit_code(transcript, call, search_far)
    }

    fn has_new_request(
        &self,
        transcript: &Path,
        earlier: &EarlierCall<'_>,
        _call: &CallId,
    ) -> Option<bool> {
        transcript_search::has_request_after(transcript, earlier.transcript_length?)
    }

    fn forked_from(&self, transcript: &Path) -> Option<String> {
        transcript_search::forked_from(transcript)
    }

    fn life_lock(&self, transcript: &Path, session: &str) -> Option<PathBuf> {
        let sessions = transcript
            .ancestors()
            .find(|dir| dir.ends_with("sessions"))?;
        let config_dir = sessions.parent()?;
        Some(config_dir.join(format!("thread-writer-locks/{session}.lock")))
    }
}

fn rejects_context_in_refusal(event: &Event) -> bool {
    let (Kind::PreTool(_), Some(transcript)) = (&event.kind, &event.transcript) else {
        return false;
    };
    is_before(transcript_search::version(transcript), OLDEST_SUPPORTED)
}

/// The main agent's thread has the session's id, and any other thread is a subagent.
fn actor(session: String, thread: Option<String>) -> Actor {
    let subagent = thread.filter(|thread| *thread != session);
    Actor {
        agent: subagent,
        ..SessionId::new(Host::CODEX, session).into()
    }
}

fn call(payload: &Payload<'_>, envelope: &Envelope<'_>) -> ToolCall {
    let mut call = envelope.call(tool(&payload.fields, &envelope.cwd));

    // A patch in a heredoc is reported again under a second id, but it is the same call.
    if let Some(parent) = payload.id("parent_tool_use_id") {
        call.id = CallId(parent);
    }
    call
}

fn tool(fields: &Object<'_>, cwd: &str) -> Tool {
    // Neither a review of a call nor a call on another machine touches the files here.
    if fields.is_true("review_only") || fields.is_true("tool_target_is_remote") {
        return Tool::Other;
    }

    let input = fields.object("tool_input");
    match (fields.word("tool_name"), input.nonempty_string("command")) {
        ("Bash", Some(command)) => Tool::Shell(command),
        ("apply_patch", Some(text)) => Tool::Edit(patch::writes(&text, cwd)),
        ("update_plan", _) => plan(&input),
        ("write_stdin", _) => typed_input(&input, cwd),
        (name, _) => match mcp_call::tool(name, &input, cwd) {
            // Codex tells our server who is calling, so no hook has to.
            Some(Tool::Ours) | None => Tool::Other,
            Some(tool) => tool,
        },
    }
}

/// The text is judged as a command line, but is left out of the description: it may be a password.
fn typed_input(input: &Object<'_>, cwd: &str) -> Tool {
    let Some(text) = input.nonempty_string("chars") else {
        return Tool::Other;
    };
    Tool::External(ExternalCall {
        description: "write_stdin".into(),
        dir: cwd.to_owned(),
        equivalent: Some(text),
        runs_command: true,
        ..ExternalCall::default()
    })
}

fn plan(input: &Object<'_>) -> Tool {
    #[derive(Deserialize)]
    struct PlanStep {
        step: String,
        #[serde(default)]
        status: StepStatus,
    }

    let plan: Vec<PlanStep> = input.get("plan").unwrap_or_default();
    let steps = plan.into_iter().map(|step| Step {
        text: step.step,
        status: step.status,
    });
    Tool::Plan(steps.collect())
}

fn report(tool: &Tool, fields: &Object<'_>) -> Report {
    if matches!(tool, Tool::Shell(_)) {
        return Report::InTranscript;
    }

    // Codex sends no post event for a patch that fails, but the response has room to say so.
    let response = fields.string("tool_response").unwrap_or_default();
    let code = stated_exit_code(&response).unwrap_or(0);
    Report::Ended(Outcome::of_exit_code(code))
}

fn stated_exit_code(response: &str) -> Option<i64> {
    let rest = response.strip_prefix("Exit code: ")?;
    rest.lines().next()?.parse().ok()
}
