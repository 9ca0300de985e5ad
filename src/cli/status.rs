//! `hookledger status`.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use super::keyboard::Keyboard;
use crate::briefing::status::ProjectStatus;
use crate::changes::Overview;
use crate::ledger::{Body, Record, SessionId};
use crate::util::time::Timestamp;

const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

/// `--watch` pauses for this many times as long as a scan took, so that it stays cheap in a very
/// large worktree.
const PAUSE_FACTOR: u32 = 10;
const MIN_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(5);

/// Who is live, on what, and whose each uncommitted file is
#[derive(clap::Args)]
pub struct StatusArgs {
    /// Stay up to date until you press q
    #[arg(long)]
    watch: bool,
    /// Stop listing the lost work that it lists now
    #[arg(long, conflicts_with = "watch")]
    dismiss: bool,
}

impl StatusArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        if self.dismiss {
            let record = Record::new(
                Timestamp::now(),
                SessionId::person().into(),
                Body::LossesDismissed,
            );
            let ledger = invocation.writable_project()?.ledger;
            ledger
                .update(|transaction| transaction.push(record.clone()))?
                .or_fail()?;
        }
        if self.watch {
            return watch(invocation);
        }
        console::print_bytes(current_status(invocation)?.as_bytes())
    }
}

/// Prints the status whenever it changes.
fn watch(invocation: &Invocation) -> Result<()> {
    let keyboard = Keyboard::open()?;
    let mut shown = String::new();
    loop {
        let began = Instant::now();

        let text = current_status(invocation)?;
        if text != shown {
            if !invocation.json && console::is_interactive() {
                console::print_bytes(CLEAR_SCREEN)?;
            }
            console::print_bytes(text.as_bytes())?;
            shown = text;
        }

        let pause = began.elapsed() * PAUSE_FACTOR;
        if keyboard.quits_within(pause.clamp(MIN_PAUSE, MAX_PAUSE))? {
            return Ok(());
        }
    }
}

/// The status, ready for standard output.
fn current_status(invocation: &Invocation) -> Result<String> {
    let project = invocation.project();
    let status = ProjectStatus::of(&Overview::take(&project)?);

    if invocation.json {
        Ok(serde_json::to_string(&status)? + "\n")
    } else {
        Ok(console::for_stdout(status.render()))
    }
}
