//! Joining a deletion and a creation that one scan found into a rename.

use std::collections::{HashMap, HashSet};

use super::{Change, Timeline};
use crate::ledger::schema::ObjectId;
use crate::project::Project;
use crate::util::lines;
use crate::util::path::RepoPath;
use crate::worktree::diff;

/// Files that were renamed and changed at once are looked for among so many on each side.
const MAX_COMPARED: usize = 32;

impl Timeline {
    /// A file that was also changed is looked for only if one of its two names `matters`.
    pub(super) fn join_renames(&mut self, project: &Project, matters: impl Fn(&RepoPath) -> bool) {
        let is_same_scan =
            |one: &Change, other: &Change| one.at == other.at && one.worktree == other.worktree;

        let mut sources = HashSet::new();
        let mut start = 0;
        for scan in self.changes.chunk_by_mut(is_same_scan) {
            for (deleted, created) in renames(project, scan, &matters) {
                scan[created].old_path = scan[deleted].path.clone();
                scan[created].before = scan[deleted].before;
                // Its authors came with it, which otherwise says that its lines are old.
                scan[created].brings_back = scan[created].is_restore;
                sources.insert(start + deleted);
            }
            start += scan.len();
        }

        let mut positions = 0..;
        self.changes.retain(|_| {
            !positions
                .next()
                .is_some_and(|position| sources.contains(&position))
        });
    }
}

/// The positions of each deletion and of the creation that goes with it.
fn renames(
    project: &Project,
    scan: &[Change],
    matters: impl Fn(&RepoPath) -> bool,
) -> Vec<(usize, usize)> {
    let mut deleted: HashMap<ObjectId, Vec<usize>> = HashMap::new();
    for (position, change) in scan.iter().enumerate() {
        if let (Some(before), None) = (change.before, change.after) {
            deleted.entry(before.blob).or_default().push(position);
        }
    }
    if deleted.is_empty() {
        return Vec::new();
    }
    let is_by_one_actor = |one: usize, other: usize| {
        scan[one].author.actor == scan[other].author.actor && scan[one].calls == scan[other].calls
    };

    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    for (created, change) in scan.iter().enumerate() {
        let (None, Some(after)) = (change.before, change.after) else {
            continue;
        };
        // All empty files are alike, so that says nothing of where one came from.
        if after.blob.is_empty_blob() {
            continue;
        }
        let equal = deleted.get_mut(&after.blob);
        match equal.and_then(|equal| equal.pop_if(|source| is_by_one_actor(*source, created))) {
            Some(source) => pairs.push((source, created)),
            None => unpaired.push(created),
        }
    }

    let mut sources: Vec<usize> = deleted.into_values().flatten().collect();
    sources.sort_unstable();
    sources.truncate(MAX_COMPARED);
    for created in unpaired.into_iter().take(MAX_COMPARED) {
        let is_source = |source: &usize| {
            (matters(&scan[*source].path) || matters(&scan[created].path))
                && is_by_one_actor(*source, created)
                && shares_most_lines(project, &scan[*source], &scan[created])
        };
        if let Some(found) = sources.iter().position(is_source) {
            pairs.push((sources.remove(found), created));
        }
    }
    pairs
}

/// As in git, at least half of the lines are the same.
fn shares_most_lines(project: &Project, deleted: &Change, created: &Change) -> bool {
    let (Some(old), Some(new)) = (
        project.text(&deleted.path, deleted.before),
        project.text(&created.path, created.after),
    ) else {
        return false;
    };
    let Some(counts) = diff::count_lines(&old, &new) else {
        return false;
    };
    let same = lines::split(&old).len() - counts.removed;
    same > 0 && same >= counts.added.max(counts.removed)
}
