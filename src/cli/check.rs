//! `hookledger check`.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;

use super::console;
use super::exit::succeed_if;
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::checks::run::{self, Finished};
use crate::ledger::{Access, Outcome};
use crate::project::Project;
use crate::settings::{Check, Settings};
use crate::util::path::RepoPath;
use crate::util::platform;
use crate::util::redact::redact;
use crate::util::table::{BOLD, DIM, GREEN, RED, Table, paint, without_colour};
use crate::util::text::{escape_controls, one_line};
use crate::util::time::{Timestamp, parse_duration};
use crate::{checks, host};

const SHOWN_NAME_BYTES: usize = 80;
const SHOWN_COMMAND_BYTES: usize = 200;

/// Run the project's declared checks, or the detected ones
#[derive(clap::Args)]
pub struct CheckArgs {
    /// [default: all]
    names: Vec<String>,
    /// Only the checks that uncommitted files call for, and only those files for {files}
    #[arg(long)]
    changed: bool,
    /// The time for each check, such as 90s [default: its own, or 30m]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
}

impl CheckArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let settings = project.settings();
        if let Some(problem) = settings.problems.first() {
            bail!("{problem}");
        }
        let project = project.with_access(ledger_access(&project, &settings));

        let overview = Overview::take(&project)?;
        let uncommitted = overview.files.uncommitted_paths(&project.worktree.id);
        let all_checks = checks::effective(&settings, &project.worktree);
        let began = Timestamp::now();

        let only_for_files = self.changed.then_some(uncommitted.as_slice());
        let chosen = run::choose(&all_checks, &self.names, only_for_files)?;
        let needs_all_files = !self.changed && chosen.iter().any(|check| run::takes_files(check));
        let files = if needs_all_files {
            run::all_files(&project)?
        } else {
            uncommitted
        };

        let results = self.run_each(invocation, &project, &chosen, &files)?;
        let outcomes = results.iter().map(|result| result.outcome);
        let runs: Vec<_> = chosen.into_iter().zip(outcomes).collect();
        checks::record(&project, began, &runs)?;

        let all_passed = results.iter().all(has_passed);
        if invocation.json {
            console::json(&json!({"ok": all_passed, "checks": results}))?;
        } else {
            print_results(&results)?;
        }
        succeed_if(all_passed)
    }

    /// Runs the checks one after another. The output in their results is safe to show.
    fn run_each(
        &self,
        invocation: &Invocation,
        project: &Project,
        checks: &[&Check],
        files: &[RepoPath],
    ) -> Result<Vec<Finished>> {
        let interrupted = platform::interruption();

        let mut results = Vec::new();
        for (index, check) in checks.iter().enumerate() {
            let _spinner = if invocation.json {
                None
            } else {
                Some(console::spinner(title(check, index + 1, checks.len()))?)
            };

            let mut result = run::run(project, check, files, self.timeout, &interrupted)?;
            let plain_output = without_colour(&result.output);
            result.output = escape_controls(&redact(&plain_output), "\n\t").into_owned();
            results.push(result);
        }
        Ok(results)
    }
}

/// A person's run is recorded here. An agent's is recorded by the hooks around its call.
fn ledger_access(project: &Project, settings: &Settings) -> Access {
    let is_person = host::actors_from_env().is_empty();
    if is_person && !settings.skips_worktree(&project.worktree) && project.ledger.accepts_writes() {
        Access::ReadWrite
    } else {
        Access::ReadOnly
    }
}

fn title(check: &Check, number: usize, total: usize) -> String {
    let name = one_line(&check.name, SHOWN_NAME_BYTES);
    let command = one_line(&redact(&check.run), SHOWN_COMMAND_BYTES);
    format!("[{number}/{total}] {name}: {command}")
}

fn has_passed(result: &Finished) -> bool {
    result.outcome == Outcome::Passed
}

fn print_results(results: &[Finished]) -> Result<()> {
    if results.is_empty() {
        return console::say("No uncommitted file calls for a check.");
    }

    let mut summary = Table::indented();
    for result in results {
        let name = one_line(&result.name, SHOWN_NAME_BYTES);
        if !has_passed(result) {
            let heading = paint(RED, format!("The end of the output of {name}:"));
            console::say(format!("\n{heading}\n{}", result.output))?;
        }

        let colour = if has_passed(result) { GREEN } else { RED };
        let mut time = format!("{:.1} s", result.seconds);
        if result.timed_out {
            time += ", timed out";
        }
        let outcome = paint(colour, result.outcome.as_str());
        summary.row([outcome, name, paint(DIM, time)]);
    }

    console::print(format!("\n{}\n{summary}", paint(BOLD, run::SUMMARY)))
}
