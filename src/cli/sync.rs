//! `hookledger sync`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::sync::SyncPlan;
use crate::util::text::{count, one_line};

const SHOWN_LINE_BYTES: usize = 1_000;

/// Make Codex's skills and agents from Claude Code's commands and agents
#[derive(clap::Args)]
pub struct SyncArgs {
    /// Change nothing, and fail if anything is out of date
    #[arg(long)]
    check: bool,
    /// Let git see the generated files, so that they can be committed
    #[arg(long)]
    tracked: bool,
}

impl SyncArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let settings = project.settings();
        let problems = &settings.problems;
        ensure!(problems.is_empty(), "{}", problems.join("; "));

        let plan = SyncPlan::new(&project.worktree.root, &settings);
        if self.check {
            print_drift(invocation, &plan)?;
            return succeed_if(!has_drift(&plan) && plan.problems.is_empty());
        }

        plan.apply(&project.worktree, self.tracked)?;
        print_applied(invocation, &plan)?;
        succeed_if(plan.problems.is_empty())
    }
}

fn has_drift(plan: &SyncPlan) -> bool {
    !plan.written.is_empty() || !plan.removed.is_empty()
}

fn print_drift(invocation: &Invocation, plan: &SyncPlan) -> Result<()> {
    if invocation.json {
        return console::json(&json!({
            "out_of_date": plan.written,
            "left_over": plan.removed,
            "problems": plan.problems,
        }));
    }

    for path in &plan.written {
        print_line(&format!("Out of date: {path}"))?;
    }
    for path in &plan.removed {
        print_line(&format!("Left over: {path}"))?;
    }
    if has_drift(plan) {
        print_line("Run `hookledger sync`.")?;
    } else {
        print_up_to_date(plan)?;
    }
    warn_of_skipped(plan);
    Ok(())
}

fn print_applied(invocation: &Invocation, plan: &SyncPlan) -> Result<()> {
    if invocation.json {
        return console::json(plan);
    }

    for path in &plan.written {
        print_line(&format!("Wrote {path}"))?;
    }
    for path in &plan.removed {
        print_line(&format!("Removed {path}"))?;
    }
    print_losses(plan)?;
    print_up_to_date(plan)?;
    warn_of_skipped(plan);
    Ok(())
}

fn print_losses(plan: &SyncPlan) -> Result<()> {
    for (source, reason) in &plan.skipped {
        print_line(&format!("{source}: not converted, because {reason}"))?;
    }

    for (source, dropped) in &plan.dropped {
        let mut settings = dropped.clone();
        if let Some(unenforced) = plan.unenforced.get(source) {
            settings.retain(|setting| !unenforced.contains(setting));
        }
        if !settings.is_empty() {
            let settings = settings.join("; ");
            print_line(&format!("{source}: Codex has no equivalent of {settings}"))?;
        }
    }

    for (source, restrictions) in &plan.unenforced {
        let restrictions = restrictions.join("; ");
        print_line(&format!(
            "{source}: Codex does not enforce {restrictions}. Only the session's own limits hold."
        ))?;
    }
    Ok(())
}

fn print_up_to_date(plan: &SyncPlan) -> Result<()> {
    let files = count(plan.generated(), "generated file");
    print_line(&format!("{files} up to date"))
}

fn print_line(line: &str) -> Result<()> {
    console::say(one_line(line, SHOWN_LINE_BYTES))
}

fn warn_of_skipped(plan: &SyncPlan) {
    for problem in &plan.problems {
        console::complain(&format!("hookledger: skipped {problem}"));
    }
}
