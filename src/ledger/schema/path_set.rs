//! The paths that a call names: one path, a glob, or what passes the tests of a `find`.

use serde::{Deserialize, Serialize};

/// The stored form of the shell analysis's targets, which are free to change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PathSet {
    /// Absolute, and free of wildcards.
    pub root: String,
    /// Relative to the root.
    pub glob: Option<PathGlob>,
    /// Makes the set everything at or below the root that passes.
    pub filter: Option<Box<PathFilter>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathGlob {
    /// `*` stops at a slash and skips hidden names.
    Shell(String),
    /// As in a pathspec: `*` matches anything.
    Git(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathFilter {
    /// Patterns, of which one must match if there are any. One that begins with `name:` is for
    /// the file's name, and any other for its absolute path.
    pub any_of: Vec<String>,
    pub none_of: Vec<String>,
    pub max_depth: Option<usize>,
    pub is_dir: Option<bool>,
    pub status: Option<GitStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GitStatus {
    Tracked,
    Untracked,
}
