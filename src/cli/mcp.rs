use anyhow::Result;

use super::invocation::Invocation;
use crate::mcp::{self, Bridge, LedgerTools};

/// Serve the ledger's tools to an agent, over MCP on stdio
#[derive(clap::Args)]
pub struct Args {
    /// Serve the consult_codex tools instead, which spend tokens
    #[arg(long)]
    bridge: bool,
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        if self.bridge {
            return mcp::serve(Bridge {
                home: invocation.home.clone(),
                dir: invocation.dir.clone(),
            });
        }
        mcp::serve(LedgerTools::new(
            invocation.writable_home(),
            invocation.dir.clone(),
        ))
    }
}
