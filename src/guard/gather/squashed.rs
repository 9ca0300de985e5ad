//! Whether a branch's changes are in the current one under other commits, as after a squash merge.

use std::collections::HashSet;

use crate::ledger::schema::{Content, ObjectId};
use crate::util::lines::{self, OnConflict};
use crate::util::path::RepoPath;
use crate::worktree::{Repository, diff};

/// The merge is looked for among so many of the latest commits.
const MAX_SEARCHED_COMMITS: usize = 200;
const MAX_FILES: usize = 500;

/// `commits` are those that only the branch has, the latest first.
pub(super) fn is_merged_in_substance(repository: &Repository, commits: &[ObjectId]) -> bool {
    let Some(tip) = commits.first() else {
        return false;
    };
    // The latest commit that the branch shares with others is the first parent outside it.
    let mut parents = commits
        .iter()
        .filter_map(|id| repository.commit(*id))
        .flat_map(|commit| commit.parents);
    let Some(fork) = parents.find(|parent| !commits.contains(parent)) else {
        return false;
    };

    let paths = repository.changed_between(Some(fork), Some(*tip));
    let recent = repository
        .history()
        .take(MAX_SEARCHED_COMMITS)
        .map(|commit| commit.id);
    let recent: Vec<ObjectId> = recent
        .take_while(|id| *id != fork)
        .filter(|id| !commits.contains(id))
        .collect();

    let is_merged = |path: &RepoPath| {
        let base = repository.file_in(Some(fork), path);
        let changed = repository.file_in(Some(*tip), path);
        let mut seen = HashSet::new();
        let contents = recent.iter().map(|id| repository.file_in(Some(*id), path));
        contents
            .filter(|content| seen.insert(content.map(|content| content.blob)))
            .any(|content| {
                content == changed
                    || has_change(repository, base, changed, content).unwrap_or(false)
            })
    };
    !paths.is_empty() && paths.len() <= MAX_FILES && paths.iter().all(is_merged)
}

/// Whether making the change from `base` to `changed` would leave `content` as it is.
fn has_change(
    repository: &Repository,
    base: Option<Content>,
    changed: Option<Content>,
    content: Option<Content>,
) -> Option<bool> {
    let read = |content: Option<Content>| {
        repository
            .blob(content?.blob)
            .ok()
            .filter(|bytes| diff::is_text(bytes))
    };
    let text = read(content)?;
    let merged = lines::merge(&read(base)?, &text, &read(changed)?, OnConflict::TakeWanted);
    Some(merged.text == text)
}
