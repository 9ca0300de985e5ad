//! Chooses and runs checks, for `hookledger check`. No hook runs one.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::declared::{FILES, is_about};
pub use super::declared::{command_for_agent, takes_files};
use crate::ledger::Outcome;
use crate::project::Project;
use crate::settings::Check;
use crate::util::child::{self, ChildEnding, Job};
use crate::util::path::RepoPath;
use crate::util::text::{list, one_line};

/// The heading of the table with which `hookledger check` ends.
pub const SUMMARY: &str = "hookledger check summary:";
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
/// Well below any system's limit on a command's arguments.
const MAX_ARGUMENT_BYTES: usize = 100_000;
const KEPT_OUTPUT_BYTES: usize = 64 << 10;
const SHOWN_OUTPUT_LINES: usize = 40;

#[derive(Serialize)]
pub struct Finished {
    pub name: String,
    pub command: String,
    pub outcome: Outcome,
    pub seconds: f64,
    pub timed_out: bool,
    /// The end of what a failed check printed.
    pub output: String,
}

/// The named checks, or all. With `changed`, only those that these files call for.
pub fn choose<'a>(
    all: &'a [Check],
    names: &[String],
    changed: Option<&[RepoPath]>,
) -> Result<Vec<&'a Check>> {
    ensure!(
        !all.is_empty(),
        "this project declares no checks, and none was detected; \
         `hookledger init` starts a file for them"
    );
    for name in names {
        ensure!(
            all.iter().any(|check| check.name == *name),
            "there is no check called {name}; there are: {}",
            list(all.iter().map(|check| &check.name), 20)
        );
    }

    let mut chosen: Vec<&Check> = all.iter().collect();
    if !names.is_empty() {
        chosen.retain(|check| names.contains(&check.name));
    }
    if let Some(changed) = changed {
        chosen.retain(|check| changed.iter().any(|path| is_about(check, path)));
    }
    Ok(chosen)
}

/// Runs `check`. If it takes files and is about none of `files`, it passes without running.
pub fn run(
    project: &Project,
    check: &Check,
    files: &[RepoPath],
    timeout: Option<Duration>,
    cancelled: &AtomicBool,
) -> Result<Finished> {
    let began = Instant::now();
    let declared_timeout = check.timeout.map(Duration::from_secs);
    let timeout = timeout.or(declared_timeout).unwrap_or(DEFAULT_TIMEOUT);

    let mut finished = Finished {
        name: check.name.clone(),
        command: check.run.clone(),
        outcome: Outcome::Passed,
        seconds: 0.0,
        timed_out: false,
        output: String::new(),
    };

    for arguments in argument_batches(project, check, files) {
        let job = Job {
            input: None,
            timeout: timeout.saturating_sub(began.elapsed()),
            cancelled,
            keep_bytes: KEPT_OUTPUT_BYTES,
        };
        let ended = child::run(shell_command(project, check, arguments), job)?;
        ensure!(ended.ending != ChildEnding::Cancelled, "interrupted");

        if ended.ending != ChildEnding::Exited(Some(0)) {
            finished.outcome = Outcome::Failed;
            finished.timed_out = ended.ending == ChildEnding::TimedOut;
            finished.output = last_lines(&[ended.stdout, ended.stderr].concat());
            break;
        }
    }

    finished.seconds = began.elapsed().as_secs_f64();
    Ok(finished)
}

/// The arguments for each time that the check's command is to run.
fn argument_batches(project: &Project, check: &Check, files: &[RepoPath]) -> Vec<Vec<OsString>> {
    if !takes_files(check) {
        return vec![Vec::new()];
    }

    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for path in files {
        if !is_about(check, path) || project.worktree.stat(path).is_none() {
            continue;
        }

        let argument = as_argument(path);
        batch_bytes += argument.len() + 1;
        batch.push(argument);
        if batch_bytes > MAX_ARGUMENT_BYTES {
            batches.push(std::mem::take(&mut batch));
            batch_bytes = 0;
        }
    }

    if !batch.is_empty() {
        batches.push(batch);
    }
    batches
}

/// A name that begins with a dash gets `./`, so that it is not taken for an option.
fn as_argument(path: &RepoPath) -> OsString {
    let mut bytes = Vec::new();
    if path.as_str().starts_with('-') {
        bytes.extend_from_slice(b"./");
    }
    bytes.extend_from_slice(&path.bytes());
    OsString::from_vec(bytes)
}

/// File names reach the shell as its arguments, and are never part of its script.
fn shell_command(project: &Project, check: &Check, files: Vec<OsString>) -> Command {
    const ALL_ARGUMENTS: &str = "\"$@\"";

    let script = check
        .run
        .replace(&format!("\"{FILES}\""), ALL_ARGUMENTS)
        .replace(&format!("'{FILES}'"), ALL_ARGUMENTS)
        .replace(FILES, ALL_ARGUMENTS);

    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", &format!("exec 2>&1\n{script}"), "sh"])
        .args(files)
        .current_dir(&project.worktree.root);
    command
}

fn last_lines(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let lines: Vec<&str> = output.lines().collect();
    lines[lines.len().saturating_sub(SHOWN_OUTPUT_LINES)..].join("\n")
}

/// What the summary in `output` says of the check called `name`. Only the last summary counts,
/// since a check could have printed the earlier ones.
pub(super) fn outcome_in_summary(output: &str, name: &str) -> Outcome {
    let Some((_, summary)) = output.rsplit_once(SUMMARY) else {
        return Outcome::Unknown;
    };

    // A row is the outcome and then the name, and two spaces end a cell.
    let name_cell = format!("{}  ", one_line(name, 80));
    for outcome in [Outcome::Failed, Outcome::Passed] {
        let mut rows = summary
            .lines()
            .filter_map(|row| row.trim_start().strip_prefix(outcome.as_str()));
        if rows.any(|rest| rest.trim_start().starts_with(&name_cell)) {
            return outcome;
        }
    }
    Outcome::Unknown
}

/// Every file that git does not ignore.
pub fn all_files(project: &Project) -> Result<Vec<RepoPath>> {
    let Some(repository) = project.worktree.repository() else {
        bail!("outside git, {{files}} needs --changed");
    };

    let listing = repository.git(&[
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ])?;
    let names = listing.split(|byte| *byte == 0);
    Ok(names
        .filter(|name| !name.is_empty())
        .map(RepoPath::from_bytes)
        .collect())
}
