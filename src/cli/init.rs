use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use crate::checks;
use crate::settings::{Check, TEAM_FILE};
use crate::util::text::{code, list};

const TEMPLATE: &str = include_str!("../../templates/hookledger.toml");
const EXAMPLE: &str = "# [[check]]\n# name = \"test\"\n# run = \"make test\"\n";

/// Write a starter .hookledger.toml with the checks that are detected
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        ensure!(
            project
                .worktree
                .root
                .join(TEAM_FILE)
                .symlink_metadata()
                .is_err(),
            "{TEAM_FILE} exists already, and was left alone"
        );
        let found = checks::detect(&project.worktree);
        let entry = |check: &Check| {
            format!(
                "[[check]]\nname = {}\nrun = {}\n",
                toml_edit::value(&check.name),
                toml_edit::value(&check.run)
            )
        };
        let entries = if found.is_empty() {
            EXAMPLE.into()
        } else {
            found.iter().map(entry).collect::<Vec<_>>().join("\n")
        };
        project.create_file(&TEAM_FILE.into(), &TEMPLATE.replace("@CHECKS@\n", &entries))?;
        match list(found.iter().map(|check| code(&check.run, 80)), 10) {
            _ if invocation.json => console::json(&json!({"file": TEAM_FILE, "checks": found})),
            none if none.is_empty() => console::say(format!(
                "Wrote {TEAM_FILE}. No check was detected; add yours there."
            )),
            commands => console::say(format!(
                "Wrote {TEAM_FILE} with {commands}. Commit it to share it with the team."
            )),
        }
    }
}
