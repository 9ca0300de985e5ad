//! The rules: what is refused, and what is pointed out.
//!
//! | Step | Value | Where | I/O |
//! |---|---|---|---|
//! | What the call would do to whose work | [`Facts`] | `gather/` | yes |
//! | What each rule makes of that | `Finding` | `rules/`, a file for each | no |
//! | Whether a refusal was read | [`Repeats`] | `repeats` | yes |
//! | Whether the call runs | `Decision` | `decision/` | no |
//! | What to say and to record | [`Response`] | `response`, `wording` | yes |
//!
//! After a call the facts are an [`Aftermath`], and at the end of a turn [`TurnFacts`].
//! `safety_net` has what happens when a discard cannot be judged or kept.

pub mod allow;
mod decision;
#[cfg(test)]
mod example;
mod facts;
mod finding;
mod gather;
mod impact;
mod loss_report;
mod notices;
mod repeats;
mod response;
pub mod rules;
pub mod safety_net;
mod summary;
mod unversioned;
mod wording;

pub use decision::{Decision, decide, decide_after_tool, decide_at_turn_end};
pub use facts::{Aftermath, Facts, TurnFacts};
pub use gather::{EndedCall, PendingCall, Unreachable};
pub use notices::{large_backup_notice, unkept_notices};
pub use repeats::Repeats;
pub use response::{Promises, Response};
pub use summary::summarize_findings;
pub use unversioned::Unversioned;
pub use wording::Wording;
