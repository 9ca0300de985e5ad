//! Checks and redacts the text that someone typed, before it is stored.

use anyhow::{Result, ensure};

use crate::util::redact::redact;

/// Trims and redacts `text`. Empty or overlong text is an error, which calls it the `what`.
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

/// Like [`stored_text`], but absent or blank text gives an empty string.
pub fn optional_text(text: Option<&str>, what: &str, max_bytes: usize) -> Result<String> {
    match text {
        Some(text) if !text.trim().is_empty() => stored_text(text, what, max_bytes),
        _ => Ok(String::new()),
    }
}
