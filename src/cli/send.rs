use anyhow::Result;
use serde_json::json;

use super::acting::Acting;
use super::invocation::Invocation;
use crate::cooperate::messages;

/// Send a message to one live session, or to all
#[derive(clap::Args)]
pub struct Args {
    text: String,
    /// A session's name or id [default: all]
    #[arg(long, value_name = "SESSION")]
    to: Option<String>,
    #[command(flatten)]
    acting: Acting,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        self.acting.run_operation(invocation, "send", |operation| {
            let names = messages::send(operation, self.to.as_deref(), &self.text)?;
            Ok((messages::sent_text(&names), json!({"to": names})))
        })
    }
}
