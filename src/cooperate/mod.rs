//! What agents and people do together on purpose: claims, messages, tasks and handovers.
//!
//! The command line and the MCP server both call these functions, inside an [`Operation`].

pub mod claims;
pub mod handover;
mod input;
pub mod messages;
mod operation;
pub mod tasks;
mod views;

pub use input::stored_text;
pub use operation::{Caller, Operation};
pub use views::{Claims, Tasks};
