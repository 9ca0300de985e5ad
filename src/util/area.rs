//! A file, a directory or a glob in a worktree: what a claim, a task or a note is about.

use std::fmt;

use anyhow::bail;
use serde::{Deserialize, Serialize};

use super::glob;
use super::path::RepoPath;

/// Held as one glob over paths from the worktree's root. A directory is `dir/**`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Area(String);

impl Area {
    pub fn file(path: &RepoPath) -> Self {
        Self(glob::escape(path.as_str()))
    }

    pub fn directory(path: &RepoPath) -> Self {
        if path.is_root() {
            return Self("**".to_owned());
        }
        Self(format!("{}/**", glob::escape(path.as_str())))
    }

    /// Whether text that someone typed could be meant as a glob.
    pub fn is_glob(text: &str) -> bool {
        text.contains(glob::WILDCARDS)
    }

    /// A pattern whose last part has no extension, such as `src/*`, also takes in everything
    /// below the directories that it matches.
    pub fn glob(pattern: &str) -> anyhow::Result<Self> {
        if let Err(error) = glob::validate(pattern) {
            bail!("{pattern} is not a valid glob: {error}");
        }

        let last_part = pattern.rsplit('/').next().unwrap_or_default();
        if last_part == "**" || last_part.contains('.') {
            Ok(Self(pattern.to_owned()))
        } else {
            Ok(Self(format!("{pattern}/**")))
        }
    }

    /// A directory's area contains the directory itself.
    pub fn contains(&self, path: &RepoPath) -> bool {
        if glob::matches(&self.0, path.as_str()) {
            return true;
        }
        let dir = self.0.strip_suffix("/**");
        dir.is_some_and(|dir| glob::matches(dir, path.as_str()))
    }

    pub(super) fn respelled(&self, respell: impl FnOnce(&str) -> String) -> Self {
        Self(respell(&self.0))
    }

    /// Whether some path could be in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        glob::overlap(&self.0, &other.0)
    }

    /// The deepest plain path that holds all of it.
    pub fn base(&self) -> RepoPath {
        let names = self.0.split('/');
        let plain: Vec<&str> = names.take_while(|name| !glob::has_wildcard(name)).collect();
        RepoPath::from(glob::unescape(&plain.join("/")).as_str())
    }
}

/// A directory is shown as `dir/`.
impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = glob::unescape(&self.0);
        let shown = match text.strip_suffix("**") {
            Some(dir) if !dir.is_empty() => dir,
            _ => &text,
        };
        RepoPath::from(shown).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ANY_GLOB: &str = r"((a|b|\*|\*\*)/){0,2}(a|b[.]rs|\*|\*[.]rs|a\*|\*\*)";
    const ANY_PATH: &str = "((a|b)/){0,3}(a|ab|b[.]rs)";

    fn area(pattern: &str) -> Area {
        Area::glob(pattern).unwrap()
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(3_000))]
        #[test]
        fn areas_that_share_a_path_overlap(globs in [ANY_GLOB; 2], path in ANY_PATH) {
            let [one, other] = globs.map(|pattern| area(&pattern));
            let path = RepoPath::from(path.as_str());
            assert!(one.overlaps(&other) || !(one.contains(&path) && other.contains(&path)));
        }
    }

    #[test]
    fn areas_that_cannot_share_a_path_do_not_overlap() {
        for (one, other) in [
            ("src/*.rs", "src/*.md"),
            ("src/**", "docs/**"),
            ("**/*.md", "src/a.rs"),
            ("src/a*", "src/b*"),
            ("src/*.rs", "src/db/a.rs"),
        ] {
            assert!(!area(one).overlaps(&area(other)), "{one} {other}");
        }
    }

    #[test]
    fn a_file_with_brackets_in_its_name_is_not_a_glob() {
        let path = RepoPath::from("app/[id].tsx");
        assert!(Area::file(&path).contains(&path));
    }
}
