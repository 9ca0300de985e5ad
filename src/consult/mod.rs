//! Jobs that use Codex. Each spends tokens, so each runs only when someone asks.

pub mod batch;
pub mod batch_file;
pub mod query;
mod runner;
pub mod story;
pub mod summarize;
pub mod summary_queue;

pub use runner::{CodexRequest, SetupError};
