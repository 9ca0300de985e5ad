//! Finding the repository, seeing what changed in it, and keeping file versions.
//!
//! Everything here reads git's files in the process. Spawning `git status` would run the
//! repository's filters outside the sandbox, and would be slow whenever git's index is stale.

mod attributes;
mod attributes_files;
pub mod backup;
mod bulk;
mod checkout;
mod clean_copies;
mod conversion;
pub mod diff;
mod discover;
pub mod disposable;
mod examine;
mod file_state;
mod foresight;
pub mod git;
mod git_config;
mod git_dirs;
mod git_env;
mod ignore;
mod inspect;
mod keep;
mod lfs;
mod limits;
mod lister;
mod listing;
mod listing_files;
mod names;
mod objects;
mod reflog;
mod refresh;
mod refs;
mod reftable;
mod repository;
mod scan;
mod scan_cache;
mod staged;
mod staging;
mod stat;
mod summary;
mod tracked_file;
mod versions;

pub use discover::Worktree;
pub use file_state::FileState;
pub use inspect::Hint;
pub use keep::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES};
pub use objects::CommitSummary;
pub use reflog::Move;
pub use repository::Repository;
pub use scan::{Scan, ScannedRepository, UnenteredDir, forget_scans};
pub use scan_cache::UnenteredKind;
pub use staging::StagedFile;
pub use stat::Stat;
pub use versions::{Versions, Worth};

pub use crate::ledger::schema::{
    Content, HeadMark, ObjectId, Store, VersionId, WorktreeId, content_key, same_content,
};
