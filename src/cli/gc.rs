use anyhow::Result;

use super::console;
use super::invocation::Invocation;
use crate::settings::Settings;
use crate::undo;
use crate::util::text::{count, size};
use crate::util::time::Timestamp;

/// Remove expired versions now; the hooks do so every few hours
#[derive(clap::Args)]
pub struct Args {
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let home = if self.dry_run {
            invocation.home.clone()
        } else {
            invocation.writable_home()
        };
        let expired = undo::expire(&home, &Settings::of_user(&home), Timestamp::now())?;
        if invocation.json {
            return console::json(&expired);
        }
        let (verb, removed) = (
            if self.dry_run {
                "Would remove"
            } else {
                "Removed"
            },
            count(expired.removed_versions, "version"),
        );
        console::say(format!(
            "{verb} {removed} ({}), leaving {} ({}).",
            size(expired.removed_bytes),
            expired.kept_versions,
            size(expired.kept_bytes)
        ))
    }
}
