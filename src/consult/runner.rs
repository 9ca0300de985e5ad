//! The one way that `codex exec` is run: ephemeral, read-only, without hooks, and unrecorded.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::settings::Model;
use crate::util::child::{self, Ending, Job};
use crate::util::env;
use crate::util::path::friendly;
use crate::util::text::one_line;
use crate::worktree::Worktree;

const MAX_ANSWER_BYTES: usize = 32 << 20;
/// The second half keeps our own server, through which the child could write to the ledger, from starting.
const FIXED_ARGUMENTS: &str = "exec --ephemeral --sandbox read-only --color never --disable hooks -c approval_policy=\"never\" \
    -c mcp_servers.hookledger.command=\"hookledger\" -c mcp_servers.hookledger.enabled=false";

/// A failure that any other request would meet too.
#[derive(Debug)]
pub struct SetupError(&'static str);

impl fmt::Display for SetupError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

impl std::error::Error for SetupError {}

#[derive(Clone, Default)]
pub struct Request {
    /// With none, Codex works in an empty directory.
    pub dir: Option<PathBuf>,
    pub model: Model,
    pub schema: Option<String>,
    pub search: bool,
    pub timeout: Duration,
}

fn skips_git_check() -> bool {
    env::text(env::CODEX_SKIP_GIT_CHECK)
        .is_some_and(|value| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on"))
}

impl Request {
    fn command(&self, scratch: &Path) -> Result<Command> {
        ensure!(
            env::get(env::HOOKLEDGER_CHILD).is_none(),
            SetupError("a Codex that hookledger started may not start another")
        );
        let program = env::programs("codex").next().ok_or(SetupError(
            "`codex` is not on PATH; install it with `npm install -g @openai/codex`",
        ))?;
        let mut command = Command::new(program);
        command
            .args(FIXED_ARGUMENTS.split_whitespace())
            .env(env::HOOKLEDGER_CHILD, "1");
        let dir = self.dir.as_deref().unwrap_or(scratch);
        ensure!(
            dir.is_dir(),
            "the directory {} does not exist",
            friendly(dir)
        );
        if self.dir.is_none() || skips_git_check() {
            command.arg("--skip-git-repo-check");
        } else if Worktree::containing(dir).is_none() {
            bail!(
                "{} is not a git repository; run `git init` there, or set CODEX_SKIP_GIT_CHECK=true",
                friendly(dir)
            );
        }
        command.args(self.model.model.iter().flat_map(|model| ["--model", model]));
        let effort = self
            .model
            .effort
            .iter()
            .map(|effort| format!("model_reasoning_effort={}", toml_edit::Value::from(effort)));
        for setting in effort.chain(self.search.then(|| "web_search=\"live\"".into())) {
            command.args(["-c", &setting]);
        }
        if let Some(schema) = &self.schema {
            std::fs::write(scratch.join("schema.json"), schema)?;
            command
                .arg("--output-schema")
                .arg(scratch.join("schema.json"));
        }
        command
            .current_dir(dir)
            .arg("-o")
            .arg(scratch.join("answer"))
            .arg("-");
        Ok(command)
    }

    /// Codex's last message, byte for byte.
    pub fn ask(&self, prompt: &str, cancelled: &AtomicBool) -> Result<String> {
        ensure!(
            !cancelled.load(Ordering::Relaxed),
            SetupError("interrupted")
        );
        let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
        let job = Job {
            input: Some(prompt.into()),
            timeout: self.timeout,
            cancelled,
            keep_bytes: MAX_ANSWER_BYTES,
        };
        let ended =
            child::run(self.command(scratch.path())?, job).context("cannot start `codex`")?;
        // Codex echoes the prompt, which may itself speak of errors.
        let log = String::from_utf8_lossy(&ended.stderr);
        let log = log
            .split_once(prompt.trim_end())
            .map_or(&*log, |(_, rest)| rest);
        let is_refused = ["status 401", "401 Unauthorized", "Not logged in"]
            .iter()
            .any(|sign| log.contains(sign));
        match ended.ending {
            Ending::Exited(Some(0)) => {}
            Ending::Cancelled => bail!(SetupError("interrupted")),
            _ if is_refused => {
                bail!(SetupError(
                    "Codex is not logged in, or its login has expired; run `codex login`"
                ))
            }
            Ending::TimedOut => bail!(
                "Codex timed out after {}; allow more with --timeout or CODEX_TIMEOUT",
                humantime::format_duration(self.timeout)
            ),
            Ending::Exited(_) => {
                let mut lines = log.lines().rev().filter(|line| !line.trim().is_empty());
                let cause = lines
                    .clone()
                    .find(|line| line.to_lowercase().starts_with("error"))
                    .or_else(|| lines.next());
                bail!(
                    "Codex failed: {}",
                    one_line(cause.unwrap_or("it gave no reason"), 600)
                );
            }
        }
        let answer = std::fs::read(scratch.path().join("answer")).unwrap_or(ended.stdout);
        ensure!(!answer.is_empty(), "Codex ended without an answer");
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }
}
