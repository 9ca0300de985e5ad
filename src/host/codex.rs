//! Codex's tools, and what its transcript adds to a payload.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;

use super::transcript_tail::{Found, lines_with, search_tail};
use super::wire::{Payload, ToolInput};
use super::{Report, Tool};
use crate::ledger::schema::{Step, StepStatus};
use crate::ledger::{CallId, Outcome};
use crate::shell::patch;
use crate::util::disk;

/// Codex writes one such line as each model request ends. Quotes inside a string are escaped, so text cannot match.
const REQUEST_MARK: &[u8] = b"\"token_count\"";

#[derive(Deserialize)]
struct PlanStep {
    step: String,
    #[serde(default)]
    status: StepStatus,
}

pub(super) fn tool(payload: &Payload<'_>, cwd: &str) -> Tool {
    if payload.review_only.is_true() || payload.tool_target_is_remote.is_true() {
        return Tool::Other;
    }
    let input: ToolInput<'_> = payload.tool_input.get().unwrap_or_default();
    match (payload.tool_name.text().as_deref(), input.command.text()) {
        (Some("Bash"), Some(command)) => Tool::Shell(command),
        (Some("apply_patch"), Some(text)) => Tool::Edit(patch::writes(&text, cwd)),
        (Some("update_plan"), _) => {
            let steps = input.plan.or_default::<Vec<PlanStep>>().into_iter();
            Tool::Plan(
                steps
                    .map(|step| Step {
                        text: step.step,
                        status: step.status,
                    })
                    .collect(),
            )
        }
        _ => Tool::Other,
    }
}

/// A patch that fails has no post event today, but its response would say so.
pub(super) fn report(tool: &Tool, payload: &Payload<'_>) -> Report {
    if matches!(tool, Tool::Shell(_)) {
        return Report::InTranscript;
    }
    let response = payload.tool_response.text().unwrap_or_default();
    let code = response
        .strip_prefix("Exit code: ")
        .and_then(|rest| rest.lines().next()?.parse().ok());
    Report::Ended(Outcome::of_exit_code(code.unwrap_or(0)))
}

#[derive(Deserialize)]
struct Line {
    payload: Execution,
}

/// An `item_completed` event, the `CommandExecution` in it, or an older `exec_command_end`.
#[derive(Deserialize)]
struct Execution {
    item: Option<Box<Execution>>,
    id: Option<String>,
    call_id: Option<String>,
    exit_code: Option<i64>,
    forked_from_id: Option<String>,
}

pub(super) fn exit_code(transcript: &Path, call: &CallId, matters: bool) -> Option<i64> {
    // A command that was polled may have ended some requests ago.
    let requests_back = if matters { 16 } else { 1 };
    search_tail(transcript, |tail| {
        let code = lines_with(tail, call.0.as_bytes()).find_map(|line| {
            let payload = serde_json::from_slice::<Line>(line).ok()?.payload;
            let execution = payload.item.as_deref().unwrap_or(&payload);
            execution
                .exit_code
                .filter(|_| execution.id.as_ref().or(execution.call_id.as_ref()) == Some(&call.0))
        });
        match code {
            Some(code) => Found::It(code),
            None if memmem::find_iter(tail, REQUEST_MARK).count() >= requests_back => {
                Found::Nothing
            }
            None => Found::NotYet,
        }
    })
}

pub(super) fn has_new_request(transcript: &Path, since: u64) -> Option<bool> {
    const MAX_BYTES: u64 = 16 << 20;
    let (file, size) = disk::open_regular(transcript)
        .ok()
        .filter(|(_, size)| *size >= since)?;
    let added = disk::read_range(&file, since.max(size.saturating_sub(MAX_BYTES)), size).ok()?;
    Some(memmem::find(&added, REQUEST_MARK).is_some())
}

pub(super) fn forked_from(transcript: &Path) -> Option<String> {
    let mut first_line = Vec::new();
    BufReader::new(disk::open_regular(transcript).ok()?.0.take(4 << 20))
        .read_until(b'\n', &mut first_line)
        .ok()?;
    serde_json::from_slice::<Line>(&first_line)
        .ok()?
        .payload
        .forked_from_id
}

pub(super) fn life_lock(transcript: &Path, session: &str) -> Option<PathBuf> {
    let home = transcript
        .ancestors()
        .find(|dir| dir.ends_with("sessions"))?
        .parent()?;
    Some(home.join(format!("thread-writer-locks/{session}.lock")))
}
