//! Editing the hosts' files, and `doctor`.
//!
//! Every change is worked out before any is written, so a file that does not parse stops the
//! whole install with nothing touched.

mod change;
mod codex_config;
mod codex_program;
mod diagnosis;
pub mod doctor;
mod doctor_host;
mod doctor_ledger;
pub mod exclude;
mod hooks_file;
mod json_file;
mod manifest;
mod mcp_entry;
mod plan;
mod receipt;
mod site;
mod toml_file;

pub use change::Change;
pub use plan::{Installer, Plan};
pub use site::{Level, Site};
