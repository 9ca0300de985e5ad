//! Listing a file's versions, and putting files back.

mod expiry;
mod history;
mod plan;
mod write;

pub use expiry::{expire, expire_if_due};
pub use history::{Version, versions};
use plan::Wanted;
pub use plan::{before_call, of_version};
pub use write::{Action, Restored, restore};
