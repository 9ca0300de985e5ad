//! What one actor has seen and been told. This is all that a read-only call loads.

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Command, FileRead, FindingRecord, Message, Source, Verdict};
use crate::ledger::{Actor, Body, CallId, Outcome, Record, SessionId, State, View};
use crate::util::push_bounded;
use crate::util::text::shorten;
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

const MAX_COMMANDS: usize = 8;
const MAX_SEEN: usize = 1_000;
const MAX_TOLD: usize = 1_000;
const MAX_REFUSALS: usize = 32;
const MAX_INBOX: usize = 200;
const MAX_VISITED: usize = 8;
const MAX_EVENTS: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Context {
    /// The actor has been introduced by a start record.
    pub known: bool,
    pub origin: Option<String>,
    pub last_seen: Timestamp,
    /// Hashes of the latest payloads, the newest last.
    pub events: Vec<u32>,
    pub recovery: Recovery,
    /// When the last turn ended for good.
    pub turn_began: Timestamp,
    /// A Stop hook has made this turn go on.
    pub is_prolonged: bool,
    pub commands: Vec<CommandRun>,
    pub refusals: Vec<Refusal>,
    /// Messages that wait for it, each with its sender and time.
    pub inbox: Vec<(Actor, Timestamp, Message)>,
    /// Worktrees of other projects in which it has worked.
    pub visited: Vec<WorktreeId>,
    seen: Vec<Seen>,
    told: Vec<u64>,
}

/// Hosts differ in which hook comes first after a compaction, and in whether they announce one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recovery {
    #[default]
    None,
    Due,
    /// Given, but the compaction's own start event has yet to come.
    Given,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandRun {
    pub command: String,
    pub outcome: Outcome,
    pub read_only: bool,
    pub at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub key: u64,
    pub at: Timestamp,
    pub call: Option<CallId>,
    pub transcript_length: Option<u64>,
    pub allowed: bool,
    pub confirmed: bool,
}

/// The times of the newest change to a file that the actor has read, and has read or written.
#[derive(Debug, Serialize, Deserialize)]
struct Seen {
    file: u32,
    read: Option<Timestamp>,
    touched: Timestamp,
}

impl Context {
    pub fn of(state: &State, actor: &Actor) -> Self {
        state.view(&(actor.session.clone(), actor.agent.clone()))
    }

    pub fn was_told(&self, key: u64) -> bool {
        self.told.contains(&key)
    }

    pub fn last_read(&self, file: u32) -> Option<Timestamp> {
        self.seen.iter().find(|seen| seen.file == file)?.read
    }

    pub fn last_touched(&self, file: u32) -> Option<Timestamp> {
        self.seen
            .iter()
            .find(|seen| seen.file == file)
            .map(|seen| seen.touched)
    }

    pub fn refusal(&self, key: u64) -> Option<&Refusal> {
        self.refusals.iter().find(|refusal| refusal.key == key)
    }

    fn see(&mut self, file: u32, changed: Timestamp, by_reading: bool) {
        let read = if by_reading {
            Some(changed)
        } else {
            self.last_read(file)
        };
        self.seen.retain(|seen| seen.file != file);
        push_bounded(
            &mut self.seen,
            Seen {
                file,
                read,
                touched: changed,
            },
            MAX_SEEN,
        );
    }

    fn read(&mut self, sightings: &[FileRead]) {
        sightings
            .iter()
            .for_each(|sighting| self.see(sighting.file, sighting.changed, !sighting.partial));
    }

    /// Looking around is the first to be forgotten, so that it cannot crowd out the last test run.
    fn ran(
        &mut self,
        Command {
            command,
            outcome,
            read_only,
            ..
        }: &Command,
        at: Timestamp,
    ) {
        let run = CommandRun {
            command: shorten(command, 200),
            outcome: *outcome,
            read_only: *read_only,
            at,
        };
        self.commands
            .retain(|earlier| earlier.command != run.command);
        if self.commands.len() >= MAX_COMMANDS {
            self.commands.remove(
                self.commands
                    .iter()
                    .position(|run| run.read_only)
                    .unwrap_or(0),
            );
        }
        self.commands.push(run);
    }

    fn found(
        &mut self,
        &FindingRecord {
            key,
            verdict,
            transcript_length,
            ..
        }: &FindingRecord,
        record: &Record,
    ) {
        let earlier = self.refusals.iter_mut().find(|refusal| refusal.key == key);
        match (verdict, earlier) {
            (Verdict::Prolonged, _) => self.is_prolonged = true,
            (Verdict::Confirmed, Some(refusal)) => refusal.confirmed = true,
            (Verdict::Refused | Verdict::Denied, None) => {
                let (at, call) = (record.at, record.call.clone());
                let refusal = Refusal {
                    key,
                    at,
                    call,
                    transcript_length,
                    allowed: false,
                    confirmed: false,
                };
                push_bounded(&mut self.refusals, refusal, MAX_REFUSALS);
            }
            _ => {}
        }
    }
}

impl View for Context {
    const NAME: &'static str = "contexts";
    type Key = (SessionId, Option<String>);

    fn keys(record: &Record) -> Vec<Self::Key> {
        let actor = match &record.body {
            Body::Allow { to, .. } | Body::Message(Message { to, .. }) => to,
            _ => &record.actor,
        };
        if actor.session.is_agent() {
            vec![(actor.session.clone(), actor.agent.clone())]
        } else {
            Vec::new()
        }
    }

    fn may_concern((session, _): &Self::Key, line: Line<'_>) -> bool {
        line.may_mention(&session.id)
    }

    fn apply(&mut self, _: &Self::Key, record: &Record) {
        if let Some(event) = record.event {
            self.last_seen = record.at;
            push_bounded(&mut self.events, event, MAX_EVENTS);
        }
        match &record.body {
            Body::Start(start) => {
                (self.known, self.origin) = (true, record.actor.origin.clone());
                if start.source == Source::Compact {
                    self.recovery = Recovery::None;
                }
            }
            Body::AgentStart { .. } => {
                (self.known, self.origin) = (true, record.actor.origin.clone())
            }
            Body::Command(command) => {
                self.ran(command, record.at);
                self.read(&command.read);
            }
            Body::Read { read } => self.read(read),
            Body::Edit(edit) => self.see(edit.worktree.file_key(&edit.path), edit.changed, false),
            Body::Finding(finding) => self.found(finding, record),
            Body::Allow { key, .. } => {
                self.refusals
                    .iter_mut()
                    .filter(|refusal| refusal.key == *key)
                    .for_each(|refusal| refusal.allowed = true);
            }
            Body::Told { keys } => keys
                .iter()
                .for_each(|key| push_bounded(&mut self.told, *key, MAX_TOLD)),
            Body::Compact => {
                self.recovery = Recovery::Due;
                self.told.clear();
                // The reasons are gone from the model's context, so a repeat would be unread.
                self.refusals
                    .retain(|refusal| refusal.allowed || refusal.confirmed);
            }
            Body::Message(message) => push_bounded(
                &mut self.inbox,
                (record.actor.clone(), record.at, message.clone()),
                MAX_INBOX,
            ),
            Body::Delivered { count, through } => {
                self.inbox.drain(
                    ..self
                        .inbox
                        .iter()
                        .take(*count)
                        .take_while(|(_, at, _)| at <= through)
                        .count(),
                );
            }
            Body::Visit { worktree } => {
                push_bounded(&mut self.visited, worktree.clone(), MAX_VISITED)
            }
            Body::Stop { .. } | Body::AgentStop => {
                (self.turn_began, self.is_prolonged) = (record.at, false)
            }
            // The prolonged turn never reached its second Stop.
            Body::Prompt { .. } if self.is_prolonged => {
                (self.turn_began, self.is_prolonged) = (record.at, false)
            }
            Body::Recovered => self.recovery = Recovery::Given,
            _ => {}
        }
    }
}
