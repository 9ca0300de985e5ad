//! The shared ledger: a journal of records for each project, and the state folded from it.
//!
//! [`Ledger::read`] gives the [`State`], without locking or writing. There are two ways to add
//! records. Hooks use `Ledger::update`, which does its work first and takes the lock only to
//! append. Commands that exactly one contender may win, such as a claim, use
//! `Ledger::begin_exclusive`, which holds the lock from the read to the commit.

mod checkpoint;
mod chunk;
mod conflict;
mod failure_log;
mod handle;
pub(crate) mod health;
mod home;
pub(crate) mod journal;
mod lock;
mod rewrite;
mod saved;
pub(crate) mod schema;
mod session_links;
mod spool;
mod state;
mod transaction;
mod update;
mod view;
mod view_kind;
pub mod views;

pub(crate) use failure_log::HookError;
pub(crate) use handle::Access;
pub use handle::Ledger;
pub(crate) use home::Home;
pub(crate) use rewrite::Rewrite;
pub(crate) use saved::STATE_DIR;
pub(crate) use schema::{Actor, Author, Body, Record};
pub use schema::{CallId, Host, Outcome, SessionId};
pub use state::State;
pub(crate) use state::TooFarBehind;
pub(crate) use transaction::Transaction;
pub(crate) use update::{Trouble, Updated};
pub(crate) use view::View;
pub(crate) use view_kind::ViewKind;

#[cfg(test)]
mod tests;
