//! Which spellings of a name are the same file.

use std::borrow::Cow;

use serde::Serialize;

use super::area::Area;
use super::glob;
use super::path::RepoPath;

/// What git's settings say of the file system. By default, only equal names are the same.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Spelling {
    pub ignores_case: bool,
    /// `é` is one name whether it is written as one character or as `e` and an accent.
    pub composes_unicode: bool,
}

impl Spelling {
    /// As on a Mac.
    pub const LOOSE: Self = Self {
        ignores_case: true,
        composes_unicode: true,
    };

    pub fn is_exact(self) -> bool {
        self == Self::default()
    }

    /// The same text for all spellings of a name, a path or a glob.
    pub fn fold(self, text: &str) -> Cow<'_, str> {
        let mut folded = Cow::Borrowed(text);
        if self.composes_unicode {
            folded = composed(text);
        }
        if self.ignores_case {
            folded = folded.chars().flat_map(char::to_lowercase).collect();
        }
        folded
    }

    pub fn fold_path(self, path: &RepoPath) -> RepoPath {
        RepoPath::from(&*self.fold(path.as_str()))
    }

    /// As [`Area::contains`], in any spelling.
    pub fn is_in(self, area: &Area, path: &RepoPath) -> bool {
        area.contains(path)
            || (!self.is_exact() && self.fold_area(area).contains(&self.fold_path(path)))
    }

    pub fn fold_area(self, area: &Area) -> Area {
        area.respelled(|glob| self.fold(glob).into_owned())
    }

    /// As [`glob::matches_any`], in any spelling.
    pub fn matches_any(self, patterns: &[String], path: &RepoPath) -> bool {
        if self.is_exact() {
            return glob::matches_any(patterns, path);
        }
        let folded = patterns
            .iter()
            .map(|pattern| self.fold(pattern).into_owned());
        glob::matches_any(&folded.collect::<Vec<_>>(), &self.fold_path(path))
    }
}

/// `text` with each letter and its accents as one character.
pub fn composed(text: &str) -> Cow<'_, str> {
    gix_utils::str::precompose(text.into())
}
