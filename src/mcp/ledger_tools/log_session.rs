//! The tool `log_session`.

use anyhow::Result;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::connection::Connection;
use crate::cooperate::handover;
use crate::mcp::tool::{McpTool, ToolEffect, ToolRequest};

#[derive(Deserialize, JsonSchema)]
pub struct LogSessionTool {
    /// What was done.
    #[serde(alias = "done")]
    summary: String,
    /// What remains.
    next: Option<String>,
}

impl McpTool for LogSessionTool {
    type Shared = Connection;

    const NAME: &str = "log_session";
    const DESCRIPTION: &str = "Record a handover for the next session when you finish. \
        The changed files and the checks are added for you, so do not list them.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;
        let caller = call.join();

        handover::scan(&call.project)?;
        let answer = call.act_as(caller.clone(), |operation| {
            let logged = handover::log(operation, &self.summary, self.next.as_deref())?;
            Ok(logged.text())
        })?;

        // A handover ends a session without hooks, so any later call begins another.
        connection.forget_if_minted(&caller.session);
        Ok(answer)
    }
}
