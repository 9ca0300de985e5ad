use anyhow::Result;

use super::Invocation;
use crate::mcp::{self, LedgerTools};

/// Serve the ledger's tools to an agent, over MCP on stdio
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        mcp::serve(LedgerTools::new(invocation.writable_home(), invocation.dir.clone()))
    }
}
