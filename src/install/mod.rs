//! Putting the hooks into a host's files and taking them out again, and `doctor`.
//!
//! Every edit is worked out before any is written, so a file that does not parse stops the whole
//! install with nothing touched. What differs between hosts is asked of their adapters.

mod diagnosis;
pub mod doctor;
mod doctor_host;
mod doctor_ledger;
pub mod exclude;
mod installation;
mod installer;
mod launcher;
mod plan;
mod receipt;
mod uninstaller;

pub use installer::{InstallOptions, Installer};
pub use plan::SetupPlan;
pub use uninstaller::Uninstaller;
