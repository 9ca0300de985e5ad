//! Claude Code's tools, and what its transcript adds to a payload.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::transcript_tail::{Found, lines_with, search_tail};
use super::wire::{Field, Payload, ToolInput};
use super::{Report, Tool};
use crate::ledger::schema::{Step, StepStatus};
use crate::ledger::{CallId, Outcome};
use crate::shell::{How, Read, Target, Write};

#[derive(Deserialize)]
struct Todo {
    content: String,
    #[serde(default)]
    status: StepStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct BashResponse<'a> {
    interrupted: Field<'a>,
    background_task_id: Field<'a>,
    return_code_interpretation: Field<'a>,
}

pub(super) fn is_generated(prompt: &str) -> bool {
    prompt.trim_start().starts_with("<task-notification>")
}

pub(super) fn tool(payload: &Payload<'_>, cwd: &str) -> Tool {
    let input: ToolInput<'_> = payload.tool_input.get().unwrap_or_default();
    let file = input
        .file_path
        .text()
        .or_else(|| input.notebook_path.text())
        .map(|path| Target::resolve(cwd, &path));
    match (payload.tool_name.text().unwrap_or_default().as_str(), file) {
        ("Bash", _) => input.command.text().map_or(Tool::Other, Tool::Shell),
        ("Read", Some(target)) => {
            let last_line = input
                .limit
                .get::<usize>()
                .map(|limit| limit.saturating_add(input.offset.or_default()));
            Tool::Read(Read { target, last_line })
        }
        ("Write", Some(file)) => Tool::Edit(vec![Write::new(file, How::Overwrite)]),
        ("Edit" | "MultiEdit" | "NotebookEdit", Some(file)) => {
            Tool::Edit(vec![Write::new(file, How::Edit)])
        }
        ("TodoWrite", _) => {
            let todos = input.todos.or_default::<Vec<Todo>>().into_iter();
            Tool::Plan(
                todos
                    .map(|todo| Step {
                        text: todo.content,
                        status: todo.status,
                    })
                    .collect(),
            )
        }
        (name, _) if name.starts_with("mcp__") && name.contains("hookledger__") => Tool::Ours,
        _ => Tool::Other,
    }
}

/// There is no exit code: a failure has an event of its own, except for `grep` and its like.
pub(super) fn report(event: &str, payload: &Payload<'_>) -> Report {
    let response: BashResponse<'_> = payload.tool_response.get().unwrap_or_default();
    if response.background_task_id.is_present() {
        Report::Running
    } else if payload.is_interrupt.is_true() || response.interrupted.is_true() {
        Report::Ended(Outcome::Unknown)
    } else if event == "PostToolUseFailure" || response.return_code_interpretation.is_present() {
        Report::Ended(Outcome::Failed)
    } else {
        Report::Ended(Outcome::Passed)
    }
}

/// The id of the model's response that holds `call`.
fn response_of(transcript: &Path, call: &CallId) -> Option<String> {
    #[derive(Deserialize)]
    struct Line {
        message: Message,
    }
    #[derive(Deserialize)]
    struct Message {
        id: String,
    }
    search_tail(transcript, |tail| {
        let found = lines_with(tail, call.0.as_bytes())
            .find_map(|line| serde_json::from_slice::<Line>(line).ok());
        found.map_or(Found::NotYet, |line| Found::It(line.message.id))
    })
}

/// The transcript lags behind the hooks, so it is given a moment.
pub(super) fn are_from_different_responses(
    transcript: &Path,
    first: &CallId,
    second: &CallId,
) -> Option<bool> {
    transcript.exists().then_some(())?;
    (0..10).find_map(|attempt| {
        std::thread::sleep(Duration::from_millis(if attempt == 0 { 0 } else { 20 }));
        Some(response_of(transcript, first)? != response_of(transcript, second)?)
    })
}
