//! What agents and people do together on purpose: claims, messages, tasks and handovers.
//!
//! The command line and the MCP server both call these functions, inside an [`Operation`].

pub mod claims;
pub mod handover;
mod input;
pub mod messages;
mod operation;
mod subagent_report;
pub mod tasks;
mod views;

pub use input::stored_text;
pub use operation::{Caller, Operation, actor_of_shell};
pub use subagent_report::subagent_report;
pub use views::{Claims, Tasks};
