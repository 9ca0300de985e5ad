//! `hookledger undo` and `hookledger redo`.

mod report;

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

pub(super) use self::report::{Progress, UndoReport, leftovers_text};
use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use super::turns::{ConflictSide, WhichTurns, WhoseWork, no_turn_left};
use crate::changes::Overview;
use crate::project::Project;
use crate::session::ActorNames;
use crate::undo::{self, Finished, Request, TakeBack, TurnCount, WorktreeLock};
use crate::util::lines::OnConflict;
use crate::util::text::list;

/// Take back an agent's last turn, and keep everyone else's lines
///
/// Run it again to go further back. It changes only files: HEAD and git's index stay as they are.
/// `hookledger diff` shows what it would take back.
#[derive(clap::Args)]
pub struct UndoArgs {
    #[command(flatten)]
    which: WhichTurns,
    #[command(flatten)]
    how: HowToWrite,
    /// Put the prepared files in place. Standard input holds the worktree's lock.
    #[arg(long, hide = true)]
    finish: bool,
}

/// Reverse the last undo, and keep the lines written since
#[derive(clap::Args)]
pub struct RedoArgs {
    #[command(flatten)]
    whose: WhoseWork,
    #[command(flatten)]
    how: HowToWrite,
}

#[derive(clap::Args)]
struct HowToWrite {
    /// Where someone has changed the same lines since [default: change nothing]
    #[arg(long, value_name = "SIDE")]
    conflicts: Option<ConflictSide>,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl UndoArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        if self.finish {
            return undo::finish(&invocation.project().writable_if_possible()).map(drop);
        }

        self.how.run(invocation, "undo", |overview, on_conflict| {
            let request = self.which.request(invocation, overview, on_conflict)?;
            let names = ActorNames::new(&overview.state, overview.now);
            TakeBack::undo(overview, &request)?
                .with_context(|| format!("nothing to undo: {}", no_turn_left(&request, &names)))
        })
    }
}

impl RedoArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        self.how.run(invocation, "redo", |overview, on_conflict| {
            let request = Request {
                owner: self.whose.owner(&overview.state)?,
                count: TurnCount::Last(1),
                paths: Vec::new(),
                on_conflict,
            };
            let whose = if request.owner.is_some() {
                " of this session"
            } else {
                ""
            };
            TakeBack::redo(overview, &request)?.with_context(|| {
                format!("nothing to redo: no undo{whose} is left in this worktree")
            })
        })
    }
}

impl HowToWrite {
    fn run(
        &self,
        invocation: &Invocation,
        subcommand: &str,
        plan: impl FnOnce(&Overview<'_>, OnConflict) -> Result<TakeBack>,
    ) -> Result<()> {
        let mut project = invocation.project();
        let lock = WorktreeLock::wait_for(project.root())?;
        if !self.dry_run {
            project = project.writable_if_possible();

            // Whoever repeats a command that was killed wants it done once, not twice.
            if let Some(finished) = undo::finish(&project)? {
                report_finished(&finished);
                if finished.subcommand == subcommand {
                    return Ok(());
                }
            }
        }

        let overview = Overview::take(&project)?;
        let on_conflict = self.conflicts.map(OnConflict::from);
        let plan = plan(&overview, on_conflict.unwrap_or(OnConflict::KeepCurrent))?;
        let mut report = UndoReport::new(&overview, &plan);

        if !plan.conflicts.is_empty() && on_conflict.is_none() {
            report.progress = Progress::Refused;
        } else if self.dry_run {
            report.add_backed_up(&plan.preview_of_backups(&project)?);
        } else {
            let done = plan.carry_out(&overview, || finish_in_child(&project, &lock))?;
            report.progress = Progress::Done {
                can_be_reversed: done.is_recorded,
            };
            report.add_left_alone(&done.left_alone);
            report.add_backed_up(&done.from_backups);
        }

        if invocation.json {
            console::json(&report.as_json())?;
        } else {
            console::print(report.text(on_conflict))?;
        }
        succeed_if(report.progress != Progress::Refused)
    }
}

pub(super) fn report_finished(finished: &Finished) {
    let subcommand = finished.subcommand;
    console::complain(&format!(
        "hookledger: finished the {subcommand} that was interrupted."
    ));
    if !finished.left_alone.is_empty() {
        let paths = list(&finished.left_alone, 10);
        console::complain(&format!(
            "These had changed since or could not be written, and were left alone: {paths}"
        ));
    }
}

/// The child is in a process group of its own, so it goes on if this process or its group is killed.
/// If it cannot start or is killed itself, the plan is still there for the caller.
fn finish_in_child(project: &Project, lock: &WorktreeLock) -> Result<()> {
    let run = || {
        Command::new(std::env::current_exe()?)
            .arg("--home")
            .arg(project.home.dir())
            .arg("-C")
            .arg(project.root())
            .args(["undo", "--finish"])
            .process_group(0)
            .stdin(lock.0.try_clone()?)
            .stdout(Stdio::null())
            .output()
    };
    if let Ok(output) = run()
        && output.status.code().is_some_and(|code| code != 0)
    {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("{}", complaint.trim().trim_start_matches("hookledger: "));
    }
    Ok(())
}
