//! The stored format.

mod actor;
mod content;
mod host;
mod record;
mod shared;
mod worktree;

pub use actor::{Actor, CallId, SessionId};
pub use content::{Content, ObjectId, Store, VersionId, content_key, same_content};
pub use host::Host;
pub use record::{
    Author, Body, Call, CallRef, Command, Edit, FORMAT, FileRead, FindingRecord, Head, MAX_BROUGHT,
    Outcome, Record, Removal, Source, Start, Step, StepStatus, Verdict, allow_code,
};
pub use shared::{
    CheckKind, CheckRun, Claim, Handover, Message, Note, NoteKind, Priority, Task, TaskStatus,
};
pub use worktree::{HeadMark, WorktreeId};
