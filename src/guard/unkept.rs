//! What a call destroys without a version to restore it from.

use crate::util::path::RepoPath;

/// A directory that a call deletes, and whose content is not kept.
pub struct Unkept {
    pub path: RepoPath,
    /// Such as "ignored by git".
    pub description: &'static str,
}
