use std::time::Duration;

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use crate::ledger::journal::Line;
use crate::ledger::schema::{Edit, Removal, StepStatus, Verdict};
use crate::ledger::{Body, Ledger, Outcome, Record, SessionId, State};
use crate::session::{ActorNames, names};
use crate::util::table::{DIM, GREEN, RED, Table, YELLOW, paint};
use crate::util::text::{code, count, list, one_line, quote};
use crate::util::time::Timestamp;

const SHOWN_BY_DEFAULT: usize = 50;

/// What has happened in this project, the oldest first
#[derive(clap::Args)]
pub struct Args {
    /// Only this session, by name or id
    #[arg(long, value_name = "SESSION")]
    session: Option<String>,
    /// Keep printing what happens
    #[arg(short, long)]
    follow: bool,
    /// Only the last N entries [default: 50, or all with --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

struct Printer {
    session: Option<SessionId>,
    json: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let ledger = invocation.project().ledger;
        let state = ledger.read()?;
        let printer = Printer {
            session: self
                .session
                .map(|name| names::find(&state, &name))
                .transpose()?,
            json: invocation.json,
        };
        match self
            .limit
            .or((!invocation.json).then_some(SHOWN_BY_DEFAULT))
        {
            Some(limit) => {
                let mut latest = Vec::new();
                state.search_backwards(
                    |line| printer.may_want(line),
                    |record| {
                        latest.extend(Some(record).filter(|record| printer.wants(record)).cloned());
                        latest.len() < limit
                    },
                )?;
                printer.print(&state, latest.iter().take(limit).rev())?;
            }
            None => state.read_forwards(|lines| printer.print_lines(&state, lines))?,
        }
        if self.follow {
            printer.follow(&ledger, &state)
        } else {
            Ok(())
        }
    }
}

impl Printer {
    fn may_want(&self, line: Line<'_>) -> bool {
        self.session
            .as_ref()
            .is_none_or(|session| line.may_mention(&session.id))
    }

    fn wants(&self, record: &Record) -> bool {
        self.session
            .as_ref()
            .is_none_or(|session| *session == record.actor.session)
            && (self.json || describe(record).is_some())
    }

    fn print_lines(&self, state: &State, lines: &mut dyn Iterator<Item = Line<'_>>) -> Result<()> {
        let wanted = lines
            .filter(|line| self.may_want(*line))
            .filter(|line| line.record().is_some_and(|record| self.wants(record)));
        if self.json {
            console::print_bytes(
                &wanted
                    .flat_map(|line| [line.bytes, b"\n"])
                    .collect::<Vec<_>>()
                    .concat(),
            )
        } else {
            self.print(state, wanted.filter_map(Line::record))
        }
    }

    fn print<'a>(&self, state: &State, records: impl Iterator<Item = &'a Record>) -> Result<()> {
        if self.json {
            return console::json_lines(records);
        }
        let (who, mut table) = (ActorNames::new(state, Timestamp::now()), Table::default());
        for (record, (kind, detail)) in
            records.filter_map(|record| Some((record, describe(record)?)))
        {
            let call = record
                .call
                .as_ref()
                .map_or(" ".repeat(8), |call| call.short());
            table.row([
                paint(DIM, format!("{:11}", record.at.ago(who.now))),
                format!("{:20}", who.name(&record.actor)),
                paint(DIM, call),
                format!("{kind:9}"),
                detail,
            ]);
        }
        console::print(table)
    }

    fn follow(&self, ledger: &Ledger, state: &State) -> Result<()> {
        let mut position = state.journal_end();
        loop {
            std::thread::sleep(Duration::from_millis(100));
            for chunk in ledger.journal().chunks(position) {
                // `forget` has rewritten the journal.
                let Ok(chunk) = chunk else {
                    position = ledger.read()?.journal_end();
                    break;
                };
                if chunk.complete_end() != position {
                    self.print_lines(&ledger.read()?, &mut chunk.lines())?;
                }
                position = chunk.complete_end();
            }
        }
    }
}

fn describe_edit(edit: &Edit) -> String {
    let what = match (edit.removal, edit.before, edit.after) {
        (Some(Removal::Discarded), ..) => paint(YELLOW, " (uncommitted work removed)"),
        (Some(Removal::Stashed), ..) => " (stashed)".into(),
        (Some(Removal::Moved), ..) => " (moved)".into(),
        (_, None, Some(_)) => " (new)".into(),
        (_, Some(_), None) => " (deleted)".into(),
        _ => String::new(),
    };
    let during = edit
        .uncertain
        .first()
        .map(|suspect| format!(", or by the call {}", suspect.call.short()));
    format!("{}{what}{}", edit.path, during.unwrap_or_default())
}

/// `None` for bookkeeping, which only `--json` shows.
fn describe(record: &Record) -> Option<(&'static str, String)> {
    Some(match &record.body {
        Body::Start(start) => ("start", format!("{:?}", start.source).to_lowercase()),
        Body::AgentStart { agent_type } => ("start", one_line(agent_type, 40)),
        Body::AgentStop => ("stop", String::new()),
        Body::Prompt { text } if !text.is_empty() => ("prompt", quote(text, 100)),
        Body::Plan { steps } => (
            "plan",
            format!(
                "{} of {} done",
                steps
                    .iter()
                    .filter(|step| step.status == StepStatus::Completed)
                    .count(),
                count(steps.len(), "step")
            ),
        ),
        Body::Command(command) => {
            let style = [(Outcome::Passed, GREEN), (Outcome::Failed, RED)]
                .into_iter()
                .find(|(outcome, _)| *outcome == command.outcome);
            (
                "command",
                format!(
                    "{} {}",
                    code(&command.command, 90),
                    paint(
                        style.map_or(DIM, |(_, style)| style),
                        command.outcome.as_str()
                    )
                ),
            )
        }
        Body::Edit(edit) => ("edit", describe_edit(edit)),
        Body::Committed { paths, .. } => ("committed", list(paths, 4)),
        Body::Commit { id, .. } => ("commit", id.short()),
        Body::Finding(finding) => {
            let kind = match finding.verdict {
                Verdict::Advised => "advised",
                Verdict::Refused | Verdict::Denied => "refused",
                Verdict::Confirmed => "confirmed",
                Verdict::Prolonged => "continued",
            };
            let headline = finding
                .text
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("hookledger: ")
                .trim_end_matches(':');
            (
                kind,
                format!(
                    "{}: {}",
                    paint(YELLOW, finding.rule),
                    one_line(headline, 140)
                ),
            )
        }
        Body::Allow { key, .. } => ("allow", crate::ledger::schema::allow_code(*key)),
        Body::Check { check, .. } => (
            "check",
            format!("{} {}", code(&check.command, 90), check.outcome.as_str()),
        ),
        Body::Claim(claim) => ("claim", claim.area.to_string()),
        Body::Release { areas } => ("release", list(areas, 4)),
        Body::Message(message) => ("message", quote(&message.text, 100)),
        Body::Note { note } => ("note", format!("{} {}", note.id, quote(&note.text, 100))),
        Body::Task { task } => (
            "task",
            format!("{} {} {}", task.id, quote(&task.title, 80), task.status),
        ),
        Body::Handover(handover) => ("handover", quote(&handover.done, 100)),
        Body::Compact => ("compact", String::new()),
        Body::Stop {
            interrupted: true, ..
        } => ("interrupt", String::new()),
        Body::Stop { reply, .. } => (
            "stop",
            if reply.is_empty() {
                String::new()
            } else {
                quote(reply, 100)
            },
        ),
        Body::End { .. } => ("end", String::new()),
        _ => return None,
    })
}
