//! Backups: what one call endangers where no scan keeps it, such as an ignored directory.
//!
//! A version is named by its hash, so keeping one means reading the whole file. A backup holds
//! plain copies and hard links instead, and so takes a directory of any size in moments. It is
//! made before its call, and is then *open*. After the call it is *settled*: whatever the call left
//! unchanged is dropped, and the rest stays until it expires.
//!
//! ```text
//! backups/open/CALL/     summary.json, files.json, and the files themselves as 0, 1, 2 …
//! backups/TIME-CALL/     the same, once settled
//! ```

mod held;
mod make;
mod settle;
mod store;

pub use held::{BackedUp, Backup, BackupSummary, Held, common_path_of};
pub use make::{FileToKeep, MAX_LISTED, Method};
pub use settle::Settled;
pub use store::Backups;
