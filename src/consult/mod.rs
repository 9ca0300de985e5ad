//! Jobs that use Codex. Each spends tokens, so each runs only when someone asks.

pub mod query;
mod runner;
pub mod story;
pub mod summarize;

pub use runner::{Request, SetupError};
