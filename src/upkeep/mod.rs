//! Keeping the ledger's directory small, and removing what a person wants gone.

mod expiry;

pub use expiry::{expire, expire_if_due};
