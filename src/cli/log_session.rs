use anyhow::Result;
use serde_json::json;

use super::acting::Acting;
use super::acting::{act, with_sandbox_hint};
use super::invocation::Invocation;
use crate::changes::Overview;
use crate::cooperate::{Caller, handover};
use crate::host;
use crate::ledger::{Host, SessionId};

const TOOL: &str = "log_session";

/// Record a handover for the next session
#[derive(clap::Args)]
pub struct Args {
    /// What was done; the files and checks are added for you
    summary: String,
    /// What remains
    #[arg(long)]
    next: Option<String>,
    /// Also save it as Markdown under docs/sessions
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    acting: Acting,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        Overview::take(&invocation.writable_project()?)
            .map_err(|error| with_sandbox_hint(error, TOOL))?;
        let caller = match self.acting.caller() {
            // A handover is a session's, so one that comes from no session gets its own.
            Caller::Shell if host::actors_from_env().is_empty() => {
                Caller::Agent(SessionId::mint(Host::OTHER).into())
            }
            caller => caller,
        };
        act(invocation, caller, TOOL, |operation| {
            let logged = handover::log(operation, &self.summary, self.next.as_deref())?;
            let file = self
                .write
                .then(|| logged.write(operation.project))
                .transpose()?;
            let text = logged.text()
                + &file
                    .as_ref()
                    .map(|file| format!("\nWrote {file}"))
                    .unwrap_or_default();
            let handover = &logged.handover;
            Ok((
                text,
                json!({"session": operation.actor.session.id, "files": handover.files, "checks": handover.checks, "file": file}),
            ))
        })
    }
}
