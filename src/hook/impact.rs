//! The likely impact of changing a protected file: what usually changes with it, and the notes on it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::ledger::State;
use crate::notes::{NotesAt, Recalled};
use crate::util::path::RepoPath;
use crate::util::text::list;
use crate::worktree::Worktree;

const MAX_COMMITS: usize = 1_000;
const ENOUGH_COMMITS: usize = 30;
const TIME_LIMIT: Duration = Duration::from_millis(150);
/// A larger commit is a sweep, in which files meet by chance.
const MAX_COMMIT_FILES: usize = 30;

/// A new file has no past, so its directory's stands in.
fn companions(worktree: &Worktree, path: &RepoPath) -> Option<String> {
    let (repository, began) = (worktree.repository_of(path)?, Instant::now());
    let subject = if worktree.committed(path).is_some() {
        path.clone()
    } else {
        Some(path.parent()).filter(|dir| !dir.is_root())?
    };
    let recent = repository
        .history()
        .take(MAX_COMMITS)
        .take_while(|_| began.elapsed() < TIME_LIMIT);
    let steps = recent.filter_map(|commit| Some((Some(*commit.parents.first()?), Some(commit.id))));
    let changes = steps
        .filter(|(from, to)| repository.differs_at(*from, *to, &subject))
        .map(|(from, to)| repository.changed_between(from, to));
    let commits: Vec<Vec<RepoPath>> = changes
        .filter(|paths| paths.len() <= MAX_COMMIT_FILES)
        .take(ENOUGH_COMMITS)
        .collect();
    let mut counts: BTreeMap<&RepoPath, usize> = BTreeMap::new();
    commits
        .iter()
        .flatten()
        .filter(|other| !other.is_in(&subject))
        .for_each(|other| *counts.entry(other).or_default() += 1);
    let mut usual: Vec<_> = counts
        .into_iter()
        .filter(|(_, times)| *times >= commits.len().min(2) && times * 3 >= commits.len())
        .collect();
    usual.sort_by_key(|(_, times)| std::cmp::Reverse(*times));
    let described = usual
        .iter()
        .map(|(other, times)| format!("{other} ({times} of {} commits)", commits.len()));
    (!usual.is_empty()).then(|| format!("{subject} usually changes with {}.", list(described, 4)))
}

/// Lines to add to a refusal.
pub(super) fn impact(worktree: &Worktree, state: &State, path: &RepoPath) -> Vec<String> {
    let notes = NotesAt::about(state, path)
        .take(3)
        .map(|note| format!("From the notes, {}", Recalled::Note(note).line(300)));
    companions(worktree, path)
        .into_iter()
        .chain(notes)
        .collect()
}
