//! What a starting or compacted agent is told. It all comes from the ledger; no model is called.

mod budget;
mod recovery;
mod repository;
mod sessions;
mod shared;
mod start;
pub mod status;
mod status_text;
mod uncommitted;

pub use recovery::recovery;
pub use start::{Audience, briefing};
