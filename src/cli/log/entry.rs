//! How `hookledger log` words each kind of record.

use crate::ledger::schema::{
    Command, Edit, FindingRecord, Removal, Step, StepStatus, Verdict, allow_code,
};
use crate::ledger::{Body, Outcome, Record};
use crate::util::table::{DIM, GREEN, RED, YELLOW, paint};
use crate::util::text::{code, count, list, one_line, quote};

const SHOWN_PATHS: usize = 4;
const SHOWN_AGENT_TYPE_BYTES: usize = 40;
const SHOWN_TITLE_BYTES: usize = 80;
const SHOWN_COMMAND_BYTES: usize = 90;
const SHOWN_TEXT_BYTES: usize = 100;
const SHOWN_FINDING_BYTES: usize = 140;

pub(super) struct LogEntry {
    pub kind: &'static str,
    pub detail: String,
}

impl LogEntry {
    /// `None` for bookkeeping, which only `--json` shows.
    pub fn of(record: &Record) -> Option<Self> {
        let entry = match &record.body {
            Body::Start(start) => Self::new("start", format!("{:?}", start.source).to_lowercase()),
            Body::AgentStart { agent_type } => {
                Self::new("start", one_line(agent_type, SHOWN_AGENT_TYPE_BYTES))
            }
            Body::AgentStop => Self::bare("stop"),
            Body::Prompt { text } if !text.is_empty() => Self::new("prompt", quoted(text)),
            Body::Plan { steps } => Self::new("plan", plan_detail(steps)),
            Body::Command(command) => Self::new("command", command_detail(command)),
            Body::Edit(edit) => Self::new("edit", edit_detail(edit)),
            Body::Committed { paths, .. } => Self::new("committed", list(paths, SHOWN_PATHS)),
            Body::Commit { id, .. } => Self::new("commit", id.short()),
            Body::Undo(undo) => {
                let kind = if undo.redoes.is_some() {
                    "redo"
                } else {
                    "undo"
                };
                Self::new(
                    kind,
                    format!(
                        "{} in {}",
                        count(undo.turns.len(), "turn"),
                        list(&undo.paths, SHOWN_PATHS)
                    ),
                )
            }
            Body::Lost(loss) => {
                let paths = list(loss.files.iter().map(|file| &file.path), SHOWN_PATHS);
                Self::new("lost", paint(YELLOW, format!("others' work in {paths}")))
            }
            Body::Finding(finding) => Self::new(finding_kind(finding), finding_detail(finding)),
            Body::Allow { key, .. } => Self::new("allow", allow_code(*key)),
            Body::Check { check, .. } => {
                let command = code(&check.command, SHOWN_COMMAND_BYTES);
                Self::new("check", format!("{command} {}", check.outcome.as_str()))
            }
            Body::Claim(claim) => Self::new("claim", claim.area.to_string()),
            Body::Release { areas } => Self::new("release", list(areas, SHOWN_PATHS)),
            Body::Message(message) if !message.is_report || record.call.is_none() => {
                Self::new("message", quoted(&message.text))
            }
            Body::Note { note } => Self::new("note", format!("{} {}", note.id, quoted(&note.text))),
            Body::Task { task } => {
                let title = quote(&task.title, SHOWN_TITLE_BYTES);
                Self::new("task", format!("{} {title} {}", task.id, task.status))
            }
            Body::Handover(handover) => Self::new("handover", quoted(&handover.done)),
            Body::Compact => Self::bare("compact"),
            Body::Stop { interrupted, .. } if *interrupted => Self::bare("interrupt"),
            Body::Stop { reply, .. } if reply.is_empty() => Self::bare("stop"),
            Body::Stop { reply, .. } => Self::new("stop", quoted(reply)),
            Body::End { .. } => Self::bare("end"),
            _ => return None,
        };
        Some(entry)
    }

    fn new(kind: &'static str, detail: String) -> Self {
        Self { kind, detail }
    }

    fn bare(kind: &'static str) -> Self {
        Self::new(kind, String::new())
    }
}

fn quoted(text: &str) -> String {
    quote(text, SHOWN_TEXT_BYTES)
}

fn plan_detail(steps: &[Step]) -> String {
    let is_done = |step: &&Step| step.status == StepStatus::Completed;
    let done = steps.iter().filter(is_done).count();
    format!("{done} of {} done", count(steps.len(), "step"))
}

fn command_detail(command: &Command) -> String {
    let colour = match command.outcome {
        Outcome::Passed => GREEN,
        Outcome::Failed => RED,
        _ => DIM,
    };
    let outcome = paint(colour, command.outcome.as_str());
    format!("{} {outcome}", code(&command.command, SHOWN_COMMAND_BYTES))
}

fn edit_detail(edit: &Edit) -> String {
    let remark = match edit.removal {
        _ if edit.restored || (edit.before.is_none() && edit.clean && edit.removal.is_some()) => {
            " (restored)".into()
        }
        Some(Removal::Discarded) => paint(YELLOW, " (uncommitted work removed)"),
        Some(Removal::Stashed) => " (stashed)".into(),
        Some(Removal::Moved) => " (moved)".into(),
        _ if edit.before.is_none() && edit.after.is_some() => " (new)".into(),
        _ if edit.before.is_some() && edit.after.is_none() => " (deleted)".into(),
        _ => String::new(),
    };

    let mut detail = format!("{}{remark}", edit.path);
    if let Some(suspect) = edit.uncertain.first() {
        detail += &format!(", or by the call {}", suspect.call.short());
    }
    detail
}

fn finding_kind(finding: &FindingRecord) -> &'static str {
    match finding.verdict {
        Verdict::Advised => "advised",
        Verdict::Refused | Verdict::Denied => "refused",
        Verdict::Asked => "asked",
        Verdict::Confirmed => "confirmed",
        Verdict::Prolonged => "continued",
    }
}

fn finding_detail(finding: &FindingRecord) -> String {
    let first_line = finding.text.lines().next().unwrap_or_default();
    let headline = first_line
        .trim_start_matches("hookledger: ")
        .trim_end_matches(':');

    let rule = paint(YELLOW, &finding.rule);
    format!("{rule}: {}", one_line(headline, SHOWN_FINDING_BYTES))
}
