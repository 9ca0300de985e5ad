//! Listing a file's versions, and putting files back.

mod call;
mod expiry;
mod history;
mod place_file;
mod plan;
mod write;

pub use expiry::{expire, expire_after_growth, expire_if_due};
pub use history::{Version, newest_versions};
pub use plan::{Wanted, before_call, of_version, project_for};
pub use write::{RestoreAction, Restored, restore};
