//! The likely impact of changing a protected file: what usually changes with it, and its notes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use crate::ledger::State;
use crate::notes::{NotesAt, Recalled};
use crate::project::Project;
use crate::util::deadline::Deadline;
use crate::util::path::RepoPath;
use crate::util::text::list;
use crate::worktree::Repository;

const MAX_COMMITS_SEARCHED: usize = 1_000;
const ENOUGH_COMMITS: usize = 30;
const TIME_LIMIT: Duration = Duration::from_millis(150);
/// In a larger commit, such as a reformatting, files meet by chance.
const MAX_FILES_IN_COMMIT: usize = 30;
const MAX_NOTES: usize = 3;

/// Lines to add to a refusal.
pub(super) fn lines(project: &Project, state: &State, path: &RepoPath) -> Vec<String> {
    let notes = NotesAt::about(state, path).take(MAX_NOTES);
    let notes = notes.map(|note| format!("From the notes, {}", Recalled::Note(note).line(300)));
    usual_companions(project, path)
        .into_iter()
        .chain(notes)
        .collect()
}

fn usual_companions(project: &Project, path: &RepoPath) -> Option<String> {
    let worktree = &project.worktree;
    // A new file has no past, so its directory's stands in.
    let subject = if worktree.committed(path).is_some() {
        path.clone()
    } else {
        path.parent()
    };
    if subject.is_root() {
        return None;
    }
    let deadline = Deadline::after(project.home.deadline().allow(TIME_LIMIT));
    let commits = commits_that_changed(&*worktree.repository_of(path)?, &subject, deadline);

    let mut times_together: BTreeMap<&RepoPath, usize> = BTreeMap::new();
    for other in commits
        .iter()
        .flatten()
        .filter(|other| !other.is_in(&subject))
    {
        *times_together.entry(other).or_default() += 1;
    }

    // A companion is in a third of the commits, and in more than one if there are several.
    let total = commits.len();
    let least = total.div_ceil(3).max(total.min(2));
    let mut usual: Vec<_> = times_together
        .into_iter()
        .filter(|(_, times)| *times >= least)
        .collect();
    if usual.is_empty() {
        return None;
    }
    usual.sort_by_key(|(_, times)| Reverse(*times));
    let described = usual
        .iter()
        .map(|(other, times)| format!("{other} ({times} of {total} commits)"));
    Some(format!(
        "{subject} usually changes with {}.",
        list(described, 4)
    ))
}

/// The files of each recent commit that changed `subject`.
fn commits_that_changed(
    repository: &Repository,
    subject: &RepoPath,
    deadline: Deadline,
) -> Vec<Vec<RepoPath>> {
    let mut commits = Vec::new();
    for commit in repository.history().take(MAX_COMMITS_SEARCHED) {
        if commits.len() == ENOUGH_COMMITS || deadline.has_passed() {
            break;
        }
        let parent = commit.parents.first().copied();
        if parent.is_some() && repository.differs_at(parent, Some(commit.id), subject) {
            let files = repository.changed_between(parent, Some(commit.id));
            if files.len() <= MAX_FILES_IN_COMMIT {
                commits.push(files);
            }
        }
    }
    commits
}
