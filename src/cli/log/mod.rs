//! `hookledger log`.

mod entry;
mod filter;
mod turns;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use self::filter::Filter;
use super::console;
use super::invocation::Invocation;
use super::sessions::parse_moment;
use crate::ledger::journal::Line;
use crate::ledger::schema::Source;
use crate::ledger::{Body, Ledger, Record, SessionId, State};
use crate::session::{ActorNames, names};
use crate::util::time::Timestamp;

const SHOWN_BY_DEFAULT: usize = 50;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(100);

/// What has happened in this project, turn by turn, the oldest first
#[derive(clap::Args)]
pub struct LogArgs {
    /// Only what changed this file or directory
    path: Option<PathBuf>,
    /// Only this session, by name or id
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only since then: 3h, 2026-05-01 or a full time
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Keep printing what happens
    #[arg(short, long)]
    follow: bool,
    /// Only the latest N entries [default: 50, or all with --since or --json]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl LogArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let state = project.ledger.read()?;
        let filter = Filter {
            session: self
                .session
                .map(|name| names::find(&state, &name))
                .transpose()?,
            since: self.since,
            path: self
                .path
                .map(|path| project.typed_path(&invocation.dir, &path))
                .transpose()?,
            json: invocation.json,
        };
        let mut printer = LogPrinter {
            filter,
            above: None,
        };

        match self.limit {
            None if invocation.json => {
                state.read_forwards(|lines| printer.print_lines(&state, lines))?
            }
            limit => {
                let usual = if self.since.is_some() {
                    usize::MAX
                } else {
                    SHOWN_BY_DEFAULT
                };
                printer.print_latest(&state, limit.unwrap_or(usual), !self.follow)?;
            }
        }
        if self.follow {
            printer.follow(&project.ledger, &state)?;
        }
        Ok(())
    }
}

struct LogPrinter {
    filter: Filter,
    /// The session whose entries were printed last.
    above: Option<SessionId>,
}

impl LogPrinter {
    fn print_latest(&mut self, state: &State, limit: usize, may_page: bool) -> Result<()> {
        let records = self.latest(state, limit)?;
        if self.filter.json {
            return console::json_lines(&records);
        }

        let names = ActorNames::new(state, Timestamp::now());
        let text = turns::render(&names, records.iter(), &mut self.above);
        if may_page {
            console::print_paged(text)
        } else {
            console::print(text)
        }
    }

    /// The oldest first. For text, the prompts of their turns are among them, and do not count.
    fn latest(&self, state: &State, limit: usize) -> Result<Vec<Record>> {
        let filter = &self.filter;
        let mut records = Vec::new();
        let mut count = 0;
        let mut lacking_prompt: HashSet<SessionId> = HashSet::new();
        state.search_backwards(
            |line| filter.may_want(line),
            |record| {
                let session = &record.actor.session;
                let is_prompt = turns::prompt_of(record).is_some();
                let is_heading = is_prompt && lacking_prompt.remove(session);
                let is_wanted = count < limit && filter.wants(record);
                if is_wanted || is_heading {
                    records.push(record.clone());
                    count += usize::from(is_wanted);
                }

                if matches!(&record.body, Body::Start(start) if !matches!(start.source, Source::Compact | Source::Resume)) {
                    lacking_prompt.remove(session);
                } else if is_wanted && !is_prompt && !filter.json && session.is_agent() {
                    lacking_prompt.insert(session.clone());
                }
                (count < limit && !filter.is_too_old(record)) || !lacking_prompt.is_empty()
            },
        )?;
        records.reverse();
        Ok(records)
    }

    /// Prints what is added to the journal after `state`, until the process is interrupted.
    fn follow(&mut self, ledger: &Ledger, state: &State) -> Result<()> {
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
    fn print_lines(
        &mut self,
        state: &State,
        lines: &mut dyn Iterator<Item = Line<'_>>,
    ) -> Result<()> {
        let filter = &self.filter;
        let wanted = lines.filter(|line| {
            filter.may_want(*line) && line.record().is_some_and(|record| filter.wants(record))
        });
        if !filter.json {
            let names = ActorNames::new(state, Timestamp::now());
            return console::print(turns::render(
                &names,
                wanted.filter_map(Line::record),
                &mut self.above,
            ));
        }

        let mut bytes = Vec::new();
        for line in wanted {
            bytes.extend_from_slice(line.bytes);
            bytes.push(b'\n');
        }
        console::print_bytes(&bytes)
    }
}
