//! The one way that `codex exec` is run: ephemeral, unable to write, and unrecorded.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::host::setup::HostVersion;
use crate::host::{self, ReadOnlyRun};
use crate::ledger::Host;
use crate::settings::Model;
use crate::util::child::{self, ChildEnding, Ended, Job};
use crate::util::path::friendly;
use crate::util::text::one_line;
use crate::util::time::parse_duration;
use crate::util::{disk, env};
use crate::worktree::Worktree;

const MAX_ANSWER_BYTES: usize = 32 << 20;
const SHOWN_CAUSE_BYTES: usize = 600;

/// Files in the run's temporary directory.
const SCHEMA_FILE: &str = "schema.json";
const ANSWER_FILE: &str = "answer";

/// What Codex prints for an argument that it does not know.
const UNKNOWN_ARGUMENT_ERRORS: [&str; 3] = [
    "unexpected argument",
    "Unknown feature flag",
    "unknown configuration field",
];

/// Codex prints this before it echoes the prompt.
const SESSION_BANNER: &str = "session id: ";

/// What Codex logs when it has no valid login.
const LOGIN_ERRORS: [&str; 3] = ["status 401", "401 Unauthorized", "Not logged in"];

/// A failure that any other request would meet too.
#[derive(Debug)]
pub struct SetupError(Cow<'static, str>);

impl SetupError {
    const INTERRUPTED: Self = Self::fixed("interrupted");
    const NESTED: Self = Self::fixed("a Codex that hookledger started may not start another");
    const NOT_INSTALLED: Self =
        Self::fixed("`codex` is not on PATH; install it with `npm install -g @openai/codex`");
    const NOT_LOGGED_IN: Self =
        Self::fixed("Codex is not logged in, or its login has expired; run `codex login`");

    const fn fixed(message: &'static str) -> Self {
        Self(Cow::Borrowed(message))
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for SetupError {}

/// How Codex is to be run, whatever the prompt.
#[derive(Clone, Default)]
pub struct CodexRequest {
    /// With none, Codex works in an empty directory.
    pub dir: Option<PathBuf>,
    pub model: Model,
    /// A JSON Schema that the answer must fit.
    pub schema: Option<String>,
    /// Whether Codex may search the web.
    pub search: bool,
    pub timeout: Duration,
}

impl CodexRequest {
    /// Codex's last message, byte for byte.
    pub fn ask(&self, prompt: &str, cancelled: &AtomicBool) -> Result<String> {
        ensure!(!cancelled.load(Ordering::Relaxed), SetupError::INTERRUPTED);
        let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;

        let dir = self.dir.as_deref().unwrap_or(scratch.path());
        ensure_usable(dir, self.needs_git())?;

        let read_only =
            ReadOnlyRun::of_codex(dir).map_err(|error| SetupError(format!("{error:#}").into()))?;
        let run = |later_arguments: &[&str]| -> Result<Ended> {
            let mut command = self.command(dir, scratch.path())?;
            // The dash makes Codex read the prompt from standard input.
            command
                .args(&read_only.arguments)
                .args(later_arguments)
                .arg("-");

            let job = Job {
                input: Some(prompt.into()),
                timeout: self.timeout,
                cancelled,
                keep_bytes: MAX_ANSWER_BYTES,
            };
            child::run(command, job).context("cannot start `codex`")
        };

        let mut ended = run(read_only.later_arguments)?;
        if stopped_at_start_with(&ended, &[read_only.later_arguments_rejected]) {
            ended = run(&[])?;
        }
        if stopped_at_start_with(&ended, &UNKNOWN_ARGUMENT_ERRORS) {
            ensure_at_least(read_only.oldest_release)?;
        }
        self.ensure_succeeded(&ended, prompt)?;

        // Codex prints its last message too, which serves if it wrote no file.
        let written = disk::if_present(fs::read(scratch.path().join(ANSWER_FILE)))
            .context("cannot read Codex's answer")?;
        let answer = written.unwrap_or(ended.stdout);
        ensure!(!answer.is_empty(), "Codex ended without an answer");
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }

    fn needs_git(&self) -> bool {
        self.dir.is_some() && !user_skips_git_check()
    }

    fn command(&self, dir: &Path, scratch: &Path) -> Result<Command> {
        let is_nested = env::get(env::HOOKLEDGER_CHILD).is_some();
        ensure!(!is_nested, SetupError::NESTED);
        let Some(program) = env::programs("codex").next() else {
            bail!(SetupError::NOT_INSTALLED);
        };

        let mut command = Command::new(program);
        command
            .current_dir(dir)
            .env(env::HOOKLEDGER_CHILD, "1")
            .args(["exec", "--ephemeral"])
            .args(["--color", "never"]);

        if !self.needs_git() {
            command.arg("--skip-git-repo-check");
        }
        if let Some(model) = &self.model.model {
            command.args(["--model", model]);
        }
        if let Some(effort) = &self.model.effort {
            let effort = toml_edit::Value::from(effort);
            command.args(["-c", &format!("model_reasoning_effort={effort}")]);
        }
        if self.search {
            command.args(["-c", r#"web_search="live""#]);
        }
        if let Some(schema) = &self.schema {
            let path = scratch.join(SCHEMA_FILE);
            fs::write(&path, schema)?;
            command.arg("--output-schema").arg(path);
        }

        command.arg("-o").arg(scratch.join(ANSWER_FILE));
        Ok(command)
    }

    fn ensure_succeeded(&self, ended: &Ended, prompt: &str) -> Result<()> {
        // Codex echoes the prompt, which may itself speak of errors, so only the rest is read.
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let log = match stderr.split_once(prompt.trim_end()) {
            Some((_, rest)) => rest,
            None => &stderr,
        };
        let has_login_error = LOGIN_ERRORS.iter().any(|error| log.contains(error));

        match ended.ending {
            ChildEnding::Exited(Some(0)) => Ok(()),
            ChildEnding::Cancelled => bail!(SetupError::INTERRUPTED),
            _ if has_login_error => bail!(SetupError::NOT_LOGGED_IN),
            ChildEnding::TimedOut => bail!(
                "Codex timed out after {}; allow more with --timeout or CODEX_TIMEOUT",
                humantime::format_duration(self.timeout)
            ),
            ChildEnding::Exited(_) => {
                let cause = one_line(cause_of_failure(log), SHOWN_CAUSE_BYTES);
                bail!("Codex failed: {cause}")
            }
        }
    }
}

/// Whether Codex failed with one of `errors` before it began a session, and so spent nothing.
fn stopped_at_start_with(ended: &Ended, errors: &[&str]) -> bool {
    let stderr = String::from_utf8_lossy(&ended.stderr);
    matches!(ended.ending, ChildEnding::Exited(Some(1..)))
        && !stderr.contains(SESSION_BANNER)
        && errors.iter().any(|error| stderr.contains(error))
}

fn ensure_at_least(oldest: HostVersion) -> Result<()> {
    if let Some(version) = host::program_of(Host::CODEX)?.version()
        && version < oldest
    {
        let message = format!(
            "Codex {version} is too old to be run read-only, which takes {oldest} or later; \
             upgrade it with `npm install -g @openai/codex`"
        );
        bail!(SetupError(message.into()));
    }
    Ok(())
}

/// The last error in the log, or else its last line.
fn cause_of_failure(log: &str) -> &str {
    let is_error = |line: &&str| line.to_lowercase().starts_with("error");
    let last_error = log.lines().rfind(is_error);
    let last_line = log.lines().rfind(|line| !line.trim().is_empty());
    last_error.or(last_line).unwrap_or("it gave no reason")
}

fn ensure_usable(dir: &Path, needs_git: bool) -> Result<()> {
    if !dir.is_dir() {
        bail!("the directory {} does not exist", friendly(dir));
    }
    if needs_git && Worktree::containing(dir).is_none() {
        bail!(
            "{} is not a git repository; run `git init` there, or set CODEX_SKIP_GIT_CHECK=true",
            friendly(dir)
        );
    }
    Ok(())
}

fn user_skips_git_check() -> bool {
    let value = env::text(env::CODEX_SKIP_GIT_CHECK).unwrap_or_default();
    matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

/// `$CODEX_TIMEOUT`, or else `usual`.
pub(super) fn default_timeout(usual: Duration) -> Result<Duration> {
    match env::text(env::CODEX_TIMEOUT) {
        Some(text) => parse_duration(&text).context("CODEX_TIMEOUT must be a number of seconds"),
        None => Ok(usual),
    }
}
