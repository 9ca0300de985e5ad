//! What a starting or compacted agent is told. It is all drawn from the ledger; no model is called.

mod budget;
mod recovery;
mod shared;
mod start;
pub mod status;

pub use recovery::recovery;
pub use start::{Audience, briefing};
