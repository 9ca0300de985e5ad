//! Checks: telling one when it runs, knowing whether it still holds, and running the project's.
//!
//! Evidence comes only from calls that were observed. Hooks never run a check themselves:
//! that would be the project's code outside the sandbox.

mod detect;
mod evidence;
mod observe;
mod recognise;
mod record;
pub mod run;
mod standing;
mod turn;

pub use detect::{detect, effective, missing_program};
pub use evidence::{Evidence, Ran};
pub use observe::{FinishedCommand, key_of};
pub use record::record;
pub use standing::{CheckHistory, CheckStatus, evidence, evidence_lines, is_about, is_code};
pub use turn::Turn;
