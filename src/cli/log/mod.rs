//! `hookledger log`.

mod entry;

use std::time::Duration;

use anyhow::Result;

use self::entry::LogEntry;
use super::console;
use super::invocation::Invocation;
use crate::ledger::journal::Line;
use crate::ledger::{Ledger, Record, SessionId, State};
use crate::session::{ActorNames, names};
use crate::util::table::{DIM, Table, paint};
use crate::util::time::Timestamp;

const SHOWN_BY_DEFAULT: usize = 50;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

// The columns have fixed widths, so that the rows which `--follow` prints later line up too.
const TIME_WIDTH: usize = 11;
const ACTOR_WIDTH: usize = 20;
const CALL_WIDTH: usize = 8;
const KIND_WIDTH: usize = 9;

/// What has happened in this project, the oldest first
#[derive(clap::Args)]
pub struct LogArgs {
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

impl LogArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let ledger = invocation.project().ledger;
        let state = ledger.read()?;

        let session = match &self.session {
            Some(name) => Some(names::find(&state, name)?),
            None => None,
        };
        let printer = LogPrinter {
            session,
            json: invocation.json,
        };

        match self.limit {
            Some(limit) => printer.print_last(&state, limit)?,
            None if invocation.json => printer.print_all(&state)?,
            None => printer.print_last(&state, SHOWN_BY_DEFAULT)?,
        }
        if self.follow {
            printer.follow(&ledger, &state)?;
        }
        Ok(())
    }
}

struct LogPrinter {
    /// Only this session's records are printed.
    session: Option<SessionId>,
    json: bool,
}

impl LogPrinter {
    fn print_last(&self, state: &State, limit: usize) -> Result<()> {
        let mut newest_first = Vec::new();
        state.search_backwards(
            |line| self.may_want(line),
            |record| {
                if self.wants(record) {
                    newest_first.push(record.clone());
                }
                newest_first.len() < limit
            },
        )?;
        newest_first.truncate(limit);

        let records = newest_first.iter().rev();
        if self.json {
            console::json_lines(records)
        } else {
            print_table(state, records)
        }
    }

    fn print_all(&self, state: &State) -> Result<()> {
        state.read_forwards(|lines| self.print_lines(state, lines))
    }

    /// Prints what is added to the journal after `state`, until the process is interrupted.
    fn follow(&self, ledger: &Ledger, state: &State) -> Result<()> {
        let mut position = state.journal_end();
        loop {
            std::thread::sleep(FOLLOW_INTERVAL);

            for chunk in ledger.journal().chunks(position) {
                // The position is gone if `forget` has rewritten the journal. Go on from its end.
                let Ok(chunk) = chunk else {
                    position = ledger.read()?.journal_end();
                    break;
                };

                if chunk.complete_end() != position {
                    self.print_lines(&ledger.read()?, &mut chunk.lines())?;
                    position = chunk.complete_end();
                }
            }
        }
    }

    /// As JSON, the journal's own lines are printed byte for byte.
    fn print_lines(&self, state: &State, lines: &mut dyn Iterator<Item = Line<'_>>) -> Result<()> {
        let wanted = lines.filter(|line| self.wants_line(*line));
        if !self.json {
            return print_table(state, wanted.filter_map(Line::record));
        }

        let mut bytes = Vec::new();
        for line in wanted {
            bytes.extend_from_slice(line.bytes);
            bytes.push(b'\n');
        }
        console::print_bytes(&bytes)
    }

    /// Spares parsing most lines of other sessions.
    fn may_want(&self, line: Line<'_>) -> bool {
        match &self.session {
            Some(session) => line.may_mention(&session.id),
            None => true,
        }
    }

    fn wants_line(&self, line: Line<'_>) -> bool {
        self.may_want(line) && line.record().is_some_and(|record| self.wants(record))
    }

    fn wants(&self, record: &Record) -> bool {
        if let Some(session) = &self.session
            && *session != record.actor.session
        {
            return false;
        }
        self.json || LogEntry::of(record).is_some()
    }
}

fn print_table<'a>(state: &State, records: impl Iterator<Item = &'a Record>) -> Result<()> {
    let names = ActorNames::new(state, Timestamp::now());

    let mut table = Table::default();
    for record in records {
        let Some(entry) = LogEntry::of(record) else {
            continue;
        };
        let call = match &record.call {
            Some(call) => call.short(),
            None => " ".repeat(CALL_WIDTH),
        };

        table.row([
            paint(DIM, format!("{:TIME_WIDTH$}", record.at.ago(names.now))),
            format!("{:ACTOR_WIDTH$}", names.name(&record.actor)),
            paint(DIM, call),
            format!("{:KIND_WIDTH$}", entry.kind),
            entry.detail,
        ]);
    }
    console::print(table)
}
