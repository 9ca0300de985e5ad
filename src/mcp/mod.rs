//! The two MCP servers, on stdio.
//!
//! The ledger's tools let an agent write to the ledger from inside its sandbox. The bridge lets
//! another agent ask Codex.

mod bridge;
mod ledger_tools;
mod schema;
mod server;
mod tool;

pub use bridge::serve_bridge;
pub use ledger_tools::serve_ledger_tools;
