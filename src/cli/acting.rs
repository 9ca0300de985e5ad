//! What the commands that write to the ledger share: who is acting, and what to say in a sandbox.

use std::io::ErrorKind;

use anyhow::Result;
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

/// Adds the way forward to an error that means that the ledger is read-only here.
pub(super) fn with_sandbox_hint(error: anyhow::Error, tool: &str) -> anyhow::Error {
    let is_denied = |cause: &std::io::Error| {
        matches!(
            cause.kind(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
        )
    };
    match error.downcast_ref().is_some_and(is_denied) {
        true => anyhow::anyhow!(
            "{error:#}. An agent's sandbox cannot write there: use the `{tool}` tool of the hookledger MCP server instead."
        ),
        false => error,
    }
}

impl Acting {
    pub fn caller(&self) -> Caller {
        self.session.clone().map_or(Caller::Shell, Caller::Named)
    }

    /// Runs `work` under the lock, and prints its text or its JSON. `tool` does the same over MCP.
    pub fn run_operation(
        &self,
        invocation: &Invocation,
        tool: &str,
        work: impl FnOnce(&mut Operation<'_>) -> Result<(String, Value)>,
    ) -> Result<()> {
        act(invocation, self.caller(), tool, work)
    }
}

pub(super) fn act(
    invocation: &Invocation,
    caller: Caller,
    tool: &str,
    work: impl FnOnce(&mut Operation<'_>) -> Result<(String, Value)>,
) -> Result<()> {
    let (text, json) = Operation::with(&invocation.writable_project()?, caller, |operation| {
        // No hook will bring this session its messages.
        let waiting = messages::take_if_hookless(operation);
        let (text, mut json) = work(operation)?;
        if let Some(waiting) = &waiting {
            json["messages"] = waiting.as_str().into();
        }
        Ok((
            [text]
                .into_iter()
                .chain(waiting)
                .collect::<Vec<_>>()
                .join("\n"),
            json,
        ))
    })
    .map_err(|error| with_sandbox_hint(error, tool))?;
    if invocation.json {
        console::json(&json)
    } else {
        console::say(text)
    }
}
