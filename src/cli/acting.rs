//! What the commands that write to the ledger share: who is acting, and what to say in a sandbox.

use std::io::{self, ErrorKind};

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::console;
use super::invocation::Invocation;
use crate::cooperate::{Caller, Operation, messages};

#[derive(clap::Args)]
pub(super) struct Acting {
    /// Act as this session, which `context --join` began
    #[arg(long, value_name = "NAME", global = true)]
    session: Option<String>,
}

impl Acting {
    pub fn caller(&self) -> Caller {
        match &self.session {
            Some(name) => Caller::Named(name.clone()),
            None => Caller::Shell,
        }
    }
}

/// What a command prints, without and with `--json`.
pub(super) struct Printout {
    pub text: String,
    pub json: Value,
}

/// Runs `work` as `caller` under the ledger's lock, and prints what it returns. An agent whose
/// sandbox keeps it from writing is pointed to `mcp_tool`.
pub(super) fn act(
    invocation: &Invocation,
    caller: Caller,
    mcp_tool: &str,
    work: impl FnOnce(&mut Operation<'_>) -> Result<Printout>,
) -> Result<()> {
    let project = invocation.writable_project()?;
    let result = Operation::with(&project, caller, |operation| {
        let waiting = messages::take_if_hookless(operation);

        let mut printout = work(operation)?;
        if let Some(waiting) = waiting {
            printout.text += &format!("\n{waiting}");
            printout.json["messages"] = waiting.into();
        }
        Ok(printout)
    });
    let printout = result.map_err(|error| with_sandbox_hint(error, mcp_tool))?;

    if invocation.json {
        console::json(&printout.json)
    } else {
        console::say(printout.text)
    }
}

/// If `error` means that the ledger is read-only here, adds what to do instead.
pub(super) fn with_sandbox_hint(error: anyhow::Error, mcp_tool: &str) -> anyhow::Error {
    match error.downcast_ref().map(io::Error::kind) {
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => anyhow!(
            "{error:#}. An agent's sandbox cannot write there: \
             use the `{mcp_tool}` tool of the hookledger MCP server instead."
        ),
        _ => error,
    }
}
