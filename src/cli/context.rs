use anyhow::Result;
use serde_json::json;

use super::acting::act;
use super::console;
use super::invocation::Invocation;
use crate::briefing::{Audience, briefing};
use crate::changes::Overview;
use crate::cooperate::Caller;
use crate::ledger::{Host, SessionId};

/// Print the briefing that a new session would get
#[derive(clap::Args)]
pub struct Args {
    /// How many earlier sessions to describe [default: 3]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The most bytes to print [default: 2000]
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// Also begin a session with this goal, for an agent without hooks
    #[arg(long, value_name = "GOAL")]
    join: Option<String>,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let settings = project.settings();
        let usual = Audience::of(&settings);
        // The final newline counts too.
        let max_bytes = self.max_bytes.unwrap_or(usual.max_bytes).saturating_sub(1);
        let audience = Audience {
            max_bytes,
            max_sessions: self.limit.unwrap_or(usual.max_sessions),
            ..usual
        };
        let text = briefing(&Overview::take(&project)?, &audience).text;
        match &self.join {
            Some(goal) => act(
                invocation,
                Caller::Agent(SessionId::mint(Host::OTHER).into()),
                "context",
                |operation| {
                    operation.state_goal(Some(goal))?;
                    let name = operation
                        .who()
                        .session(&operation.actor.session)
                        .name
                        .clone();
                    let joined = format!(
                        "{text}\nYour session is {name}. Give `--session {name}` to claim, release, send, task, note and log-session."
                    );
                    Ok((
                        joined.trim_start().into(),
                        json!({"briefing": text, "session": operation.actor.session.id, "name": name}),
                    ))
                },
            ),
            None if invocation.json => console::json(&json!({"briefing": text})),
            None if text.is_empty() => Ok(()),
            None => console::say(text),
        }
    }
}
