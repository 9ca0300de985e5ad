//! `hookledger context`.

use anyhow::Result;
use serde_json::json;

use super::acting::{Printout, act};
use super::console;
use super::invocation::Invocation;
use crate::briefing::{Audience, briefing};
use crate::changes::Overview;
use crate::cooperate::Caller;
use crate::ledger::{Host, SessionId};

/// Print the briefing that a new session would get
#[derive(clap::Args)]
pub struct ContextArgs {
    /// How many earlier sessions to describe [default: 3]
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
    /// The most bytes to print [default: 2000]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// Also begin a session with this goal, for an agent without hooks
    #[arg(long, value_name = "GOAL")]
    join: Option<String>,
}

impl ContextArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let text = self.briefing_text(invocation)?;

        if let Some(goal) = &self.join {
            join(invocation, goal, &text)
        } else if invocation.json {
            console::json(&json!({"briefing": text}))
        } else if text.is_empty() {
            Ok(())
        } else {
            console::say(text)
        }
    }

    fn briefing_text(&self, invocation: &Invocation) -> Result<String> {
        let project = invocation.project();
        let settings = project.settings();

        let mut audience = Audience::of(&settings);
        audience.max_sessions = self.limit.unwrap_or(audience.max_sessions);
        // The newline that is printed after the text counts too.
        let max_bytes = self.max_bytes.unwrap_or(audience.max_bytes);
        audience.max_bytes = max_bytes.saturating_sub(1);

        Ok(briefing(&Overview::take(&project)?, &audience).text)
    }
}

/// Begins a session, and prints its name after the briefing.
fn join(invocation: &Invocation, goal: &str, briefing_text: &str) -> Result<()> {
    let session = SessionId::mint(Host::OTHER);
    let caller = Caller::Agent(session.clone().into());

    act(invocation, caller, "context", |operation| {
        operation.set_goal(Some(goal))?;

        let name = operation.names().session(&session).name.clone();
        let text = format!(
            "{briefing_text}\nYour session is {name}. \
             Give `--session {name}` to claim, release, send, task, note and log-session."
        );
        Ok(Printout {
            text: text.trim_start().into(),
            json: json!({"briefing": briefing_text, "session": session.id, "name": name}),
        })
    })
}
