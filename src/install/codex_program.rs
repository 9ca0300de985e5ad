//! Asking the installed Codex for its version, and for the hooks that it sees.

use std::fmt;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use super::manifest::our_program;
use crate::util::{env, platform};

const ANSWER_TIME: Duration = Duration::from_secs(20);
/// Without these, listing hooks would reach for the network.
const OFFLINE: [&str; 3] = [
    "features.plugins=false",
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
];

/// What each version of Codex added that we use.
const ADDED_IN: [(Version, &str); 7] = [
    (Version(0, 116, 0), "prompts"),
    (Version(0, 117, 0), "shell commands and the rules on them"),
    (Version(0, 124, 0), "patches"),
    (
        Version(0, 129, 0),
        "advice before a tool, and recovery after compaction",
    ),
    (Version(0, 133, 0), "subagents"),
    (Version(0, 145, 0), "the end of a session"),
    (Version(0, 148, 0), "commands' outcomes"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(pub u32, pub u32, pub u32);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Version {
    /// From what `PROGRAM --version` prints. The host gets a scratch home, since even that can write there.
    pub fn of(program: &Path) -> Option<Self> {
        let scratch = tempfile::tempdir().ok()?;
        let homes = [env::CODEX_HOME, env::CLAUDE_CONFIG_DIR].map(|name| (name, scratch.path()));
        let output = Command::new(program)
            .arg("--version")
            .envs(homes)
            .stdin(Stdio::null())
            .output()
            .ok()?;
        String::from_utf8_lossy(&output.stdout)
            .split_whitespace()
            .find_map(|word| {
                let mut numbers = word
                    .trim_start_matches('v')
                    .split(['.', '-', '+'])
                    .map(|number| number.parse().ok());
                Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
            })
    }

    /// What hookledger cannot do on this version of Codex, if anything.
    pub fn shortfall(self) -> Option<String> {
        let missing: Vec<String> = ADDED_IN
            .iter()
            .filter(|(since, _)| self < *since)
            .map(|(since, what)| format!("{what} (0.{})", since.1))
            .collect();
        (!missing.is_empty()).then(|| {
            format!(
                "Codex {self} is too old for: {}. Upgrading Codex brings them.",
                missing.join("; ")
            )
        })
    }
}

pub(super) struct Codex {
    program: PathBuf,
    pub version: Option<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Listing {
    hooks: Vec<ListedHook>,
    warnings: Vec<String>,
    errors: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ListedHook {
    pub key: String,
    pub current_hash: String,
    pub enabled: Option<bool>,
    pub command: Option<String>,
    trust_status: String,
}

impl ListedHook {
    pub fn is_trusted(&self) -> bool {
        matches!(self.trust_status.as_str(), "trusted" | "managed")
    }
}

impl Listing {
    /// What Codex found wrong with its own files.
    pub fn complaint(&self) -> Option<&str> {
        self.errors
            .iter()
            .find_map(|error| error["message"].as_str())
            .or(self.warnings.first().map(String::as_str))
    }

    /// Our hooks from `file`.
    pub fn ours<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a ListedHook> {
        let is_from_file = move |hook: &ListedHook| {
            hook.key.rsplitn(4, ':').nth(3).is_some_and(|path| {
                crate::util::path::resolve(Path::new(path)) == crate::util::path::resolve(file)
            })
        };
        self.hooks.iter().filter(move |hook| {
            hook.command.as_deref().and_then(our_program).is_some() && is_from_file(hook)
        })
    }
}

impl Codex {
    pub fn find() -> Option<Self> {
        env::programs("codex").next().map(|program| Self {
            version: Version::of(&program),
            program,
        })
    }

    /// The hooks that Codex would load in `dir`, from its app server.
    pub fn list_hooks(&self, dir: &Path) -> Result<Listing> {
        let mut server = Command::new(&self.program)
            .arg("app-server")
            .args(
                OFFLINE
                    .iter()
                    .chain(&["features.hooks=true"])
                    .flat_map(|setting| ["-c", setting]),
            )
            .current_dir(dir)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start `codex app-server`")?;
        let (mut input, output) = server
            .stdin
            .take()
            .zip(server.stdout.take())
            .context("no pipes to `codex app-server`")?;
        let errors = server.stderr.take().map(|pipe| {
            std::thread::spawn(move || BufReader::new(pipe).lines().map_while(Result::ok).last())
        });
        let (sender, messages) = mpsc::channel::<Value>();
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|message| sender.send(message))
        });
        let mut ask = |messages_out: &[Value], id: u32| -> Result<Value> {
            messages_out
                .iter()
                .try_for_each(|message| writeln!(input, "{message}"))?;
            let mut answers = std::iter::from_fn(|| messages.recv_timeout(ANSWER_TIME).ok());
            let mut answer = answers
                .find(|message| message["id"] == id)
                .context("it did not answer")?;
            if let Some(error) = answer["error"]["message"].as_str() {
                bail!("{error}");
            }
            Ok(answer["result"].take())
        };
        let client = json!({"name": "hookledger", "version": env!("CARGO_PKG_VERSION")});
        let list = [
            json!({"method": "initialized"}),
            json!({"id": 2, "method": "hooks/list", "params": {"cwds": [dir.to_string_lossy()]}}),
        ];
        let answer = ask(
            &[json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}})],
            1,
        )
        .and_then(|_| ask(&list, 2));
        drop(input);
        platform::end_process_group(&mut server, Duration::from_secs(2));
        let last_words = || {
            errors
                .and_then(|thread| thread.join().ok())
                .flatten()
                .map(|line| format!(" ({})", line.trim()))
                .unwrap_or_default()
        };
        let mut answer = answer.map_err(|error| {
            anyhow::anyhow!(
                "`codex app-server` could not list hooks: {error}{}",
                last_words()
            )
        })?;
        Ok(serde_json::from_value(answer["data"][0].take())?)
    }
}
