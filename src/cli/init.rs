//! `hookledger init`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use crate::checks;
use crate::settings::{Check, TEAM_FILE};
use crate::util::text::{code, list};

const SHOWN_CHECKS: usize = 10;
const SHOWN_COMMAND_BYTES: usize = 80;

/// Write a starter .hookledger.toml with the checks that are detected
#[derive(clap::Args)]
pub struct InitArgs {}

impl InitArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let path = project.worktree.root.join(TEAM_FILE);
        let exists = path.symlink_metadata().is_ok();
        ensure!(!exists, "{TEAM_FILE} exists already, and was left alone");

        let detected = checks::detect(&project.worktree);
        project.create_file(&TEAM_FILE.into(), &checks::starter_settings(&detected))?;

        if invocation.json {
            return console::json(&json!({"file": TEAM_FILE, "checks": detected}));
        }
        console::say(written_text(&detected))
    }
}

fn written_text(detected: &[Check]) -> String {
    if detected.is_empty() {
        return format!("Wrote {TEAM_FILE}. No check was detected; add yours there.");
    }

    let command = |check: &Check| code(&check.run, SHOWN_COMMAND_BYTES);
    let commands = list(detected.iter().map(command), SHOWN_CHECKS);
    format!("Wrote {TEAM_FILE} with {commands}. Commit it to share it with the team.")
}
