//! `hookledger gc`.

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use crate::settings::Settings;
use crate::undo;
use crate::util::text::{count, size};
use crate::util::time::Timestamp;

/// Remove expired versions now; the hooks do so every few hours
#[derive(clap::Args)]
pub struct GcArgs {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl GcArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        // In a read-only home, expiry only counts.
        let home = if self.dry_run {
            invocation.home.clone()
        } else {
            invocation.writable_home()
        };
        let expired = undo::expire(&home, &Settings::of_user(&home), Timestamp::now())?;

        if invocation.json {
            return console::json(&expired);
        }
        let verb = if self.dry_run {
            "Would remove"
        } else {
            "Removed"
        };
        console::say(format!(
            "{verb} {} ({}), leaving {} ({}).",
            count(expired.removed_versions, "version"),
            size(expired.removed_bytes),
            expired.kept_versions,
            size(expired.kept_bytes)
        ))
    }
}
