//! Listing a file's versions, and putting files back.

mod backed_up;
mod call;
mod eviction;
mod expiry;
mod from_backup;
mod history;
mod place_file;
mod plan;
mod restore;
mod write;

pub use backed_up::{BackedUpChange, backed_up_changes, replaced_from_backup};
pub use expiry::{Occasion, expire, expire_after_backup, expire_after_growth, expire_if_due};
pub use history::{Version, newest_versions};
pub use plan::project_for;
pub use restore::{restore_before, restore_version};
pub use write::{RestoreAction, Restored};
