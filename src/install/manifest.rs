//! The hooks that we install, and how ours are told from other tools'.
//!
//! Codex hashes a hook's command, matcher and timeout for trust, so these never change.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::hook::PROGRAMS;
use crate::ledger::Host;
use crate::util::text::shell_word;

pub(super) struct Handler {
    pub event: String,
    pub matcher: Option<String>,
    /// The file name, such as `hookledger-stop`.
    pub program: String,
    pub timeout: u64,
}

/// In the order in which a session meets them.
pub(super) fn handlers(host: Host) -> Result<Vec<Handler>> {
    let text = if host == Host::CLAUDE {
        include_str!("../../hooks/claude.json")
    } else {
        include_str!("../../hooks/codex.json")
    };
    let manifest: Value = serde_json::from_str(text)?;
    let events = PROGRAMS
        .iter()
        .flat_map(|program| program.events)
        .filter(|event| manifest["hooks"].get(event).is_some());
    let handler = |event: &&str| {
        let group = &manifest["hooks"][event][0];
        let (program, timeout) = (
            group["hooks"][0]["command"].as_str()?.to_owned(),
            group["hooks"][0]["timeout"].as_u64()?,
        );
        Some(Handler {
            event: (*event).to_owned(),
            matcher: group["matcher"].as_str().map(str::to_owned),
            program,
            timeout,
        })
    };
    events
        .map(handler)
        .collect::<Option<_>>()
        .context("the built-in hook manifest is malformed")
}

/// How the programs are started.
pub(super) struct Launcher {
    pub host: Host,
    /// Where they are; `None` looks on `PATH`, for a file that teammates share.
    pub dir: Option<String>,
    /// The ledger's directory, if it is not the default one.
    pub home: Option<String>,
}

impl Launcher {
    pub fn command(&self, program: &str) -> String {
        let host = if self.host == Host::CODEX {
            String::new()
        } else {
            format!(" --host {}", self.host)
        };
        match &self.dir {
            Some(dir) => {
                let home = self
                    .home
                    .as_ref()
                    .map(|home| format!(" --home {}", shell_word(home)))
                    .unwrap_or_default();
                format!("{}{host}{home}", shell_word(&format!("{dir}/{program}")))
            }
            None => format!("command -v {program} >/dev/null && exec {program}{host} || true"),
        }
    }
}

/// The hookledger program that `command` starts, as it is spelled there.
pub(super) fn our_program(command: &str) -> Option<String> {
    let program =
        shlex::Shlex::new(command.strip_prefix("command -v ").unwrap_or(command)).next()?;
    // Claude Code also takes a bare path, spaces and all, with its arguments apart.
    [program.as_str(), command]
        .into_iter()
        .find(|path| is_ours(path) && (*path == program || Path::new(path).is_file()))
        .map(str::to_owned)
}

fn is_ours(path: &str) -> bool {
    let name = path
        .rsplit('/')
        .next()
        .and_then(|name| name.strip_prefix("hookledger-"));
    PROGRAMS.iter().any(|program| Some(program.name) == name)
}
