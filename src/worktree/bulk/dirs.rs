//! The directories that have been found to hold bulk, and what is set aside in each.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::class::Classes;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// A change deep in a tree does not show in the stamp of its top, so that is weighed again anyway.
const WEIGH_AGAIN_AFTER: Duration = Duration::from_hours(1);

/// This many directories of bulk side by side are named by their parent.
const NAMED_BY_PARENT: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct BulkDir {
    pub path: RepoPath,
    /// What is set aside of the files in the directory itself, and of all those further down.
    pub(super) own: Classes,
    pub(super) below: Classes,
    /// The subdirectories that `below` does not apply to.
    pub(super) spared: BTreeSet<String>,
    pub(super) stamp: u64,
    /// How many files in it were staged, since those are never set aside.
    pub(super) staged: usize,
    pub(super) weighed: Timestamp,
}

impl BulkDir {
    /// `stamp` is the directory's, and `staged` has the repository's staged paths.
    pub fn is_due(&self, stamp: Option<u64>, staged: &BTreeSet<RepoPath>, now: Timestamp) -> bool {
        let age = now.since(self.weighed).max(self.weighed.since(now));
        stamp != Some(self.stamp)
            || count_in(&self.path, staged) != self.staged
            || age > WEIGH_AGAIN_AFTER
    }

    /// Whether anything is set aside in `dir` for this directory's sake.
    pub fn reaches(&self, dir: &RepoPath) -> bool {
        self.aside_in(dir) != Classes::NONE || *dir == self.path
    }

    fn aside_in(&self, dir: &RepoPath) -> Classes {
        let Some(rest) = dir.relative_to(&self.path) else {
            return Classes::NONE;
        };
        if rest.is_root() {
            return self.own;
        }

        let subdir = rest.as_str().split('/').next().unwrap_or_default();
        if self.spared.contains(subdir) {
            Classes::NONE
        } else {
            self.below
        }
    }
}

pub(super) fn count_in(dir: &RepoPath, paths: &BTreeSet<RepoPath>) -> usize {
    paths.iter().filter(|path| path.is_in(dir)).count()
}

#[derive(Default, Serialize, Deserialize)]
pub struct BulkDirs(pub Vec<BulkDir>);

impl BulkDirs {
    pub(super) fn aside_in(&self, dir: &RepoPath) -> Classes {
        let mut classes = Classes::NONE;
        for bulk in &self.0 {
            classes.extend(bulk.aside_in(dir));
        }
        classes
    }

    /// Whether all untracked files in `dir` and below it are set aside, so that it need not be
    /// listed. The top of such a tree is listed all the same.
    pub fn hide(&self, dir: &RepoPath) -> bool {
        let hides = |bulk: &BulkDir| bulk.path != *dir && bulk.aside_in(dir) == Classes::ALL;
        self.0.iter().any(hides)
    }

    /// The directories as they are named to a person. None lies in another, but for the root.
    pub fn names(&self) -> BTreeSet<RepoPath> {
        let mut names: BTreeSet<RepoPath> = self.0.iter().map(|bulk| bulk.path.clone()).collect();

        let mut children: BTreeMap<RepoPath, usize> = BTreeMap::new();
        for name in &names {
            *children.entry(name.parent()).or_default() += 1;
        }
        for (parent, count) in children {
            if count >= NAMED_BY_PARENT && !parent.is_root() {
                names.insert(parent);
            }
        }

        let is_in_another = |name: &RepoPath| {
            let mut steps = name.lineage().skip(1);
            steps.any(|step| step != *name && names.contains(&step))
        };
        names
            .iter()
            .filter(|name| !is_in_another(name))
            .cloned()
            .collect()
    }
}
