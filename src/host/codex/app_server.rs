//! Asking `codex app-server` which hooks Codex loads, and whether it trusts them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::host::setup::{HostProgram, our_program};
use crate::util::path::resolve;
use crate::util::platform;

const ANSWER_TIME: Duration = Duration::from_secs(20);
const EXIT_TIME: Duration = Duration::from_secs(2);

const SETTINGS: [&str; 4] = [
    // Without these three, listing hooks would reach for the network.
    "features.plugins=false",
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "features.hooks=true",
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct HookListing {
    hooks: Vec<ListedHook>,
    warnings: Vec<String>,
    errors: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ListedHook {
    /// `FILE:EVENT:GROUP:INDEX`, under which trust is recorded.
    pub key: String,
    pub current_hash: String,
    enabled: Option<bool>,
    command: Option<String>,
    trust_status: String,
}

impl HookListing {
    /// The first thing that Codex found wrong with its own files.
    pub fn complaint(&self) -> Option<&str> {
        let error = self
            .errors
            .iter()
            .find_map(|error| error["message"].as_str());
        error.or(self.warnings.first().map(String::as_str))
    }

    /// Our hooks from `file`.
    pub fn ours(&self, file: &Path) -> Vec<&ListedHook> {
        self.hooks
            .iter()
            .filter(|hook| our_program(hook.command()).is_some() && hook.is_from(file))
            .collect()
    }
}

impl ListedHook {
    /// This is empty for a hook that is not a command.
    pub fn command(&self) -> &str {
        self.command.as_deref().unwrap_or_default()
    }

    pub fn is_trusted(&self) -> bool {
        matches!(self.trust_status.as_str(), "trusted" | "managed")
    }

    pub fn is_disabled(&self) -> bool {
        self.enabled == Some(false)
    }

    fn is_from(&self, file: &Path) -> bool {
        // The path may have colons of its own, so the key is split from its end.
        let path = self.key.rsplitn(4, ':').nth(3);
        path.is_some_and(|path| resolve(Path::new(path)) == resolve(file))
    }
}

/// The hooks that Codex would load in `dir`.
pub(super) fn list_hooks(codex: &HostProgram, dir: &Path) -> Result<HookListing> {
    let program = codex.path().context("`codex` is not on PATH")?;
    let mut server = AppServer::start(program, dir)?;

    let answer = server.list_hooks(dir);
    let last_error_line = server.stop();

    match answer {
        Ok(mut answer) => Ok(serde_json::from_value(answer["data"][0].take())?),
        Err(error) => {
            let detail = match last_error_line.join() {
                Ok(Some(line)) => format!(" ({})", line.trim()),
                _ => String::new(),
            };
            bail!("`codex app-server` could not list hooks: {error}{detail}")
        }
    }
}

/// A running server, which reads and writes one JSON message on each line.
struct AppServer {
    process: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    last_error_line: JoinHandle<Option<String>>,
}

impl AppServer {
    fn start(program: &Path, dir: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        command.arg("app-server");
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }

        let mut process = command
            .current_dir(dir)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start `codex app-server`")?;

        let no_pipes = "no pipes to `codex app-server`";
        let input = process.stdin.take().context(no_pipes)?;
        let output = process.stdout.take().context(no_pipes)?;
        let errors = BufReader::new(process.stderr.take().context(no_pipes)?);

        Ok(Self {
            process,
            input,
            messages: read_messages(output),
            last_error_line: thread::spawn(|| errors.lines().map_while(Result::ok).last()),
        })
    }

    fn list_hooks(&mut self, dir: &Path) -> Result<Value> {
        let client = json!({"name": "hookledger", "version": env!("CARGO_PKG_VERSION")});
        self.request(1, "initialize", json!({"clientInfo": client}))?;
        self.send(&json!({"method": "initialized"}))?;
        self.request(2, "hooks/list", json!({"cwds": [dir.to_string_lossy()]}))
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(writeln!(self.input, "{message}")?)
    }

    fn request(&mut self, id: u32, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({"id": id, "method": method, "params": params}))?;

        while let Ok(mut message) = self.messages.recv_timeout(ANSWER_TIME) {
            if message["id"] != id {
                continue;
            }
            if let Some(error) = message["error"]["message"].as_str() {
                bail!("{error}");
            }
            return Ok(message["result"].take());
        }
        bail!("it did not answer")
    }

    /// Ends the server. The returned thread gives the last line that it wrote to standard error.
    fn stop(mut self) -> JoinHandle<Option<String>> {
        drop(self.input);
        platform::end_process_group(&mut self.process, EXIT_TIME);
        self.last_error_line
    }
}

/// Reads in a thread, so that the wait for an answer can time out.
fn read_messages(output: ChildStdout) -> Receiver<Value> {
    let (sender, messages) = mpsc::channel();
    thread::spawn(move || {
        for line in BufReader::new(output).lines().map_while(Result::ok) {
            // A wrapper script may print lines of its own, which are not messages.
            let Ok(message) = serde_json::from_str(&line) else {
                continue;
            };
            if sender.send(message).is_err() {
                break;
            }
        }
    });
    messages
}
