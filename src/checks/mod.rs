//! Checks: telling one when it runs, knowing whether it still holds, and running the project's.
//!
//! Evidence comes only from calls that were observed. Hooks never run a check themselves:
//! that would be the project's code outside the sandbox.

mod detect;
mod observe;
mod recognise;
pub mod run;
mod standing;

pub use detect::{detect, effective, missing_program};
pub use observe::{Observed, key_of};
pub use standing::{Seen, Standing, evidence, evidence_lines, is_about, is_code};
