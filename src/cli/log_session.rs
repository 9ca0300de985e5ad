//! `hookledger log-session`.

use anyhow::Result;
use serde_json::json;

use super::acting::{Acting, Printout, act, with_sandbox_hint};
use super::invocation::Invocation;
use crate::cooperate::{Caller, handover};
use crate::host;
use crate::ledger::{Host, SessionId};

const MCP_TOOL: &str = "log_session";

/// Record a handover for the next session
#[derive(clap::Args)]
pub struct LogSessionArgs {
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

impl LogSessionArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.writable_project()?;
        handover::scan(&project).map_err(|error| with_sandbox_hint(error, MCP_TOOL))?;

        act(invocation, self.caller(), MCP_TOOL, |operation| {
            let logged = handover::log(operation, &self.summary, self.next.as_deref())?;

            let mut text = logged.text();
            let mut file = None;
            if self.write {
                let path = logged.write(operation.project)?;
                text += &format!("\nWrote {path}");
                file = Some(path);
            }

            let json = json!({
                "session": operation.actor.session.id,
                "files": logged.handover.files,
                "checks": logged.handover.checks,
                "file": file,
            });
            Ok(Printout { text, json })
        })
    }

    /// A handover belongs to a session, so one that comes from no session gets a new one.
    fn caller(&self) -> Caller {
        match self.acting.caller() {
            Caller::Shell if host::actors_from_env().is_empty() => {
                Caller::Agent(SessionId::mint(Host::OTHER).into())
            }
            caller => caller,
        }
    }
}
