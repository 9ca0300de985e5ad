//! What the installer and `doctor` ask of an adapter, and the types in which they ask it.

mod adapter;
pub mod manifest;
mod mcp_entry;
mod program;
mod site;

pub use adapter::{
    Activation, Condition, FeatureFlag, InstalledHook, McpState, Setup, SwitchedOff,
};
pub use manifest::{HookEntry, our_program};
pub use mcp_entry::{McpEntry, McpFormat, SERVER_NAME};
pub use program::{HostProgram, HostVersion};
pub use site::{Level, Site};
