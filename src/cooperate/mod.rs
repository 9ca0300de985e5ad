//! What agents and people do together on purpose: claims, messages, tasks and handovers.
//!
//! The command line and the MCP server are two faces over these calls.

pub mod claims;
pub mod handover;
pub mod messages;
mod operation;
pub mod tasks;
mod views;

use anyhow::{Result, ensure};
pub use operation::{Caller, Operation};
pub use views::{Claims, Tasks};

use crate::util::redact::redact;

/// Text that someone typed, ready to be stored. Too much is refused rather than cut.
pub fn stored_text(text: &str, what: &str, max_bytes: usize) -> Result<String> {
    let text = text.trim();
    ensure!(!text.is_empty(), "the {what} is empty");
    ensure!(
        text.len() <= max_bytes,
        "the {what} is {} bytes long; the limit is {max_bytes}",
        text.len()
    );
    Ok(redact(text).into_owned())
}

pub fn optional_text(text: Option<&str>, what: &str, max_bytes: usize) -> Result<String> {
    text.filter(|text| !text.trim().is_empty())
        .map_or(Ok(String::new()), |text| stored_text(text, what, max_bytes))
}
