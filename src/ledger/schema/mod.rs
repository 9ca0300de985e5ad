//! The stored format: every type that is written to the journal.
//!
//! Fields and names are only ever added. Nothing here comes from a layer above, so no change
//! elsewhere can alter what is on disk, and `tests/fixtures/format-1` pins how each type is
//! spelled. Many of these types are also inside the saved views, where the order of fields and
//! variants counts too.

mod actor;
mod call;
mod content;
mod edit;
mod finding;
mod host;
mod path_set;
mod record;
mod session;
mod shared;
mod undo;
mod worktree;

pub use actor::{Actor, CallId, SessionId};
pub use call::{Call, Command, FileRead, Outcome};
pub use content::{Content, ObjectId, Store, VersionId, content_key, same_bytes, same_content};
pub use edit::{Author, CallRef, Edit, Head, MAX_BROUGHT, Removal};
pub use finding::{FindingRecord, Verdict, allow_code};
pub use host::Host;
pub use path_set::{GitStatus, PathFilter, PathGlob, PathSet};
pub use record::{Body, FORMAT, Record};
pub use session::{Source, Start, Step, StepStatus};
pub use shared::{
    CheckKind, CheckRun, Claim, Handover, Message, Note, NoteKind, Priority, Task, TaskStatus,
};
pub use undo::{Loss, LostFile, TurnId, Undo};
pub use worktree::{HeadMark, WorktreeId};

#[cfg(test)]
mod tests;
