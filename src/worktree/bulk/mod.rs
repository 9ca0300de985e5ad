//! Setting aside untracked files that are too many or too large to keep, directory by directory.
//!
//! A scan first lists, and only then reads. In between, `choose` weighs each directory tree, the
//! deepest first, and sets aside the heaviest parts of any that is over the limit. So a dataset
//! never crowds out the source files elsewhere, or the script beside it. The choice is stored with
//! the scan's cache, and holds until `BulkDir::is_due` says that it must be made again.

mod admit;
mod choose;
mod class;
mod dirs;

pub(super) use admit::{drop_listings_set_aside, take_files_set_aside};
pub(super) use choose::set_aside_heaviest;
pub(super) use dirs::{BulkDir, BulkDirs};
