//! The tool `send`.

use anyhow::Result;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::connection::Connection;
use crate::cooperate::messages;
use crate::mcp::tool::{McpTool, ToolEffect, ToolRequest};

#[derive(Deserialize, JsonSchema)]
pub struct SendTool {
    #[serde(alias = "message")]
    text: String,
    /// A session's name, such as codex/amber-fox. Leave it out to reach every live session.
    to: Option<String>,
}

impl McpTool for SendTool {
    type Shared = Connection;

    const NAME: &str = "send";
    const DESCRIPTION: &str = "Send a short message to another live session. \
        It arrives once, at that session's next step.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;

        call.act(|operation| {
            let recipients = messages::send(operation, self.to.as_deref(), &self.text)?;
            Ok(messages::sent_text(&recipients))
        })
    }
}
