//! A set of paths that a command names, matched against paths without looking at the disk.

use std::path::Path;

use fast_glob::glob_match;
use serde::{Deserialize, Serialize};

use crate::util::area::unescaped;
pub(super) use crate::util::area::{escape, unescape};
use crate::util::path::{below, normalize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Absolute, and free of wildcards.
    pub root: String,
    /// Relative to the root.
    pub glob: Option<Glob>,
    /// Makes the target everything at or below the root that passes.
    pub filter: Option<Box<Filter>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Glob {
    /// `*` stops at a slash and skips hidden names.
    Shell(String),
    /// As in a pathspec: `*` matches anything.
    Git(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// Patterns for the absolute path, of which one must match if there are any.
    pub any_of: Vec<String>,
    pub none_of: Vec<String>,
    pub max_depth: Option<usize>,
    pub is_dir: Option<bool>,
    pub status: Option<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Tracked,
    Untracked,
}

pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];

pub(super) fn has_wildcard(pattern: &str) -> bool {
    unescaped(pattern, &WILDCARDS).next().is_some()
}

/// A match in which `*` also crosses slashes.
fn matches_anywhere(pattern: &str, path: &str) -> bool {
    let flat = |text: &str| text.replace('/', "\u{1}");
    glob_match(
        flat(&pattern.replace("**/", "*").replace("**", "*")),
        flat(path),
    )
}

impl Glob {
    fn matches(&self, path: &str, is_dir: bool) -> bool {
        match self {
            Self::Git(pattern) => matches_anywhere(pattern, path),
            Self::Shell(pattern) => {
                let wants_dir = pattern.ends_with('/');
                let pattern = pattern.trim_end_matches('/');
                let names_hidden =
                    |(part, name): (&str, &str)| name.starts_with('.') && !part.starts_with('.');
                (is_dir || !wants_dir)
                    && glob_match(pattern, path)
                    && !pattern.split('/').zip(path.split('/')).any(names_hidden)
            }
        }
    }
}

impl Filter {
    fn passes(&self, path: &str, depth: usize, is_dir: bool) -> bool {
        let matches = |pattern: &String| match pattern.strip_prefix("name:") {
            Some(name) => glob_match(name, path.rsplit('/').next().unwrap_or_default()),
            None => matches_anywhere(pattern, path),
        };
        self.max_depth.is_none_or(|limit| depth <= limit)
            && self.is_dir.is_none_or(|wanted| wanted == is_dir)
            && (self.any_of.is_empty() || self.any_of.iter().any(matches))
            && !self.none_of.iter().any(matches)
    }
}

/// `path` cut after each of its components, the shortest first.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/')
        .map(|(index, _)| &path[..index])
        .chain([path])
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
        Self::path(normalize(&Path::new(dir).join(path)).to_string_lossy())
    }

    /// Splits an escaped `pattern` into the directories that are plain and the glob that follows.
    pub(super) fn pattern(dir: &str, pattern: &str, kind: fn(String) -> Glob) -> Self {
        let Some(wild) = prefixes(pattern).find(|prefix| has_wildcard(prefix)) else {
            return Self::resolve(dir, &unescape(pattern));
        };
        let (plain, glob) = pattern.split_at(wild.rfind('/').map_or(0, |slash| slash + 1));
        Self {
            glob: Some(kind(glob.to_owned())),
            ..Self::resolve(dir, &unescape(plain))
        }
    }

    pub(super) fn filtered(self, filter: Filter) -> Self {
        Self {
            filter: Some(Box::new(filter)),
            ..self
        }
    }

    /// It names exactly one path.
    pub fn is_literal(&self) -> bool {
        self.glob.is_none() && self.filter.is_none()
    }

    pub fn status(&self) -> Option<Status> {
        self.filter.as_ref()?.status
    }

    /// Whether the target includes exactly this absolute path.
    pub fn selects(&self, path: &str, is_dir: bool) -> bool {
        let Some(rest) = below(&self.root, path) else {
            return false;
        };
        let depth = |text: &str| text.split('/').filter(|part| !part.is_empty()).count();
        match (&self.glob, &self.filter) {
            (None, None) => rest.is_empty(),
            (Some(glob), None) => !rest.is_empty() && glob.matches(rest, is_dir),
            (None, Some(filter)) => filter.passes(path, depth(rest), is_dir),
            (Some(glob), Some(filter)) => prefixes(rest).any(|start| {
                glob.matches(start, is_dir || start != rest)
                    && filter.passes(path, depth(rest) - depth(start), is_dir)
            }),
        }
    }

    /// Whether the target includes this path or a directory above it.
    pub fn covers(&self, path: &str, is_dir: bool) -> bool {
        below(&self.root, path).is_some()
            && (self.is_literal()
                || prefixes(path).any(|above| self.selects(above, is_dir || above != path)))
    }
}
