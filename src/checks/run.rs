//! Running checks, for `hookledger check`. No hook comes here.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::is_about;
use crate::ledger::Outcome;
use crate::project::Project;
use crate::settings::Check;
use crate::util::child::{self, Ending, Job};
use crate::util::path::RepoPath;
use crate::util::text::{list, one_line, shell_word};

/// In a check's command, the files that it is about.
pub(super) const FILES: &str = "{files}";
pub const SUMMARY: &str = "hookledger check summary:";
const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
/// Well below any system's limit on a command's arguments.
const ARGUMENT_BYTES: usize = 100_000;
const TAIL_LINES: usize = 40;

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
        "this project declares no checks, and none was detected; `hookledger init` starts a file for them"
    );
    for name in names {
        ensure!(
            all.iter().any(|check| check.name == *name),
            "there is no check called {name}; there are: {}",
            list(all.iter().map(|check| &check.name), 20)
        );
    }
    let is_called_for =
        |check: &Check| changed.is_none_or(|paths| paths.iter().any(|path| is_about(check, path)));
    Ok(all
        .iter()
        .filter(|check| (names.is_empty() || names.contains(&check.name)) && is_called_for(check))
        .collect())
}

/// What the last summary in `output` says of a check. It follows all that the checks themselves printed.
pub(super) fn outcome_in_summary(output: &str, name: &str) -> Outcome {
    let summary = output
        .rsplit_once(SUMMARY)
        .map_or("", |(_, summary)| summary);
    let says = |line: &str, outcome: Outcome| {
        line.trim_start()
            .strip_prefix(outcome.as_str())
            .and_then(|rest| rest.trim_start().strip_prefix(&one_line(name, 80)))
            .is_some_and(|rest| rest.starts_with("  "))
    };
    [Outcome::Failed, Outcome::Passed]
        .into_iter()
        .find(|outcome| summary.lines().any(|line| says(line, *outcome)))
        .unwrap_or_default()
}

/// What an agent is asked to run.
pub fn command_for_agent(check: &Check) -> String {
    if takes_files(check) {
        format!("hookledger check --changed {}", shell_word(&check.name))
    } else {
        check.run.trim().to_owned()
    }
}

pub fn takes_files(check: &Check) -> bool {
    check.run.contains(FILES)
}

/// File names reach the shell as its arguments, and are never part of its script.
fn commands(project: &Project, check: &Check, files: &[RepoPath]) -> Vec<Command> {
    let script = [format!("\"{FILES}\""), format!("'{FILES}'"), FILES.into()]
        .iter()
        .fold(check.run.clone(), |script, mark| {
            script.replace(mark, "\"$@\"")
        });
    let about = files.iter().filter(|path| {
        takes_files(check) && is_about(check, path) && project.worktree.stat(path).is_some()
    });
    let mut batches: Vec<(usize, Vec<OsString>)> = if takes_files(check) {
        Vec::new()
    } else {
        vec![Default::default()]
    };
    for path in about {
        let argument = [
            if path.as_str().starts_with('-') {
                &b"./"[..]
            } else {
                b""
            },
            &path.bytes(),
        ]
        .concat();
        if batches
            .last()
            .is_none_or(|(bytes, _)| *bytes > ARGUMENT_BYTES)
        {
            batches.push(Default::default());
        }
        batches
            .last_mut()
            .into_iter()
            .for_each(|(bytes, arguments)| {
                *bytes += argument.len() + 1;
                arguments.push(OsString::from_vec(argument.clone()));
            });
    }
    let command = |(_, arguments)| {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", &format!("exec 2>&1\n{script}"), "sh"])
            .args(arguments)
            .current_dir(&project.worktree.root);
        command
    };
    batches.into_iter().map(command).collect()
}

/// `files` are those to give for `{files}`; with none that it is about, the check has nothing to find.
pub fn run(
    project: &Project,
    check: &Check,
    files: &[RepoPath],
    timeout: Option<Duration>,
    cancelled: &AtomicBool,
) -> Result<Finished> {
    let (began, timeout) = (
        Instant::now(),
        timeout
            .or(check.timeout.map(Duration::from_secs))
            .unwrap_or(DEFAULT_TIMEOUT),
    );
    let (mut outcome, mut timed_out, mut output) = (Outcome::Passed, false, String::new());
    for command in commands(project, check, files) {
        let ended = child::run(
            command,
            Job {
                input: None,
                timeout: timeout.saturating_sub(began.elapsed()),
                cancelled,
                keep_bytes: 64 << 10,
            },
        )?;
        ensure!(ended.ending != Ending::Cancelled, "interrupted");
        if ended.ending != Ending::Exited(Some(0)) {
            let printed =
                String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
            let lines: Vec<&str> = printed.lines().collect();
            (outcome, timed_out, output) = (
                Outcome::Failed,
                ended.ending == Ending::TimedOut,
                lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"),
            );
            break;
        }
    }
    Ok(Finished {
        name: check.name.clone(),
        command: check.run.clone(),
        outcome,
        seconds: began.elapsed().as_secs_f64(),
        timed_out,
        output,
    })
}
