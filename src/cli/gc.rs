//! `hookledger gc`.

use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use crate::settings::Settings;
use crate::undo::{self, Occasion};
use crate::util::text::{count, size};
use crate::util::time::Timestamp;

/// Remove expired versions and backups now; the hooks do so every few hours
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
        let expired = undo::expire(
            &home,
            &Settings::of_user(&home),
            Occasion::Command,
            Timestamp::now(),
        )?;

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
            stored(expired.removed_versions, expired.removed_backups),
            size(expired.removed_bytes),
            stored(expired.kept_versions, expired.kept_backups),
            size(expired.kept_bytes)
        ))
    }
}

fn stored(versions: usize, backups: usize) -> String {
    let versions = count(versions, "version");
    if backups == 0 {
        versions
    } else {
        format!("{versions} and {}", count(backups, "backup"))
    }
}
