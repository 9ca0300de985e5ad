//! What one actor has seen and been told. This is all that a read-only call loads.

use serde::{Deserialize, Serialize};

use crate::host::describes_mcp_call;
use crate::ledger::journal::Line;
use crate::ledger::schema::{
    Command, FileRead, FindingRecord, Message, Source, Verdict, WorktreeId,
};
use crate::ledger::{Actor, Body, CallId, Outcome, Record, SessionId, State, View};
use crate::util::push_bounded;
use crate::util::text::shorten;
use crate::util::time::Timestamp;

const MAX_COMMANDS: usize = 8;
const MAX_COMMAND_BYTES: usize = 200;
const MAX_SEEN_FILES: usize = 1_000;
const MAX_TOLD: usize = 1_000;
const MAX_REFUSALS: usize = 32;
const MAX_INBOX: usize = 200;
const MAX_REMEMBERED_WORKTREES: usize = 8;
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
    /// The current turn counts from this moment, at which the one before it ended.
    pub turn_began: Timestamp,
    /// A hook has made this turn go on when it was about to end.
    pub is_prolonged: bool,
    pub commands: Vec<CommandRun>,
    pub refusals: Vec<Refusal>,
    /// Messages that wait for it, each with its sender and time.
    pub inbox: Vec<(Actor, Timestamp, Message)>,
    /// Worktrees of other projects in which it has worked.
    pub other_worktrees: Vec<WorktreeId>,
    seen_files: Vec<SeenFile>,
    /// Keys of the things that are said only once in a context.
    told: Vec<u64>,
}

/// Whether the actor is owed its task after a compaction. Hosts differ in which hook comes first
/// after one, so whichever does gives it.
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

/// A call that was refused, and what has happened about it since.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    /// See [`FindingRecord::key`].
    pub key: u64,
    pub at: Timestamp,
    pub call: Option<CallId>,
    pub transcript_length: Option<u64>,
    /// A person ran `hookledger allow`.
    pub allowed: bool,
    /// The call was repeated and let through.
    pub confirmed: bool,
}

/// How much the actor knows of a file. Each time is that of a change to the file.
#[derive(Debug, Serialize, Deserialize)]
struct SeenFile {
    file: u32,
    /// The newest change after which the actor read the whole file.
    read: Option<Timestamp>,
    /// The newest change that it has made itself, or has seen any part of.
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
        self.seen_file(file)?.read
    }

    pub fn last_touched(&self, file: u32) -> Option<Timestamp> {
        Some(self.seen_file(file)?.touched)
    }

    pub fn refusal(&self, key: u64) -> Option<&Refusal> {
        self.refusals.iter().find(|refusal| refusal.key == key)
    }

    fn seen_file(&self, file: u32) -> Option<&SeenFile> {
        self.seen_files.iter().find(|seen| seen.file == file)
    }

    fn introduce(&mut self, actor: &Actor) {
        self.known = true;
        // A start that was recorded while the journal could not be read does not know the origin.
        if actor.origin.is_some() {
            self.origin = actor.origin.clone();
        }
    }

    fn add_seen_file(&mut self, file: u32, changed: Timestamp, was_read_whole: bool) {
        let read = if was_read_whole {
            Some(changed)
        } else {
            self.last_read(file)
        };
        self.seen_files.retain(|seen| seen.file != file);
        push_bounded(
            &mut self.seen_files,
            SeenFile {
                file,
                read,
                touched: changed,
            },
            MAX_SEEN_FILES,
        );
    }

    fn add_reads(&mut self, reads: &[FileRead]) {
        for read in reads {
            self.add_seen_file(read.file, read.changed, !read.partial);
        }
    }

    fn add_command(&mut self, command: &Command, at: Timestamp) {
        let run = CommandRun {
            command: shorten(&command.command, MAX_COMMAND_BYTES),
            outcome: command.outcome,
            read_only: command.read_only,
            at,
        };
        self.commands
            .retain(|earlier| earlier.command != run.command);
        if self.commands.len() >= MAX_COMMANDS {
            // A few `grep`s or calls of a browser's tools must not push out the last test.
            let is_minor = |run: &CommandRun| run.read_only || describes_mcp_call(&run.command);
            let oldest_minor = self.commands.iter().position(is_minor);
            self.commands.remove(oldest_minor.unwrap_or(0));
        }
        self.commands.push(run);
    }

    fn add_finding(&mut self, finding: &FindingRecord, record: &Record) {
        let earlier = self
            .refusals
            .iter_mut()
            .find(|refusal| refusal.key == finding.key);
        match (finding.verdict, earlier) {
            (Verdict::Prolonged, _) => self.is_prolonged = true,
            (Verdict::Confirmed, Some(refusal)) => refusal.confirmed = true,
            (Verdict::Refused | Verdict::Denied, None) => {
                let refusal = Refusal {
                    key: finding.key,
                    at: record.at,
                    call: record.call.clone(),
                    transcript_length: finding.transcript_length,
                    allowed: false,
                    confirmed: false,
                };
                push_bounded(&mut self.refusals, refusal, MAX_REFUSALS);
            }
            _ => {}
        }
    }

    fn compact(&mut self) {
        self.recovery = Recovery::Due;
        self.told.clear();
        // The model no longer has the reasons for a refusal, so a repeat would not confirm it.
        self.refusals
            .retain(|refusal| refusal.allowed || refusal.confirmed);
    }

    fn end_turn(&mut self, at: Timestamp) {
        self.turn_began = at;
        self.is_prolonged = false;
    }
}

impl View for Context {
    const NAME: &'static str = "contexts";
    /// The session, and the subagent in it.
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
                self.introduce(&record.actor);
                if start.source == Source::Compact {
                    self.recovery = Recovery::None;
                }
            }
            Body::AgentStart { .. } => self.introduce(&record.actor),
            Body::Command(command) => {
                self.add_command(command, record.at);
                self.add_reads(&command.read);
            }
            Body::Read { read } => self.add_reads(read),
            Body::Edit(edit) => {
                self.add_seen_file(edit.worktree.file_key(&edit.path), edit.changed, false)
            }
            Body::Finding(finding) => self.add_finding(finding, record),
            Body::Allow { key, .. } => {
                if let Some(refusal) = self.refusals.iter_mut().find(|refusal| refusal.key == *key)
                {
                    refusal.allowed = true;
                }
            }
            Body::Told { keys } => {
                for key in keys {
                    push_bounded(&mut self.told, *key, MAX_TOLD);
                }
            }
            Body::Compact => self.compact(),
            Body::Recovered => self.recovery = Recovery::Given,
            Body::Message(message) => {
                let waiting = (record.actor.clone(), record.at, message.clone());
                push_bounded(&mut self.inbox, waiting, MAX_INBOX);
            }
            Body::Delivered { count, through } => {
                let oldest = self.inbox.iter().take(*count);
                let delivered = oldest.take_while(|(_, sent, _)| sent <= through).count();
                self.inbox.drain(..delivered);
            }
            Body::WorkedElsewhere { worktree } => {
                push_bounded(
                    &mut self.other_worktrees,
                    worktree.clone(),
                    MAX_REMEMBERED_WORKTREES,
                );
            }
            Body::Stop { .. } | Body::AgentStop => self.end_turn(record.at),
            // A prolonged turn that was cut short never reports its end, so the next prompt does.
            Body::Prompt { .. } if self.is_prolonged => self.end_turn(record.at),
            _ => {}
        }
    }
}
