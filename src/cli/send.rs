//! `hookledger send`.

use anyhow::Result;
use serde_json::json;

use super::acting::{Acting, Printout, act};
use super::invocation::Invocation;
use crate::cooperate::messages;

/// Send a message to one live session, or to all
#[derive(clap::Args)]
pub struct SendArgs {
    text: String,
    /// A session's name or id [default: all]
    #[arg(long, value_name = "SESSION")]
    to: Option<String>,
    #[command(flatten)]
    acting: Acting,
}

impl SendArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        act(invocation, self.acting.caller(), "send", |operation| {
            let recipients = messages::send(operation, self.to.as_deref(), &self.text)?;

            Ok(Printout {
                text: messages::sent_text(&recipients),
                json: json!({"to": recipients}),
            })
        })
    }
}
