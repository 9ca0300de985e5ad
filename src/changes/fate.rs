//! Following content: where what a file held has gone, and where what it holds has come from.

use std::collections::HashMap;

use super::Observation;
use super::survey::GitActivity;
use crate::changes::FormerContent;
use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Author, Body, Record};
use crate::util::path::RepoPath;
use crate::worktree::diff::Loss;
use crate::worktree::{Content, ObjectId, diff};

/// A file that was renamed and changed at once is looked for among this many new ones.
const MAX_RENAME_CANDIDATES: usize = 8;

pub(super) fn same_bytes(one: Option<Content>, other: Option<Content>) -> bool {
    one.zip(other)
        .map_or(one.is_none() && other.is_none(), |(one, other)| {
            one.same_bytes(&other)
        })
}

impl GitActivity {
    fn committed_holds(&self, path: &RepoPath, content: Option<Content>) -> bool {
        let mut commits = self.moves.iter().filter(|step| step.makes_commit());
        commits.any(|step| same_bytes(self.repository.file_in(Some(step.to), path), content))
    }

    /// A stash is a commit of the worktree, whose parents hold the index and the untracked files.
    fn new_stash_holds(&self, path: &RepoPath, content: Option<Content>) -> bool {
        let stash = self
            .new
            .stash
            .filter(|_| self.new.stash != self.old.stash)
            .and_then(|id| self.repository.commit(id));
        stash.is_some_and(|stash| {
            let parents = stash.parents.iter().skip(1).filter(|_| content.is_some());
            [&stash.id]
                .into_iter()
                .chain(parents)
                .any(|id| same_bytes(self.repository.file_in(Some(*id), path), content))
        })
    }
}

/// The files that appeared in one survey, as places where content may have moved to.
pub(super) struct Arrivals {
    by_blob: HashMap<ObjectId, usize>,
    few: Vec<usize>,
}

impl Arrivals {
    pub fn among(edits: &[Edit]) -> Self {
        let arrived = || {
            edits
                .iter()
                .enumerate()
                .filter(|(_, edit)| !edit.clean)
                .filter_map(|(index, edit)| Some((index, edit, edit.after?)))
        };
        Self {
            by_blob: arrived()
                .map(|(index, _, content)| (content.blob, index))
                .collect(),
            few: arrived()
                .filter(|(_, edit, _)| edit.before.is_none())
                .map(|(index, ..)| index)
                .take(MAX_RENAME_CANDIDATES)
                .collect(),
        }
    }
}

impl Observation<'_> {
    pub(super) fn activity_at(&self, path: &RepoPath) -> Option<&GitActivity> {
        let holding = self
            .git
            .iter()
            .filter(|activity| path.is_in(&activity.repository.prefix));
        holding.max_by_key(|activity| activity.repository.prefix.as_str().len())
    }

    /// Whether git took `content` from `path` into a commit or a stash since the last scan.
    pub(super) fn saved_by_git(
        &self,
        path: &RepoPath,
        content: Option<Content>,
    ) -> Option<Removal> {
        let activity = self.activity_at(path)?;
        let committed = activity
            .committed_holds(path, content)
            .then_some(Removal::Committed);
        committed.or_else(|| {
            activity
                .new_stash_holds(path, content)
                .then_some(Removal::Stashed)
        })
    }

    /// What became of the uncommitted content that `edit` replaced. `least` is the loss that counts as a discard.
    pub(super) fn removal(
        &self,
        edit: &Edit,
        edits: &[Edit],
        arrivals: &Arrivals,
        least: Option<Loss>,
    ) -> Destiny {
        let destiny = |removal, moved_to, remains| Destiny {
            removal,
            moved_to,
            remains,
        };
        if let Some(removal) = self.saved_by_git(&edit.path, edit.before) {
            return destiny(Some(removal), None, false);
        }
        let was_committed = self
            .activity_at(&edit.path)
            .is_some_and(|activity| activity.committed.contains(&edit.path));
        let is_gone = edit.after.is_none() || (edit.clean && !was_committed);
        let loss = if is_gone {
            Some(Loss::All)
        } else {
            least.and_then(|least| self.loss(edit, edit).filter(|loss| *loss >= least))
        };
        let Some(loss) = loss else {
            return destiny(None, None, true);
        };
        let exact = edit
            .before
            .and_then(|content| arrivals.by_blob.get(&content.blob))
            .filter(|index| edits[**index].path != edit.path);
        let renamed = || {
            arrivals
                .few
                .iter()
                .find(|index| edit.after.is_none() && self.is_like(edit, &edits[**index]))
        };
        let moved_to = exact.or_else(renamed).copied();
        destiny(
            Some(if moved_to.is_some() {
                Removal::Moved
            } else {
                Removal::Discarded
            }),
            moved_to,
            loss < Loss::All,
        )
    }

    fn is_like(&self, source: &Edit, arrival: &Edit) -> bool {
        let is_text = |edit: &Edit, content| {
            self.project
                .small_bytes(&edit.path, content)
                .is_some_and(|bytes| diff::is_text(&bytes) && !bytes.is_empty())
        };
        is_text(source, source.before)
            && is_text(arrival, arrival.after)
            && self.loss(source, arrival) == Some(Loss::None)
    }

    fn loss(&self, source: &Edit, result: &Edit) -> Option<Loss> {
        let bytes = |edit: &Edit, content| self.project.small_bytes(&edit.path, content);
        let base = self.seen.get(&source.path)?.base;
        Some(diff::loss(
            &bytes(source, base)?,
            &bytes(source, source.before)?,
            &bytes(result, result.after)?,
        ))
    }

    /// Gives each restored content the authors that it had, from the journal.
    pub(super) fn trace_authors(&self, edits: &mut [Edit]) {
        let restored = edits
            .iter_mut()
            .filter(|edit| !edit.clean && edit.after.is_some() && edit.inherited.is_empty());
        let mut open: HashMap<RepoPath, &mut Edit> =
            restored.map(|edit| (edit.path.clone(), edit)).collect();
        let visit = |record: &Record| {
            if let Body::Edit(past) = &record.body
                && let Some(edit) = open
                    .get_mut(&past.path)
                    .filter(|edit| edit.worktree == past.worktree)
                && (!edit.inherited.is_empty() || same_bytes(past.after, edit.after))
            {
                let authors = if past.inherited.is_empty() {
                    vec![past.author(&record.actor)]
                } else {
                    past.inherited.clone()
                };
                edit.inherited.splice(
                    ..0,
                    authors
                        .into_iter()
                        .filter(|author| {
                            edit.inherited
                                .iter()
                                .all(|later| later.actor != author.actor)
                        })
                        .collect::<Vec<_>>(),
                );
                let builds_on_earlier = past.removal.is_none()
                    && past.inherited.is_empty()
                    && past
                        .before
                        .is_some_and(|content| content.version().is_some());
                if !builds_on_earlier {
                    open.remove(&past.path);
                }
            }
            !open.is_empty()
        };
        // If the journal cannot be read, the restorer becomes the author.
        let _ = self
            .transaction
            .search_backwards(|line| line.kind() == "edit", visit);
    }
}

pub(super) struct Destiny {
    /// `None` if the edit built on it.
    pub removal: Option<Removal>,
    /// The index of the edit that it moved to.
    pub moved_to: Option<usize>,
    /// Some of it is still in the file.
    pub remains: bool,
}

/// Content that left, by the path that it left.
pub struct Departures<'a>(HashMap<&'a RepoPath, Vec<&'a FormerContent>>);

impl<'a> Departures<'a> {
    pub fn new(departures: &'a [FormerContent]) -> Self {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        departures
            .iter()
            .rev()
            .for_each(|departure| by_path.entry(&departure.path).or_default().push(departure));
        Self(by_path)
    }

    /// The authors who come back with `content`. A stash that `may_be_merged` need not come back exactly.
    pub fn authors_of(
        &self,
        path: &RepoPath,
        content: Option<Content>,
        may_be_merged: bool,
    ) -> Vec<Author> {
        let left = || self.0.get(path).into_iter().flatten();
        let is_stashed = |departure: &&&FormerContent| departure.removal == Some(Removal::Stashed);
        let exact = left().find(|departure| {
            same_bytes(departure.content, content) && (content.is_some() || is_stashed(departure))
        });
        let found = exact.or_else(|| left().find(is_stashed).filter(|_| may_be_merged));
        found
            .map(|departure| departure.authors.clone())
            .unwrap_or_default()
    }
}
