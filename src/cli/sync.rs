use anyhow::{Result, ensure};

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::sync::Plan;
use crate::util::text::{count, one_line};

/// Make Codex's skills and agents from Claude Code's commands and agents
#[derive(clap::Args)]
pub struct Args {
    /// Change nothing, and fail if anything is out of date
    #[arg(long)]
    check: bool,
    /// Let git see the generated files, so that they can be committed
    #[arg(long)]
    tracked: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let settings = project.settings();
        ensure!(
            settings.problems.is_empty(),
            "{}",
            settings.problems.join("; ")
        );
        let plan = Plan::new(&project.worktree.root, &settings);
        if !self.check {
            plan.apply(&project.worktree, self.tracked)?;
        }
        let has_drift = self.check && !(plan.written.is_empty() && plan.removed.is_empty());
        if invocation.json && self.check {
            console::json(
                &serde_json::json!({"out_of_date": plan.written, "left_over": plan.removed, "problems": plan.problems}),
            )?;
        } else if invocation.json {
            console::json(&plan)?;
        } else {
            let (written, removed) = if self.check {
                ("Out of date:", "Left over:")
            } else {
                ("Wrote", "Removed")
            };
            let mut lines: Vec<String> = plan
                .written
                .iter()
                .map(|path| format!("{written} {path}"))
                .collect();
            lines.extend(plan.removed.iter().map(|path| format!("{removed} {path}")));
            let dropped = plan.dropped.iter().filter(|_| !self.check);
            lines.extend(dropped.map(|(source, keys)| {
                format!("{source}: Codex has no equivalent of {}", keys.join("; "))
            }));
            lines.push(if has_drift {
                "Run `hookledger sync`.".into()
            } else {
                format!("{} up to date", count(plan.generated(), "generated file"))
            });
            console::print(
                lines
                    .iter()
                    .map(|line| one_line(line, 1_000) + "\n")
                    .collect::<String>(),
            )?;
            plan.problems
                .iter()
                .for_each(|problem| console::complain(&format!("hookledger: skipped {problem}")));
        }
        succeed_if(!has_drift && plan.problems.is_empty())
    }
}
