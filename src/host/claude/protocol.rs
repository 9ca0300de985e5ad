//! How Claude Code talks to hooks: its events, its tools, and how it says who is calling.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Claude, hidden, settings, worktrees};
use crate::host::json::Object;
use crate::host::payload::Payload;
use crate::host::protocol::{EarlierCall, McpCaller, Protocol, id_in_meta};
use crate::host::transcript::tail::{TailSearch, lines_with, search_tail};
use crate::host::wire::{self, Envelope};
use crate::host::{Event, ExternalCall, HiddenPaths, Kind, Reply, Report, Tool, mcp_call};
use crate::ledger::schema::{Step, StepStatus};
use crate::ledger::{Actor, CallId, Host, Outcome, SessionId};
use crate::shell::{How, Read, Target, Write};
use crate::util::env;

/// Set in the commands that an agent runs. Hooks never use it, because it is inherited.
const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// It is 1 where a person sits at the session.
const ATTENDED_VARIABLE: &str = "CLAUDE_CODE_SESSION_ATTENDED";
/// Set anew for each hook. MCP servers run in this directory, wherever the session has gone since.
const PROJECT_DIR_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// The transcript lags behind the hooks, so a call is looked for several times.
const TRANSCRIPT_ATTEMPTS: u32 = 10;
const TRANSCRIPT_PAUSE: Duration = Duration::from_millis(20);

impl Protocol for Claude {
    fn decode(&self, payload: &Payload<'_>, default_name: &str) -> Result<Event> {
        let envelope = Envelope::open(payload, default_name)?;
        let fields = &payload.fields;
        let call = || envelope.call(tool(fields, &envelope.cwd));

        let kind = match envelope.name.as_str() {
            "UserPromptSubmit" => Kind::Prompt(typed_prompt(fields)),
            "PreToolUse" => Kind::PreTool(call()),
            "PostToolUse" => Kind::PostTool(call(), report(fields, Outcome::Passed)),
            "PostToolUseFailure" => Kind::PostTool(call(), report(fields, Outcome::Failed)),
            // The summariser stops like a subagent, without ever having started as one.
            "SubagentStop" if payload.id("agent_type").is_none() => Kind::Other,
            _ => envelope.kind_without_tool(),
        };

        let mut event = envelope.into_event(Host::CLAUDE, kind);
        event.base_dir = worktrees::base_dir(&event, fields.word("tool_name"));
        event.can_ask = event.agent.is_none() && is_attended(fields);
        Ok(event)
    }

    fn encode(&self, reply: &Reply, event: Option<&Event>) -> Option<String> {
        wire::encode(reply, event)
    }

    fn hidden_paths(&self, dirs: &[PathBuf], user_home: &Path) -> Result<HiddenPaths> {
        Ok(hidden::hidden_by(
            &settings::read_all(dirs)?,
            dirs,
            user_home,
        ))
    }

    fn actor_from_env(&self) -> Option<Actor> {
        let session = env::text(SESSION_VARIABLE)?;
        Some(SessionId::new(Host::CLAUDE, session).into())
    }

    fn mcp_caller(&self, meta: &Map<String, Value>) -> Option<McpCaller> {
        let call = id_in_meta(meta, "claudecode/toolUseId")?;
        Some(McpCaller::Call(CallId(call)))
    }

    fn has_new_request(
        &self,
        transcript: &Path,
        earlier: &EarlierCall<'_>,
        call: &CallId,
    ) -> Option<bool> {
        let earlier = earlier.id?;
        if !transcript.exists() {
            return None;
        }

        for attempt in 0..TRANSCRIPT_ATTEMPTS {
            if attempt > 0 {
                thread::sleep(TRANSCRIPT_PAUSE);
            }
            if let Some(earlier_response) = response_with(transcript, earlier)
                && let Some(response) = response_with(transcript, call)
            {
                return Some(earlier_response != response);
            }
        }
        None
    }
}

/// Under `-p` and in the mode `dontAsk`, a question would be a refusal that no repeat gets past.
fn is_attended(fields: &Object<'_>) -> bool {
    fields.word("permission_mode") != "dontAsk"
        && env::text(ATTENDED_VARIABLE).is_some_and(|value| value == "1")
}

/// The prompt, unless Claude Code wrote it to report on a background task.
fn typed_prompt(fields: &Object<'_>) -> Option<String> {
    let prompt = fields.nonempty_string("prompt")?;
    if prompt.trim_start().starts_with("<task-notification>") {
        return None;
    }
    Some(prompt)
}

fn tool(fields: &Object<'_>, cwd: &str) -> Tool {
    let name = fields.word("tool_name");
    let input = fields.object("tool_input");

    let tool = match name {
        "Bash" | "Monitor" => input.nonempty_string("command").map(Tool::Shell),
        "Read" => read(&input, cwd),
        "Write" => edit(&input, cwd, How::Overwrite),
        "Edit" | "MultiEdit" | "NotebookEdit" => edit(&input, cwd, How::Edit),
        "TodoWrite" => Some(plan(&input)),
        "PowerShell" => powershell(&input, cwd),
        "ExitWorktree" => worktrees::removal(fields, cwd),
        _ => {
            let project_dir = env::text(PROJECT_DIR_VARIABLE);
            mcp_call::tool(name, &input, project_dir.as_deref().unwrap_or(cwd))
        }
    };
    tool.unwrap_or(Tool::Other)
}

/// Its language is not analysed, so any of its words may be a path.
fn powershell(input: &Object<'_>, cwd: &str) -> Option<Tool> {
    let command = input.nonempty_string("command")?;
    Some(Tool::External(ExternalCall {
        description: format!("PowerShell {command}"),
        dir: cwd.to_owned(),
        paths: command.split_whitespace().map(str::to_owned).collect(),
        ..ExternalCall::default()
    }))
}

fn file(input: &Object<'_>, cwd: &str) -> Option<Target> {
    let path = input
        .nonempty_string("file_path")
        .or_else(|| input.nonempty_string("notebook_path"))?;
    Some(Target::resolve(cwd, &path))
}

fn read(input: &Object<'_>, cwd: &str) -> Option<Tool> {
    let offset: usize = input.get("offset").unwrap_or(0);
    let limit: Option<usize> = input.get("limit");
    Some(Tool::Read(Read {
        target: file(input, cwd)?,
        last_line: limit.map(|limit| limit.saturating_add(offset)),
    }))
}

fn edit(input: &Object<'_>, cwd: &str, how: How) -> Option<Tool> {
    Some(Tool::Edit(vec![Write::new(file(input, cwd)?, how)]))
}

fn plan(input: &Object<'_>) -> Tool {
    #[derive(Deserialize)]
    struct Todo {
        content: String,
        #[serde(default)]
        status: StepStatus,
    }

    let todos: Vec<Todo> = input.get("todos").unwrap_or_default();
    let steps = todos.into_iter().map(|todo| Step {
        text: todo.content,
        status: todo.status,
    });
    Tool::Plan(steps.collect())
}

/// There is no exit code, so the outcome is the one that the event's name implies, unless the
/// response says otherwise.
fn report(fields: &Object<'_>, implied: Outcome) -> Report {
    let response = fields.object("tool_response");
    let is_monitor = fields.word("tool_name") == "Monitor" && response.has("taskId");

    if is_monitor || response.has("backgroundTaskId") {
        Report::Running
    } else if fields.is_true("is_interrupt") || response.is_true("interrupted") {
        Report::Ended(Outcome::Unknown)
    } else if response.has("returnCodeInterpretation") {
        // An exit code of 1 from `grep` and its like comes as a success with this remark.
        Report::Ended(Outcome::Failed)
    } else {
        Report::Ended(implied)
    }
}

/// The id of the model's response that holds `call`.
fn response_with(transcript: &Path, call: &CallId) -> Option<String> {
    #[derive(Deserialize)]
    struct MessageLine {
        message: MessageId,
    }

    #[derive(Deserialize)]
    struct MessageId {
        id: String,
    }

    search_tail(transcript, |tail| {
        for line in lines_with(tail, call.0.as_bytes()) {
            if let Ok(line) = serde_json::from_slice::<MessageLine>(line) {
                return TailSearch::Found(line.message.id);
            }
        }
        TailSearch::LookFurtherBack
    })
}
