//! The shared ledger: a journal of records per project, and the state folded from it.
//!
//! [`Ledger::read`] gives a [`State`] without locking or writing. [`Ledger::begin`] gives a
//! [`Transaction`], which is the same under the lock, plus records to append.

pub mod health;
mod home;
pub mod journal;
pub mod schema;
mod spool;
mod state;
mod transaction;
pub mod views;

pub use home::{Home, HookError};
pub use schema::{Actor, Author, Body, CallId, Host, Outcome, Record, SessionId};
pub use state::{STATE_DIR, State, View};
#[derive(Debug)]
pub struct ViewKind;
pub use transaction::{Access, Ledger, Transaction};

#[cfg(test)]
mod tests;
