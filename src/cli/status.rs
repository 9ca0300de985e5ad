use std::time::{Duration, Instant};

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use crate::briefing::status::Status;
use crate::changes::Overview;

const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

/// Who is live, on what, and whose each uncommitted file is
#[derive(clap::Args)]
pub struct Args {
    /// Stay up to date until interrupted
    #[arg(long)]
    watch: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let mut shown = String::new();
        loop {
            let began = Instant::now();
            let status = Status::of(&Overview::take(&invocation.project())?);
            let text = if invocation.json {
                serde_json::to_string(&status)? + "\n"
            } else {
                status.render()
            };
            if text != shown {
                if self.watch && !invocation.json && console::is_interactive() {
                    console::print_bytes(CLEAR_SCREEN)?;
                }
                if invocation.json {
                    console::print_bytes(text.as_bytes())
                } else {
                    console::print(&text)
                }?;
                shown = text;
            }
            if !self.watch {
                return Ok(());
            }
            // A very large worktree is looked at less often, so that watching stays cheap.
            std::thread::sleep(
                (began.elapsed() * 10).clamp(Duration::from_millis(500), Duration::from_secs(5)),
            );
        }
    }
}
