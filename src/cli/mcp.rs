//! `hookledger mcp`.

use anyhow::Result;

use super::invocation::Invocation;
use crate::mcp;

/// Serve the ledger's tools to an agent, over MCP on stdio
#[derive(clap::Args)]
pub struct McpArgs {
    /// Serve the consult_codex tools instead, which spend tokens
    #[arg(long)]
    bridge: bool,
}

impl McpArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let dir = invocation.dir.clone();
        if self.bridge {
            mcp::serve_bridge(invocation.home.clone(), dir)
        } else {
            mcp::serve_ledger_tools(invocation.writable_home(), dir)
        }
    }
}
