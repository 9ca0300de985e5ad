use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::checks::run::{self, Finished};
use crate::ledger::{Access, Outcome};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::platform;
use crate::util::redact::redact;
use crate::util::table::{BOLD, DIM, GREEN, RED, Table, paint, without_colour};
use crate::util::text::{escape_controls, one_line};
use crate::util::time::Timestamp;
use crate::{checks, host};

/// Run the project's declared checks, or the detected ones
#[derive(clap::Args)]
pub struct Args {
    /// [default: all]
    names: Vec<String>,
    /// Only the checks that uncommitted files call for, and only those files for {files}
    #[arg(long)]
    changed: bool,
    /// The time for each check, such as 90s [default: its own, or 30m]
    #[arg(long, value_name = "TIME", value_parser = crate::util::time::parse_duration)]
    timeout: Option<Duration>,
}

fn all_files(project: &Project) -> Result<Vec<RepoPath>> {
    let listing = project.worktree.repository().map(|repository| {
        repository.git(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])
    });
    let listing =
        listing.ok_or_else(|| anyhow::anyhow!("outside git, {{files}} needs --changed"))??;
    Ok(listing
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(RepoPath::from_bytes)
        .collect())
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let settings = project.settings();
        settings
            .problems
            .first()
            .map_or(Ok(()), |problem| Err(anyhow::anyhow!("{problem}")))?;
        let records = host::actors_from_env().is_empty()
            && !settings.skips_worktree(&project.worktree)
            && project.ledger.accepts_writes();
        let project = project.with_access(if records {
            Access::ReadWrite
        } else {
            Access::ReadOnly
        });
        let overview = Overview::take(&project)?;
        let changed = overview.files.uncommitted_paths(&project.worktree.id);
        let (all, began) = (
            checks::effective(&settings, &project.worktree),
            Timestamp::now(),
        );
        let chosen = run::choose(&all, &self.names, self.changed.then_some(&changed))?;
        let files = if self.changed || !chosen.iter().any(|check| run::takes_files(check)) {
            changed
        } else {
            all_files(&project)?
        };

        let (interrupted, mut results) = (platform::interruption(), Vec::new());
        for (index, check) in chosen.iter().enumerate() {
            let title = format!(
                "[{}/{}] {}: {}",
                index + 1,
                chosen.len(),
                one_line(&check.name, 80),
                one_line(&redact(&check.run), 200)
            );
            let _progress = (!invocation.json)
                .then(|| console::spinner(title))
                .transpose()?;
            results.push(run::run(
                &project,
                check,
                &files,
                self.timeout,
                &interrupted,
            )?);
        }
        checks::record(
            &project,
            began,
            &chosen
                .iter()
                .zip(&results)
                .map(|(check, result)| (*check, result.outcome))
                .collect::<Vec<_>>(),
        )?;
        results.iter_mut().for_each(|result| {
            result.output =
                escape_controls(&redact(&without_colour(&result.output)), "\n\t").into_owned()
        });
        let ok = results
            .iter()
            .all(|result| result.outcome == Outcome::Passed);
        if invocation.json {
            console::json(&json!({"ok": ok, "checks": results}))
        } else {
            report(&results)
        }?;
        succeed_if(ok)
    }
}

fn report(results: &[Finished]) -> Result<()> {
    if results.is_empty() {
        return console::say("No uncommitted file calls for a check.");
    }
    let mut summary = Table::indented();
    for result in results {
        let name = one_line(&result.name, 80);
        if result.outcome != Outcome::Passed {
            console::say(format!(
                "\n{}\n{}",
                paint(RED, format!("The end of the output of {name}:")),
                result.output
            ))?;
        }
        let outcome = paint(
            if result.outcome == Outcome::Passed {
                GREEN
            } else {
                RED
            },
            result.outcome.as_str(),
        );
        summary.row([
            outcome,
            name,
            paint(
                DIM,
                format!(
                    "{:.1} s{}",
                    result.seconds,
                    if result.timed_out { ", timed out" } else { "" }
                ),
            ),
        ]);
    }
    console::print(format!("\n{}\n{summary}", paint(BOLD, run::SUMMARY)))
}
