//! `install-hooks` and `uninstall-hooks`.

use std::env::current_exe;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::host_arg::HostArg;
use super::invocation::Invocation;
use crate::chronicle;
use crate::host::product_name;
use crate::host::setup::Level;
use crate::install::{InstallOptions, Installer, SetupPlan, Uninstaller};
use crate::ledger::Home;
use crate::util::path::friendly;
use crate::util::table::{BOLD, YELLOW, paint};
use crate::worktree::diff;

/// How long an install waits for past sessions to be indexed.
const INDEXING_WAIT: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
struct InstallLevel {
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
pub struct InstallArgs {
    #[command(flatten)]
    place: InstallLevel,
    /// Record Codex's trust in these hooks without asking
    #[arg(long)]
    trust: bool,
    /// Leave the MCP server out
    #[arg(long)]
    no_mcp: bool,
}

/// Take out what install-hooks put in; the ledger stays
#[derive(clap::Args)]
pub struct UninstallArgs {
    #[command(flatten)]
    place: InstallLevel,
}

/// What came of the step that records trust.
enum Trust {
    /// The hooks were trusted already, or the host asks for no trust.
    NotNeeded,
    Recorded(SetupPlan),
    Missing,
}

impl InstallLevel {
    fn level(&self) -> Level {
        if self.tracked {
            Level::Tracked
        } else if self.project {
            Level::Project
        } else {
            Level::User
        }
    }

    /// Names each file that changes. A dry run adds the diffs.
    fn show(&self, plan: &SetupPlan) -> Result<()> {
        for draft in plan.changes() {
            let (done, would) = match (&draft.before, &draft.after) {
                (None, _) => ("Created", "Would create"),
                (_, None) => ("Removed", "Would remove"),
                _ => ("Updated", "Would update"),
            };
            let verb = if self.dry_run { would } else { done };
            console::say(format!("{verb} {}", paint(BOLD, friendly(&draft.path))))?;

            if self.dry_run {
                let diff = diff::unified(draft.original_text().as_bytes(), draft.text().as_bytes());
                console::print(console::coloured_diff(&diff.unwrap_or_default()))?;
            }
        }
        Ok(())
    }
}

impl InstallArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let place = &self.place;
        let home = invocation.writable_home();
        let installer = Installer::new(&home, place.host.into(), place.level(), &invocation.dir)?;
        let may_ask = !place.dry_run && !invocation.json;

        let mut plan = installer.plan(InstallOptions {
            with_mcp: !self.no_mcp,
            overrule_switch: may_ask && agrees_to_switch_on(&installer)?,
        })?;
        if !place.dry_run {
            installer.apply(&mut plan)?;
            if let Some(note) = index_past_sessions(&invocation.home) {
                plan.notes.push(note.to_owned());
            }
        }

        if !invocation.json {
            place.show(&plan)?;
            if !plan.has_changes() {
                let file = friendly(&installer.site.hooks_file);
                console::say(format!("Already installed in {file}"))?;
            }
        }

        let trust = if place.dry_run {
            Trust::Missing
        } else {
            self.settle_trust(&installer, may_ask, &mut plan.notes)?
        };

        if invocation.json {
            return self.print_json(&plan, &trust);
        }
        for note in &plan.notes {
            console::say(format!("{} {note}", paint(YELLOW, "Note:")))?;
        }
        if place.dry_run {
            return Ok(());
        }
        say_next_step(&installer, &trust)
    }

    /// Records trust if it is needed and the user agrees. A failure to find out goes into `notes`.
    fn settle_trust(
        &self,
        installer: &Installer,
        may_ask: bool,
        notes: &mut Vec<String>,
    ) -> Result<Trust> {
        let mut plan = match installer.plan_trust() {
            Ok(plan) => plan,
            Err(error) => {
                notes.push(format!(
                    "Trust was not recorded, and the hooks will not run until this is mended: \
                     {error:#}."
                ));
                return Ok(Trust::Missing);
            }
        };
        if !plan.has_changes() {
            return Ok(Trust::NotNeeded);
        }

        if may_ask {
            let commands = installer.commands()?.join("\n  ");
            console::say(format!(
                "The hooks run these commands, outside the sandbox:\n  {commands}"
            ))?;
        }
        let question = format!("Trust them in {}?", product_name(installer.site.host));
        let is_agreed = self.trust || (may_ask && console::confirm(&question)?);
        if !is_agreed {
            return Ok(Trust::Missing);
        }

        installer.apply(&mut plan)?;
        if may_ask {
            console::say("Recorded trust for these hooks alone.")?;
        }
        Ok(Trust::Recorded(plan))
    }

    fn print_json(&self, plan: &SetupPlan, trust: &Trust) -> Result<()> {
        let mut changed = changed_paths(plan);
        if let Trust::Recorded(trust_plan) = trust {
            changed.extend(changed_paths(trust_plan));
            changed.dedup();
        }

        console::json(&json!({
            "changed": changed,
            "dry_run": self.place.dry_run,
            "trusted": !matches!(trust, Trust::Missing),
            "notes": plan.notes,
        }))
    }
}

impl UninstallArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let place = &self.place;
        let home = invocation.writable_home();
        let uninstaller =
            Uninstaller::new(&home, place.host.into(), place.level(), &invocation.dir)?;

        let mut plan = uninstaller.plan()?;
        if !place.dry_run {
            uninstaller.apply(&mut plan)?;
        }

        if invocation.json {
            let changed = changed_paths(&plan);
            return console::json(&json!({"changed": changed, "dry_run": place.dry_run}));
        }
        if !plan.has_changes() {
            let file = friendly(&uninstaller.site.hooks_file);
            return console::say(format!("Not installed in {file}"));
        }
        place.show(&plan)?;
        console::say(format!("The ledger stays in {}.", friendly(home.dir())))
    }
}

/// Asks a user who has switched hooks off whether to switch them on again.
fn agrees_to_switch_on(installer: &Installer) -> Result<bool> {
    let Some(switched_off) = installer.switched_off() else {
        return Ok(false);
    };
    let setting = switched_off.setting;
    console::confirm(&format!(
        "You have {setting}. Switch hooks on, other tools' too?"
    ))
}

fn say_next_step(installer: &Installer, trust: &Trust) -> Result<()> {
    if matches!(trust, Trust::Missing)
        && let Some(advice) = installer.how_to_trust()
    {
        return console::say(advice);
    }

    // A note has already said how to switch the hooks on.
    if installer.switched_off().is_some() {
        return Ok(());
    }
    let host = product_name(installer.site.host);
    console::say(format!(
        "Ready for new {host} sessions. `hookledger doctor` checks the set-up."
    ))
}

fn changed_paths(plan: &SetupPlan) -> Vec<String> {
    plan.changes()
        .map(|draft| draft.path.display().to_string())
        .collect()
}

/// Indexes past sessions in another process, so that the first briefing knows them.
///
/// Returns a note if that takes long. A failure is ignored, since any later search indexes too.
fn index_past_sessions(home: &Home) -> Option<&'static str> {
    if !chronicle::any_transcripts(home) {
        return None;
    }

    let mut child = Command::new(current_exe().ok()?)
        .args(["sessions", "--projects", "--home"])
        .arg(home.dir())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;

    let (sender, exit) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    match exit.recv_timeout(INDEXING_WAIT) {
        Ok(_) => None,
        Err(_) => Some("Past sessions are being indexed in the background."),
    }
}
