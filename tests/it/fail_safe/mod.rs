//! Whatever is broken, a call that would destroy someone's work is never allowed in silence.
//!
//! Each destructive command here is only text that is shown to a hook, unless it runs in the
//! test's own scratch repository.

mod any_file;
mod harness;
mod journal;
mod process;
mod versions;
