//! The MCP server on stdio: the way for an agent to write to the ledger from inside its sandbox.

mod bridge;
mod server;
mod tools;

pub use bridge::Bridge;
pub use server::serve;
pub use tools::LedgerTools;
