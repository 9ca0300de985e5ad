//! A file as it is, as it was, or as a merge would leave it.

use anyhow::{Context, Result};

use super::place_file::FileMode;
use crate::changes::Overview;
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::worktree::diff::{self, LineCounts};
use crate::worktree::{Content, Hint, MAX_FILE_BYTES, Store};

#[derive(Clone)]
pub struct Revision {
    pub source: Source,
    pub mode: FileMode,
}

/// Where the bytes are. They are read only if a merge or a write needs them.
#[derive(Clone)]
pub enum Source {
    /// In a version or in git. That file had this path.
    Kept(RepoPath, Content),
    OnDisk(RepoPath, Content),
    Merged(Vec<u8>),
}

impl Revision {
    pub fn kept(path: &RepoPath, content: Option<Content>) -> Option<Self> {
        let content = content?;
        Some(Self {
            source: Source::Kept(path.clone(), content),
            mode: FileMode::of(&content),
        })
    }

    pub fn on_disk(overview: &Overview<'_>, path: &RepoPath) -> Option<Self> {
        let project = overview.project;
        let stat = project.worktree.stat(path)?;
        let state = match overview.on_disk.get(path) {
            Some(state) if state.stamp == stat.stamp => *state,
            _ => project
                .worktree
                .inspect(path, Hint::default(), &project.versions),
        };
        Some(Self {
            source: Source::OnDisk(path.clone(), state.content?),
            mode: FileMode::exact(stat.mode),
        })
    }

    /// The same content, to be read from where it is kept.
    pub fn off_disk(mut self) -> Self {
        if let Source::OnDisk(path, content) = self.source {
            self.source = Source::Kept(path, content);
        }
        self
    }

    pub fn content(&self) -> Option<Content> {
        match self.source {
            Source::Kept(_, content) | Source::OnDisk(_, content) => Some(content),
            Source::Merged(_) => None,
        }
    }

    pub fn bytes(&self, project: &Project) -> Result<Vec<u8>> {
        match &self.source {
            Source::Kept(path, content) => project.checked_out(path, content),
            Source::OnDisk(path, _) => {
                let bytes = project.worktree.current_bytes(path, MAX_FILE_BYTES);
                bytes.context("it is too large, or cannot be read")
            }
            Source::Merged(bytes) => Ok(bytes.clone()),
        }
    }

    /// Whether the two are known to have the same bytes, without reading any.
    pub fn has_bytes_of(&self, other: &Self) -> bool {
        if let (Source::Merged(mine), Source::Merged(theirs)) = (&self.source, &other.source) {
            return mine == theirs;
        }
        let (Some(mine), Some(theirs)) = (self.content(), other.content()) else {
            return false;
        };

        // Two versions may be one blob to git, as when they differ in their line ends.
        let are_other_versions = matches!(
            (mine.store, theirs.store),
            (Store::Version(one), Store::Version(other)) if one != other
        );
        mine.same_bytes(&theirs) && !are_other_versions
    }
}

/// As [`Revision::has_bytes_of`], where `None` is an absent file.
pub fn have_same_bytes(one: Option<&Revision>, other: Option<&Revision>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.has_bytes_of(other),
        _ => one.is_none() && other.is_none(),
    }
}

/// An absent file is empty.
pub fn bytes_of(project: &Project, revision: Option<&Revision>) -> Result<Vec<u8>> {
    revision.map_or(Ok(Vec::new()), |revision| revision.bytes(project))
}

/// `None` for what is binary, large or cannot be read.
pub fn count_lines(
    project: &Project,
    old: Option<&Revision>,
    new: Option<&Revision>,
) -> Option<LineCounts> {
    let mut contents = [old, new]
        .into_iter()
        .flatten()
        .filter_map(Revision::content);
    if contents.any(|content| content.size > diff::MAX_DIFF_BYTES) {
        return None;
    }
    diff::count_lines(&bytes_of(project, old).ok()?, &bytes_of(project, new).ok()?)
}
