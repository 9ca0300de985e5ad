//! One line of the journal: who did what, and when.

use serde::{Deserialize, Serialize};

use super::{
    Actor, Author, Call, CallId, CheckRun, Claim, Command, Content, Edit, FileRead, FindingRecord,
    Handover, Head, Host, Loss, Message, Note, ObjectId, SessionId, Start, Step, Task, Undo,
    WorktreeId,
};
use crate::util::area::Area;
use crate::util::is_default;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// The journal format that this program writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// One line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredRecord", into = "StoredRecord")]
pub struct Record {
    pub at: Timestamp,
    pub actor: Actor,
    pub call: Option<CallId>,
    /// A hash of the payload. Hooks installed at two levels both get it, and the second one
    /// knows from this that the event is already recorded.
    pub event: Option<u32>,
    pub body: Body,
}

/// A record as it is spelled in the journal.
#[derive(Serialize, Deserialize)]
struct StoredRecord {
    v: u32,
    at: Timestamp,
    host: Host,
    session: String,
    #[serde(default, skip_serializing_if = "is_default")]
    agent: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    origin: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    call: Option<CallId>,
    #[serde(default, skip_serializing_if = "is_default")]
    event: Option<u32>,
    #[serde(flatten)]
    body: Body,
}

impl From<StoredRecord> for Record {
    fn from(stored: StoredRecord) -> Self {
        let is_newer = stored.v > FORMAT;
        Self {
            at: stored.at,
            actor: Actor {
                session: SessionId::new(stored.host, stored.session),
                agent: stored.agent,
                origin: stored.origin,
            },
            call: stored.call,
            event: stored.event,
            body: if is_newer { Body::Unknown } else { stored.body },
        }
    }
}

impl From<Record> for StoredRecord {
    fn from(record: Record) -> Self {
        Self {
            v: FORMAT,
            at: record.at,
            host: record.actor.session.host,
            session: record.actor.session.id,
            agent: record.actor.agent,
            origin: record.actor.origin,
            call: record.call,
            event: record.event,
            body: record.body,
        }
    }
}

impl Record {
    pub fn new(at: Timestamp, actor: Actor, body: Body) -> Self {
        Self {
            at,
            actor,
            call: None,
            event: None,
            body,
        }
    }

    /// A record that is no agent's doing, such as a change between calls.
    pub fn outside(at: Timestamp, body: Body) -> Self {
        Self::new(at, SessionId::outside().into(), body)
    }
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    /// A session began, resumed, or was first seen.
    Start(Start),
    AgentStart {
        agent_type: String,
    },
    AgentStop,
    Prompt {
        text: String,
    },
    Plan {
        steps: Vec<Step>,
    },
    /// A call that may write is about to run.
    Call(Call),
    /// A shell call ended.
    Command(Command),
    /// A call of an editing tool ended.
    Patch,
    /// A call of a reading tool ended.
    Read {
        read: Vec<FileRead>,
    },
    Edit(Edit),
    /// These files match `HEAD` again, with their content unchanged.
    Committed {
        worktree: WorktreeId,
        paths: Vec<RepoPath>,
    },
    /// `HEAD` moved away from under this file, as with `git reset --soft`.
    Uncommitted {
        worktree: WorktreeId,
        path: RepoPath,
        content: Option<Content>,
        authors: Vec<Author>,
        ignored: bool,
    },
    /// What only git's index holds for this file now, and what it held that is now nowhere.
    Staged {
        worktree: WorktreeId,
        path: RepoPath,
        content: Option<Content>,
        dropped: Option<Content>,
    },
    /// Where a repository's `HEAD` and stash stood at a scan.
    Head(Head),
    /// The actor made a commit or a stash.
    Commit {
        id: ObjectId,
        #[serde(default, skip_serializing_if = "is_default")]
        holds_others_work: bool,
    },
    /// The actor made an ignored directory or a nested repository.
    Directory {
        worktree: WorktreeId,
        path: RepoPath,
    },
    /// The actor worked in a worktree of another project, whose ledger must learn when it stops.
    #[serde(rename = "visit")]
    WorkedElsewhere {
        worktree: WorktreeId,
    },
    /// A worktree no longer exists.
    WorktreeGone {
        worktree: WorktreeId,
    },
    Undo(Undo),
    Lost(Loss),
    /// A person has seen the losses so far, and wants none of that work back.
    LossesDismissed,
    Finding(FindingRecord),
    /// A person let a refused call through.
    Allow {
        to: Actor,
        key: u64,
    },
    /// These things were said, and are not said again in this context.
    Told {
        keys: Vec<u64>,
    },
    Compact,
    /// The actor was given its task back after a compaction.
    Recovered,
    /// A turn ended.
    Stop {
        #[serde(default, skip_serializing_if = "is_default")]
        interrupted: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        reply: String,
    },
    End {
        #[serde(default, skip_serializing_if = "is_default")]
        cleared: bool,
    },
    Check {
        worktree: WorktreeId,
        check: CheckRun,
    },
    Claim(Claim),
    Release {
        areas: Vec<Area>,
    },
    Message(Message),
    /// The actor was given its oldest messages, none later than `through`.
    Delivered {
        count: usize,
        through: Timestamp,
    },
    Note {
        note: Note,
    },
    NoteRemoved {
        id: u32,
    },
    /// A task, as it is after a change.
    Task {
        task: Task,
    },
    TaskRemoved {
        id: u32,
    },
    Handover(Handover),
    /// The actor is about to call one of our MCP tools.
    Caller,
    /// Written by a newer hookledger.
    #[serde(other)]
    Unknown,
}
