//! A worktree, and where its `HEAD` stood.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::ObjectId;
use crate::util::fingerprint;
use crate::util::path::RepoPath;

/// A worktree, by the path of its root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WorktreeId(String);

impl WorktreeId {
    pub fn of(root: &Path) -> Self {
        Self(root.to_string_lossy().into_owned())
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.0)
    }

    /// The absolute path of a file, as text for matching.
    pub fn absolute(&self, path: &RepoPath) -> String {
        if path.is_root() {
            self.0.clone()
        } else {
            [self.0.trim_end_matches('/'), path.as_str()].join("/")
        }
    }

    /// A small stand-in for a file's path, in lists of what an actor has seen.
    pub fn file_key(&self, path: &RepoPath) -> u32 {
        fingerprint(&(self, path)) as u32
    }
}

/// What a later scan needs in order to tell what git did meanwhile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HeadMark {
    pub commit: Option<ObjectId>,
    pub stash: Option<ObjectId>,
    pub reflog_length: u64,
}
