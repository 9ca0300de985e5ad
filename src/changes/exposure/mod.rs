//! What a call endangers that no scan keeps, and how a backup can keep it.
//!
//! A scan keeps the uncommitted files of a worktree. That leaves ignored directories, build
//! output, bulk, very large files, git's own directories, and everything outside the project.
//!
//! - `find` picks the writes that matter, and `finder` follows each on the disk, by a `walk`.
//! - `coverage` tells which of those the snapshot has kept already.
//! - `named` adds the project's files that its words name, since any program may write those.
//! - `collector` sorts them into areas, `methods` chooses between a copy and a hard link for each,
//!   and `ownership` tells whether they may be somebody's work.

mod area;
mod call;
mod collector;
mod coverage;
mod find;
mod finder;
mod methods;
mod named;
mod ownership;
mod walk;

pub use area::{ExposedArea, Exposure, Place, Threat};
pub use call::ExposingCall;
