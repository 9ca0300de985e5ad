//! The shared ledger: a journal of records per project, and the state folded from it.
//!
//! [`Ledger::read`] gives a [`State`] without locking or writing. [`Ledger::begin`] gives a
//! [`Transaction`], which is the same under the lock, plus records to append.

mod actor;
pub mod health;
mod home;
pub mod journal;
pub mod names;
pub mod record;
pub mod shared;
mod spool;
mod state;
mod transaction;
pub mod views;

pub use actor::{Actor, CallId, Host, SessionId};
pub use home::{Home, HookError};
pub use record::{Author, Body, Outcome, Record};
pub use state::{STATE_DIR, State, View};
pub use transaction::{Access, Ledger, Transaction};

#[cfg(test)]
mod tests;
