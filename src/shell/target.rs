//! A set of paths that a command names, matched against paths without looking at the disk.

use std::path::Path;

use serde::Serialize;

use crate::util::glob;
use crate::util::path::{below, normalize, prefixes};

/// Begins a [`Filter`] pattern that is for the last name of a path, as `find -name` is.
pub(super) const NAME_PREFIX: &str = "name:";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Target {
    /// Absolute, and free of wildcards.
    pub root: String,
    /// Relative to the root.
    pub glob: Option<Glob>,
    /// With a filter, the target is everything at or below the root that passes it.
    pub filter: Option<Box<Filter>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Glob {
    /// `*` stops at a slash and skips hidden names.
    Shell(String),
    /// A pathspec, which may begin with `:(glob)`.
    Git(String),
}

/// The tests of a `find`, or the exclusions of a git command.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Filter {
    /// If there are any, one must match. Each is a pathspec for the absolute path, or `name:`
    /// and a glob for its last name.
    pub any_of: Vec<String>,
    pub none_of: Vec<String>,
    pub max_depth: Option<usize>,
    pub is_dir: Option<bool>,
    /// Left to the caller to test, since it takes git's index.
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Tracked,
    Untracked,
}

impl Target {
    pub fn path(root: impl Into<String>) -> Self {
        Self {
            root: root.into(),
            glob: None,
            filter: None,
        }
    }

    /// `path`, taken relative to `dir`.
    pub fn resolve(dir: &str, path: &str) -> Self {
        let absolute = normalize(&Path::new(dir).join(path));
        Self::path(absolute.to_string_lossy())
    }

    /// Splits an escaped `pattern` into the directories that are plain and the glob that follows.
    pub(super) fn pattern(dir: &str, pattern: &str, dialect: fn(String) -> Glob) -> Self {
        let first_wild = prefixes(pattern).find(|prefix| glob::has_shell_wildcard(prefix));
        let Some(first_wild) = first_wild else {
            return Self::resolve(dir, &glob::unescape(pattern));
        };

        let glob_start = first_wild.rfind('/').map_or(0, |slash| slash + 1);
        let (plain, wild) = pattern.split_at(glob_start);
        Self {
            glob: Some(dialect(wild.to_owned())),
            ..Self::resolve(dir, &glob::unescape(plain))
        }
    }

    pub(super) fn filtered(self, filter: Filter) -> Self {
        Self {
            filter: Some(Box::new(filter)),
            ..self
        }
    }

    /// Whether it names exactly one path.
    pub fn is_literal(&self) -> bool {
        self.glob.is_none() && self.filter.is_none()
    }

    pub fn status(&self) -> Option<Status> {
        self.filter.as_ref()?.status
    }

    /// Whether the target includes exactly this absolute path.
    pub fn selects(&self, path: &str, is_dir: bool) -> bool {
        let Some(relative) = below(&self.root, path) else {
            return false;
        };

        match (&self.glob, &self.filter) {
            (None, None) => relative.is_empty(),
            (Some(glob), None) => !relative.is_empty() && glob.matches(relative, is_dir),
            (None, Some(filter)) => filter.passes(path, depth(relative), is_dir),
            // In `find src/* -name x`, the glob picks where to start and depth counts from there.
            (Some(glob), Some(filter)) => prefixes(relative).any(|start| {
                let start_is_dir = is_dir || start != relative;
                glob.matches(start, start_is_dir)
                    && filter.passes(path, depth(relative) - depth(start), is_dir)
            }),
        }
    }

    /// Whether the target includes this path or a directory above it.
    pub fn covers(&self, path: &str, is_dir: bool) -> bool {
        if below(&self.root, path).is_none() {
            return false;
        }
        self.is_literal()
            || prefixes(path).any(|above| self.selects(above, is_dir || above != path))
    }
}

impl Glob {
    fn matches(&self, path: &str, is_dir: bool) -> bool {
        match self {
            Self::Shell(pattern) => glob::matches_word(pattern, path, is_dir),
            Self::Git(pattern) => glob::matches_pathspec(pattern, path),
        }
    }
}

impl Filter {
    fn passes(&self, path: &str, depth: usize, is_dir: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default();
        let matches = |pattern: &String| match pattern.strip_prefix(NAME_PREFIX) {
            Some(name_pattern) => glob::matches_text(name_pattern, name),
            None => glob::matches_pathspec(pattern, path),
        };

        self.max_depth.is_none_or(|limit| depth <= limit)
            && self.is_dir.is_none_or(|wanted| wanted == is_dir)
            && (self.any_of.is_empty() || self.any_of.iter().any(matches))
            && !self.none_of.iter().any(matches)
    }
}

fn depth(path: &str) -> usize {
    path.split('/').filter(|name| !name.is_empty()).count()
}
