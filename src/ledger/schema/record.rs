//! The lines of the journal. This is the stored format: fields are only ever added.

use serde::{Deserialize, Serialize};

use super::shared::{CheckRun, Claim, Handover, Message, Note, Task};
use super::{Actor, CallId, Content, HeadMark, Host, ObjectId, SessionId, WorktreeId};
use crate::settings::Rule;
use crate::shell::Target;
use crate::util::area::Area;
use crate::util::is_default;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// The journal format that this program writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
/// How many files [`Head::brought`] lists at most.
pub const MAX_BROUGHT: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Line", into = "Line")]
pub struct Record {
    pub at: Timestamp,
    pub actor: Actor,
    pub call: Option<CallId>,
    /// A hash of the payload, by which a twin hook at another level knows that it is not needed.
    pub event: Option<u32>,
    pub body: Body,
}

/// A record as it is spelled in the journal.
#[derive(Serialize, Deserialize)]
struct Line {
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

impl From<Line> for Record {
    fn from(
        Line {
            v,
            at,
            host,
            session,
            agent,
            origin,
            call,
            event,
            body,
        }: Line,
    ) -> Self {
        let actor = Actor {
            session: SessionId::new(host, session),
            agent,
            origin,
        };
        Self {
            at,
            actor,
            call,
            event,
            body: if v > FORMAT { Body::Unknown } else { body },
        }
    }
}

impl From<Record> for Line {
    fn from(
        Record {
            at,
            actor,
            call,
            event,
            body,
        }: Record,
    ) -> Self {
        let Actor {
            session: SessionId { host, id: session },
            agent,
            origin,
        } = actor;
        Self {
            v: FORMAT,
            at,
            host,
            session,
            agent,
            origin,
            call,
            event,
            body,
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
}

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
    /// The actor worked in a worktree of another project, which must hear when it stops.
    Visit {
        worktree: WorktreeId,
    },
    /// A worktree no longer exists.
    WorktreeGone {
        worktree: WorktreeId,
    },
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Startup,
    Resume,
    Clear,
    Compact,
    Fork,
    /// It joined through MCP or the command line, and no hook speaks for it.
    Tool,
    /// First seen at some other event than its start.
    #[serde(other)]
    Joined,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub source: Source,
    pub name: String,
    pub worktree: WorktreeId,
    #[serde(skip_serializing_if = "is_default")]
    pub transcript: Option<String>,
    /// A file that the host keeps locked while the session is loaded.
    #[serde(skip_serializing_if = "is_default")]
    pub life_lock: Option<String>,
    /// The session that was forked or cleared.
    #[serde(skip_serializing_if = "is_default")]
    pub continues: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    InProgress,
    Completed,
    #[default]
    #[serde(other)]
    Pending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub worktree: WorktreeId,
    /// The command line; absent for an editing tool, which changes only what it names.
    pub command: Option<String>,
    /// What the call is known to write.
    pub writes: Vec<Target>,
    /// What it is known to delete, or to put back as it is in `HEAD`.
    pub removes: Vec<Target>,
    /// The directories that it is known to make.
    pub directories: Vec<Target>,
    /// It may also write files that it does not name.
    pub open_ended: bool,
    /// It runs a git command that makes a commit or a stash.
    pub commits: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    #[default]
    Unknown,
}

impl Outcome {
    pub fn of_exit_code(code: i64) -> Self {
        if code == 0 {
            Self::Passed
        } else {
            Self::Failed
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Command {
    pub command: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Still running in the background.
    #[serde(skip_serializing_if = "is_default")]
    pub running: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub read: Vec<FileRead>,
}

/// An actor saw a file, whose last change was then at `changed`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRead {
    /// See [`WorktreeId::file_key`].
    pub file: u32,
    pub changed: Timestamp,
    /// It did not see to the end of the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}

/// Someone who changed a file since it last matched `HEAD`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub actor: Actor,
    /// When they last changed it, by the file system's clock.
    pub changed: Timestamp,
    /// The change came during a call of `actor`, but a person may have made it.
    pub uncertain: bool,
}

impl Author {
    /// Uncertain work is never one's own.
    pub fn is(&self, actor: &Actor) -> bool {
        !self.uncertain && self.actor.same_owner(actor)
    }
}

/// Where the content that an edit replaced went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    Committed,
    Stashed,
    Moved,
    Discarded,
}

/// A call that was running when a change of uncertain origin was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallRef {
    pub actor: Actor,
    pub call: CallId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// `None` is an absent file.
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub changed: Timestamp,
    /// The file matches `HEAD` afterwards.
    #[serde(skip_serializing_if = "is_default")]
    pub clean: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub ignored: bool,
    #[serde(rename = "fate", skip_serializing_if = "is_default")]
    pub removal: Option<Removal>,
    /// The content came back from a stash, a version or another path, and with it these authors.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: Vec<Author>,
    #[serde(skip_serializing_if = "is_default")]
    pub uncertain: Vec<CallRef>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Head {
    pub worktree: WorktreeId,
    pub repository: RepoPath,
    pub mark: HeadMark,
    /// The commit before, if the move changed files that have no edit, as a pull or a reset does.
    #[serde(skip_serializing_if = "is_default")]
    pub from: Option<ObjectId>,
    /// The first of those files, each with a key of its content before and after.
    #[serde(skip_serializing_if = "is_default")]
    pub brought: Vec<(RepoPath, u32, u32)>,
}

impl Edit {
    /// Who made it, given the actor of its record.
    pub fn author(&self, recorded: &Actor) -> Author {
        let suspect = self.uncertain.first().map(|suspect| &suspect.actor);
        Author {
            actor: suspect.unwrap_or(recorded).clone(),
            changed: self.changed,
            uncertain: suspect.is_some(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingRecord {
    pub rule: Rule,
    pub verdict: Verdict,
    /// Stands for the actor, the call's text and the facts; a change in any of them gives a new key.
    pub key: u64,
    pub text: String,
    /// The length of the transcript at the time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub transcript_length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Advised,
    /// Refused until repeated.
    Refused,
    /// Refused until a person allows it.
    Denied,
    /// Repeated or allowed, and let through.
    Confirmed,
    /// The turn was made to go on.
    Prolonged,
}

/// What a person gives to `hookledger allow`.
pub fn allow_code(key: u64) -> String {
    format!("{:06x}", key & 0xff_ffff)
}
