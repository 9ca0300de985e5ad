//! What a call means to change, what did change on disk, and who changed it.
//!
//! | Step | Value | Files |
//! |---|---|---|
//! | What the call's words say | [`Intent`] | `intent`, `analysis`, `reach`, `reads` |
//! | What to look at | [`ScanScope`] | `scope` |
//! | What is on disk | [`Survey`] | `surveyor`, `survey`, `git_activity` |
//! | How that differs from the ledger | edits | `differences` |
//! | Who made each edit | `Attribution` | `attribution`, which is pure |
//! | Whose work it replaced or brought back | | `authors`, `removal` |
//! | All of it, with the records | [`Snapshot`] | `snapshot`, `git_records`, `directories` |
//! | What the call endangers beyond all that | [`Exposure`] | `exposure` |
//!
//! The records are folded into [`Files`], which is what the next survey is compared with.
//!
//! When someone asks, a [`Timeline`] reads them back as turns and changes, and [`LineAuthors`] diffs
//! a file's versions in order.

mod analysis;
mod attribution;
mod authors;
mod call_record;
mod differences;
mod directories;
mod disk_surroundings;
mod evidence;
mod expand;
mod exposure;
mod files;
mod files_fold;
mod finished_call;
mod git_activity;
mod git_records;
mod intent;
mod lines;
mod overview;
mod reach;
mod reads;
mod removal;
mod scope;
mod snapshot;
mod survey;
mod surveyor;
mod timeline;
mod uncommitted;

pub use exposure::{ExposedArea, ExposingCall, Exposure, Place, Threat};
pub use files::{Files, WorktreeFiles};
pub use finished_call::FinishedCall;
pub use intent::Intent;
pub use lines::{Detail, LineAuthors, LineChange, Share};
pub use overview::Overview;
pub use reach::{Locator, OtherWorktrees};
pub use reads::{ShownFile, files_shown};
pub use scope::ScanScope;
pub use snapshot::Snapshot;
pub use survey::Survey;
pub use surveyor::Surveyor;
pub use timeline::{Change, Reach, Timeline, Turn, UndoRecord};
pub use uncommitted::Uncommitted;
