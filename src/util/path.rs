//! Paths inside a worktree, and turning what a model typed into a real path.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::env;
use super::text::escape_controls;

/// A path relative to a worktree's root, which is itself the empty path.
///
/// A byte that is not UTF-8 is held as NUL and two hex digits. No file name contains NUL,
/// so any name survives JSON exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RepoPath(String);

impl RepoPath {
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("\0{byte:02x}")));
        }
        Self(text)
    }

    /// `path` relative to `root`, if it lies there.
    pub fn within(root: &Path, path: &Path) -> Option<Self> {
        path.strip_prefix(root)
            .ok()
            .map(|rest| Self::from_bytes(rest.as_os_str().as_bytes()))
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if !self.0.contains('\0') {
            return self.0.as_bytes().into();
        }
        let mut parts = self.0.split('\0');
        let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
        for part in parts {
            let (digits, rest) = part.as_bytes().split_at(part.len().min(2));
            bytes.extend(hex::decode(digits).unwrap_or_default());
            bytes.extend(rest);
        }
        bytes.into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The place on disk, in the worktree at `root`.
    pub fn under(&self, root: &Path) -> PathBuf {
        if self.is_root() {
            root.to_owned()
        } else {
            root.join(OsStr::from_bytes(&self.bytes()))
        }
    }

    pub fn join(&self, rest: &Self) -> Self {
        if self.is_root() {
            rest.clone()
        } else if rest.is_root() {
            self.clone()
        } else {
            Self([self.as_str(), rest.as_str()].join("/"))
        }
    }

    pub fn child(&self, name: &[u8]) -> Self {
        self.join(&Self::from_bytes(name))
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        self.0.rsplit_once('/').map_or("", |(dir, _)| dir).into()
    }

    pub fn extension(&self) -> &str {
        self.name()
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension)
    }

    /// Whether this is `dir` or lies below it.
    pub fn is_in(&self, dir: &Self) -> bool {
        dir.is_root() || below(&dir.0, &self.0).is_some()
    }

    pub fn relative_to(&self, dir: &Self) -> Option<Self> {
        if dir.is_root() {
            Some(self.clone())
        } else {
            below(&dir.0, &self.0).map(Self::from)
        }
    }

    /// The root, each directory on the way, and the path itself.
    pub fn lineage(&self) -> impl Iterator<Item = Self> {
        let below_root = prefixes(&self.0).filter(|prefix| !prefix.is_empty());
        [""].into_iter().chain(below_root).map(Self::from)
    }
}

impl From<&str> for RepoPath {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

/// Safe on a terminal and in a model's context: a name cannot start a line of its own.
impl fmt::Display for RepoPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if self.is_root() {
            ".".into()
        } else {
            self.0.replace('\0', "\\x")
        };
        formatter.pad(&escape_controls(&text, ""))
    }
}

/// What follows `dir` in `path`: empty if they are equal, `None` if `path` is elsewhere.
pub fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(dir.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// `path` cut after each of its components, the shortest first.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let dirs = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    dirs.chain([path])
}

/// Removes `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                normal.pop();
            }
            other => normal.push(other),
        }
    }
    normal
}

/// Follows symlinks as far as the path exists, and keeps the rest as written.
pub fn resolve(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(real) = ancestor.canonicalize()
            && let Ok(rest) = path.strip_prefix(ancestor)
        {
            return normalize(&real.join(rest));
        }
    }
    normalize(path)
}

/// Like [`resolve`], but a symlink in the last place stands for itself.
pub fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => resolve(path),
    }
}

/// Whether `path` is, or lies in, a `.git`.
pub fn is_gits_own(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}

/// Whether a resolved path is in a temporary directory, where a sandboxed agent may write.
pub fn is_temporary(path: &Path) -> bool {
    [std::env::temp_dir(), "/tmp".into()]
        .iter()
        .any(|dir| path.starts_with(resolve(dir)))
}

/// `path` for people, with their home directory as `~`.
pub fn friendly(path: &Path) -> String {
    // With `/` as the home directory, every path would begin with `~`.
    let shown = if let Some(user_home) = env::user_home()
        && user_home.parent().is_some()
        && let Ok(rest) = path.strip_prefix(user_home)
    {
        Path::new("~").join(rest)
    } else {
        path.to_owned()
    };
    escape_controls(&shown.to_string_lossy(), "").into_owned()
}

/// `path` for people, relative to `root` if it lies there.
pub fn friendly_from(root: &Path, path: &Path) -> String {
    match RepoPath::within(root, path) {
        Some(relative) => relative.to_string(),
        None => friendly(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn any_file_name_survives_json(name in proptest::collection::vec(1u8.., 0..40)) {
            let json = serde_json::to_string(&RepoPath::from_bytes(&name)).unwrap();
            assert_eq!(*serde_json::from_str::<RepoPath>(&json).unwrap().bytes(), name);
        }
    }

    #[test]
    fn a_directory_holds_its_children_but_not_names_that_begin_alike() {
        let dir = RepoPath::from("src");
        assert!(RepoPath::from("src/a.rs").is_in(&dir));
        assert!(!RepoPath::from("src2/a.rs").is_in(&dir));
    }
}
