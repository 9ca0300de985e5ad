//! The hook programs, and what you need in order to write one of your own.
//!
//! A program is a [`Program`] value that is handed to [`main`]. It gets the decoded event and the
//! project's ledger, and exits 0 whatever happens. `examples/goal-reminder.rs` is a whole one.

mod background;
mod backup;
mod context;
mod delivery;
mod dispatch;
mod options;
mod post_tool;
mod pre_compact;
mod pre_tool;
mod process;
mod program;
mod prompt;
mod reporter;
mod returned_call;
mod session_start;
mod stop;
mod trace;
mod update;

pub use context::Hook;
pub(crate) use dispatch::{dispatch, effects};
pub use post_tool::POST_TOOL;
pub use pre_compact::PRE_COMPACT;
pub use pre_tool::PRE_TOOL;
pub use process::main;
pub use program::Program;
pub use prompt::PROMPT;
pub use session_start::SESSION_START;
pub use stop::STOP;
