//! Checks: telling one when it runs, knowing whether it still holds, and running the project's.
//!
//! Evidence comes only from calls that were observed. Hooks never run a check themselves:
//! that would be the project's code outside the sandbox.

mod declared;
mod detect;
mod evidence;
mod observe;
mod recognise;
mod record;
pub mod run;
mod standing;
mod starter;
mod turn;

pub use declared::{is_about, is_code};
pub use detect::{detect, effective, missing_program};
pub use evidence::Evidence;
pub use observe::FinishedCommand;
pub use record::record;
pub use standing::{CheckHistory, CheckStatus, evidence, evidence_lines};
pub use starter::starter_settings;
pub use turn::Turn;
