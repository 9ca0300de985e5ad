use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::console::{self};
use super::host_arg::HostArg;
use super::invocation::Invocation;
use crate::chronicle;
use crate::host::product_name;
use crate::install::{Change, Installer, Level, Plan, Site};
use crate::util::path::friendly;
use crate::util::table::{BOLD, YELLOW, paint};
use crate::worktree::diff;

#[derive(clap::Args)]
struct Where {
    /// The agent whose settings change
    #[arg(long, value_enum, default_value_t)]
    host: HostArg,
    /// This repository only, in a file that is kept out of git
    #[arg(long)]
    project: bool,
    /// This repository only, in a file for the team to commit
    #[arg(long)]
    tracked: bool,
    /// Show the changes, and write nothing
    #[arg(long)]
    dry_run: bool,
}

/// Wire the hooks into Codex or Claude Code
#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    place: Where,
    /// Record Codex's trust in these hooks without asking
    #[arg(long)]
    trust: bool,
    /// Leave the MCP server out
    #[arg(long)]
    no_mcp: bool,
}

/// Take out what install-hooks put in; the ledger stays
#[derive(clap::Args)]
pub struct Uninstall {
    #[command(flatten)]
    place: Where,
}

impl Where {
    fn installer(&self, invocation: &Invocation) -> Result<Installer> {
        let level = match (self.tracked, self.project) {
            (true, _) => Level::Tracked,
            (_, true) => Level::Project,
            _ => Level::User,
        };
        Ok(Installer::new(
            &invocation.writable_home(),
            Site::new(self.host.into(), level, &invocation.dir)?,
        ))
    }

    fn show(&self, plan: &Plan) -> Result<()> {
        for change in plan.changes() {
            let (done, would) = match (&change.before, &change.after) {
                (None, _) => ("Created", "Would create"),
                (_, None) => ("Removed", "Would remove"),
                _ => ("Updated", "Would update"),
            };
            console::say(format!(
                "{} {}",
                if self.dry_run { would } else { done },
                paint(BOLD, friendly(&change.path))
            ))?;
            if self.dry_run {
                console::print(console::coloured_diff(&diff_of(change)))?;
            }
        }
        Ok(())
    }
}

fn diff_of(change: &Change) -> String {
    diff::unified(
        change.before.as_deref().unwrap_or_default().as_bytes(),
        change.text().as_bytes(),
    )
    .unwrap_or_default()
}

fn paths(plan: &Plan) -> Vec<String> {
    plan.changes()
        .map(|change| change.path.display().to_string())
        .collect()
}

/// Indexes past sessions in another process, so that the first briefing knows them. Says so if that takes long.
fn start_indexing(invocation: &Invocation) -> Option<String> {
    const PATIENCE: Duration = Duration::from_secs(3);
    let mut command = Command::new(
        std::env::current_exe()
            .ok()
            .filter(|_| chronicle::any_transcripts(&invocation.home))?,
    );
    command
        .args(["sessions", "--projects", "--home"])
        .arg(invocation.home.dir());
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let (ended, end) = std::sync::mpsc::channel();
    std::thread::spawn(move || ended.send(child.wait()));
    end.recv_timeout(PATIENCE)
        .is_err()
        .then(|| "Past sessions are being indexed in the background.".into())
}

impl Install {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let installer = self.place.installer(invocation)?.with_host_version();
        let may_ask = !self.place.dry_run && !invocation.json;
        let switch_on = match installer.switched_off_by().filter(|_| may_ask) {
            Some(setting) => console::confirm(&format!(
                "You have {setting}. Switch hooks on, other tools' too?"
            ))?,
            None => false,
        };
        let mut plan = installer.plan_install(!self.no_mcp, switch_on)?;
        if !self.place.dry_run {
            installer.apply_install(&mut plan)?;
            plan.notes.extend(start_indexing(invocation));
        }
        let mut changed = paths(&plan);
        if !invocation.json {
            self.place.show(&plan)?;
            if changed.is_empty() {
                console::say(format!(
                    "Already installed in {}",
                    friendly(&installer.site.hooks_file)
                ))?;
            }
        }
        let trusted = !self.place.dry_run
            && (!installer.needs_trust()
                || self.settle_trust(&installer, may_ask, &mut plan.notes, &mut changed)?);
        if invocation.json {
            changed.dedup();
            return console::json(
                &json!({"changed": changed, "dry_run": self.place.dry_run, "trusted": trusted, "notes": plan.notes}),
            );
        }
        plan.notes
            .iter()
            .try_for_each(|note| console::say(format!("{} {note}", paint(YELLOW, "Note:"))))?;
        match trusted {
            _ if self.place.dry_run => Ok(()),
            true if installer.switched_off_by().is_some() => Ok(()),
            true => console::say(format!(
                "Ready for new {} sessions. `hookledger doctor` checks the set-up.",
                product_name(installer.site.host)
            )),
            false => console::say(
                "Codex skips hooks that are not trusted. The last step is to start `codex` and trust them under /hooks.",
            ),
        }
    }

    /// Whether the hooks are trusted afterwards.
    fn settle_trust(
        &self,
        installer: &Installer,
        may_ask: bool,
        notes: &mut Vec<String>,
        changed: &mut Vec<String>,
    ) -> Result<bool> {
        let mut plan = match installer.plan_trust() {
            Ok(plan) => plan,
            Err(error) => {
                notes.push(format!(
                    "Trust was not recorded, and the hooks will not run until this is mended: {error:#}."
                ));
                return Ok(false);
            }
        };
        if plan.changes().next().is_none() {
            return Ok(true);
        }
        if may_ask {
            console::say(format!(
                "The hooks run these commands, outside the sandbox:\n  {}",
                installer.commands()?.join("\n  ")
            ))?;
        }
        if !(self.trust || (may_ask && console::confirm("Trust them in Codex?")?)) {
            return Ok(false);
        }
        installer.apply_install(&mut plan)?;
        changed.extend(paths(&plan));
        if may_ask {
            console::say("Recorded trust for these hooks alone.")?;
        }
        Ok(true)
    }
}

impl Uninstall {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let installer = self.place.installer(invocation)?;
        let mut plan = installer.plan_uninstall()?;
        if !self.place.dry_run {
            installer.apply_uninstall(&mut plan)?;
        }
        if invocation.json {
            return console::json(&json!({"changed": paths(&plan), "dry_run": self.place.dry_run}));
        }
        self.place.show(&plan)?;
        match plan.changes().next() {
            None => console::say(format!(
                "Not installed in {}",
                friendly(&installer.site.hooks_file)
            )),
            Some(_) => console::say(format!(
                "The ledger stays in {}.",
                friendly(invocation.home.dir())
            )),
        }
    }
}
