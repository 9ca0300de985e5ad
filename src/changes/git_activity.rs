//! What git did in one repository since the last scan.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::ledger::schema::{
    Content, HeadMark, MAX_BROUGHT, ObjectId, Removal, content_key, same_bytes,
};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{Move, Repository, ScannedRepository};

/// Of a longer run of commits, as in a scripted import, only the latest are examined.
const MAX_MOVES: usize = 32;

pub(super) struct GitActivity {
    pub repository: Rc<Repository>,
    pub old: HeadMark,
    pub new: HeadMark,
    /// The steps that `HEAD` took from the one mark to the other.
    pub moves: Vec<Move>,
    /// The paths that commits took from the worktree.
    pub committed: BTreeSet<RepoPath>,
}

impl GitActivity {
    /// `known` is where the ledger last saw this repository, if it ever has.
    pub fn since(known: Option<&HeadMark>, scanned: &ScannedRepository) -> Self {
        let repository = Rc::clone(&scanned.repository);
        let new = scanned.mark.clone();
        let old = known.unwrap_or(&new).clone();

        let mut moves = Vec::new();
        if old != new {
            moves = repository.moves(&old, &new, Timestamp::now());
            moves.drain(..moves.len().saturating_sub(MAX_MOVES));
        }
        let commits = moves.iter().filter(|step| step.commits_worktree());
        let mut committed: BTreeSet<RepoPath> = commits
            .flat_map(|step| repository.changed_between(step.from, Some(step.to)))
            .collect();
        for step in moves.iter().filter(|step| step.concludes_merge()) {
            committed.extend(resolved_by_hand(&repository, step));
        }
        Self {
            repository,
            old,
            new,
            moves,
            committed,
        }
    }

    pub fn head_moved(&self) -> bool {
        self.old.commit != self.new.commit
    }

    /// The latest stash, if it was not the latest before.
    pub fn new_stash(&self) -> Option<ObjectId> {
        if self.new.stash == self.old.stash {
            None
        } else {
            self.new.stash
        }
    }

    /// Whether a new commit or stash took `content` from `path`.
    pub fn took(&self, path: &RepoPath, content: Option<Content>) -> Option<Removal> {
        let holds_it = |commit: ObjectId| {
            same_bytes(self.repository.file_in(Some(commit), path), content)
                || (content.is_some() && self.has_filtered_change(commit, path))
        };
        if self
            .moves
            .iter()
            .any(|step| step.makes_commit() && holds_it(step.to))
        {
            return Some(Removal::Committed);
        }

        // A stash is a commit of the worktree. Its second and third parents hold the index and
        // the untracked files, and a file that is absent from those says nothing.
        let stash = self.repository.commit(self.new_stash()?)?;
        let in_parent = || content.is_some() && stash.parents.iter().skip(1).copied().any(holds_it);
        (holds_it(stash.id) || in_parent()).then_some(Removal::Stashed)
    }

    /// What a filter makes of a file cannot be known, so any change to it is taken for that.
    fn has_filtered_change(&self, commit: ObjectId, path: &RepoPath) -> bool {
        let repository = &self.repository;
        let parent = || repository.commit(commit)?.parents.first().copied();
        repository.file_in(Some(commit), path).is_some()
            && repository.differs_at(parent(), Some(commit), path)
            && repository.is_filtered(path)
    }

    /// The first files that changed with `HEAD` but have no edit, as in a pull. Each comes with a
    /// key of its content before and after.
    pub fn brought(&self, has_record: impl Fn(&RepoPath) -> bool) -> Vec<(RepoPath, u32, u32)> {
        if !self.head_moved() {
            return Vec::new();
        }
        let with_keys = |path: RepoPath| {
            let before = content_key(self.repository.file_in(self.old.commit, &path));
            let after = content_key(self.repository.file_in(self.new.commit, &path));
            (path, before, after)
        };
        let changed = self
            .repository
            .changed_between(self.old.commit, self.new.commit);
        let unedited = changed.into_iter().filter(|path| !has_record(path));
        unedited.take(MAX_BROUGHT).map(with_keys).collect()
    }
}

/// The files that a merge commit has from neither of its parents.
fn resolved_by_hand(repository: &Repository, step: &Move) -> Vec<RepoPath> {
    let parents = repository
        .commit(step.to)
        .map(|commit| commit.parents)
        .unwrap_or_default();
    let mut paths = repository.changed_between(step.from, Some(step.to));
    paths.retain(|path| {
        parents
            .iter()
            .all(|parent| repository.differs_at(Some(*parent), Some(step.to), path))
    });
    paths
}
