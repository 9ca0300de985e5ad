use anyhow::Result;
use serde_json::json;

use super::{Invocation, console};
use crate::briefing::{Audience, briefing};
use crate::observe::Picture;

/// Print the briefing that a new session would get
#[derive(clap::Args)]
pub struct Args {
    /// How many earlier sessions to describe
    #[arg(long, value_name = "N", default_value_t = 3)]
    limit: usize,
    /// The most bytes to print [default: 2000]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        // The final newline counts too.
        let max_bytes =
            self.max_bytes.unwrap_or_else(|| project.settings().briefing_bytes()).saturating_sub(1);
        let text = briefing(
            &Picture::take(&project)?,
            &Audience { session: None, max_bytes, max_sessions: self.limit },
        );
        match text {
            text if invocation.json => console::json(&json!({"briefing": text})),
            text if text.is_empty() => Ok(()),
            text => console::say(text),
        }
    }
}
