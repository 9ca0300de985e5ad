//! Authorship follows content: through a move, a stash, a rewrite and a restore.
//!
//! This fills in what each edit removed, and whose earlier work its new content holds.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::attribution::Attribution;
use super::finished_call::FinishedCall;
use super::lines::{Detail, LineAuthors};
use super::removal::{ContentTracker, Replaced};
use super::survey::Survey;
use super::timeline::{Change, Reach, Timeline};
use super::uncommitted::Uncommitted;
use crate::ledger::schema::{Edit, same_bytes, same_content};
use crate::ledger::{Author, Body, State};
use crate::util::path::RepoPath;
use crate::worktree::diff::Loss;

/// `attributions` has one entry for each of `edits`.
pub(super) fn follow_content(
    edits: &mut [Edit],
    attributions: &[Attribution],
    survey: &Survey<'_>,
    finished: Option<&FinishedCall>,
) {
    let unstashes = finished.is_some_and(|call| call.unstashes);
    inherit_from_former_contents(edits, survey, unstashes);

    // The tracker borrows `edits`, so they are changed in a second pass.
    let mut replacements = Vec::new();
    let tracker = LazyCell::new(|| ContentTracker::new(survey, edits));
    for (index, edit) in edits.iter().enumerate() {
        let Some(known) = survey.known(&edit.path) else {
            continue;
        };
        let author = attributions[index].author(edit.changed);
        let is_in_place = finished
            .is_some_and(|call| call.merges_back || call.edited_in_place.contains(&edit.path));
        let threshold = if is_in_place {
            None
        } else {
            discard_threshold(known, &author)
        };
        replacements.push((index, known, author, tracker.follow(edit, threshold)));
    }
    drop(tracker);

    for (index, known, author, replaced) in replacements {
        let Replaced {
            removal,
            moved_to,
            partly_remains,
        } = replaced;
        let edit = &mut edits[index];
        edit.removal = removal;

        // Either of these leaves the work of both in the file.
        let is_partial_rewrite = edit.inherited.is_empty() && removal.is_some();
        let is_merged_stash = !edit.inherited.is_empty() && unstashes;
        if partly_remains && (is_partial_rewrite || is_merged_stash) {
            edit.inherited.extend(known.authors.iter().cloned());
            edit.inherited.push(author.clone());
        }

        if let Some(destination) = moved_to {
            let was_changed_too = !same_bytes(edits[index].before, edits[destination].after);
            edits[destination].inherited = known.authors.clone();
            if was_changed_too {
                edits[destination].inherited.push(author);
            }
        }
    }
}

/// Content that comes back to a file brings its authors back.
fn inherit_from_former_contents(edits: &mut [Edit], survey: &Survey<'_>, unstashes: bool) {
    let former = LazyCell::new(|| survey.files.former_contents());
    for edit in edits {
        if edit.clean || same_content(edit.before, edit.after) {
            continue;
        }
        let mut authors = former.authors_of_uncommitted(&edit.path, edit.after);
        // A stash that is merged on its way back does not arrive as it left.
        if authors.is_none() && unstashes {
            authors = former.authors_of_stash(&edit.path);
        }
        edit.inherited = authors.unwrap_or_default().to_vec();
    }
}

/// How much of a file's uncommitted work `author` must remove for it to count as discarded.
/// `None` if there is no one else's work to discard.
fn discard_threshold(known: &Uncommitted, author: &Author) -> Option<Loss> {
    let is_own = |other: &Author| other.actor.same_owner(&author.actor);
    if known.content.is_none() || known.authors.iter().all(is_own) {
        return None;
    }
    // If this author also changed the file last, the lines that went may well have been its own.
    if known.authors.last().is_some_and(is_own) {
        Some(Loss::All)
    } else {
        Some(Loss::Most)
    }
}

/// Gives each file that a restore changed the authors of the lines that it has now. Such a content
/// may never have existed before, or may be far older than the former contents that are remembered.
pub(super) fn of_restored(edits: &mut [Edit], survey: &Survey<'_>, state: &State) {
    let lacks_authors =
        |edit: &&mut Edit| edit.restored && !edit.clean && edit.inherited.is_empty();
    let mut edits: Vec<&mut Edit> = edits.iter_mut().filter(lacks_authors).collect();
    let paths: Vec<RepoPath> = edits.iter().map(|edit| edit.path.clone()).collect();

    let mut found = by_lines(&paths, survey, state);
    for edit in &mut edits {
        edit.inherited = found.remove(&edit.path).unwrap_or_default();
    }
}

/// A commit of some of a file's lines may have taken all that one of its authors wrote.
pub(super) fn after_partial_commit(
    edits: &[Edit],
    survey: &Survey<'_>,
    state: &State,
) -> Vec<Body> {
    let is_shared_and_unchanged = |path: &&RepoPath| {
        survey
            .known(path)
            .is_some_and(|file| file.authors.len() > 1)
            && survey.on_disk.get(path).is_some_and(|state| !state.clean)
            && edits.iter().all(|edit| edit.path != **path)
    };
    let committed = survey.git.iter().flat_map(|activity| &activity.committed);
    let paths: Vec<RepoPath> = committed.filter(is_shared_and_unchanged).cloned().collect();

    let as_record = |(path, authors): (RepoPath, Vec<Author>)| {
        let file = survey.known(&path)?;
        Some(Body::Uncommitted {
            worktree: survey.project.worktree.id.clone(),
            content: file.content,
            ignored: file.ignored,
            path,
            authors,
        })
    };
    by_lines(&paths, survey, state)
        .into_iter()
        .filter_map(as_record)
        .collect()
}

/// The authors of each file's uncommitted lines, the latest last. A file of which that cannot be
/// told is left out, and so keeps the authors that it has.
fn by_lines(
    paths: &[RepoPath],
    survey: &Survey<'_>,
    state: &State,
) -> BTreeMap<RepoPath, Vec<Author>> {
    let mut found = BTreeMap::new();
    if paths.is_empty() {
        return found;
    }
    let project = survey.project;
    let Ok(timeline) = Timeline::of_files(project, state, paths, Reach::Uncommitted) else {
        return found;
    };

    for path in paths {
        let on_disk = survey.on_disk[path];
        let changes = timeline.leading_to(Some(&project.worktree.id), path);
        let mut authors: Vec<Author> = match (
            project.text(path, on_disk.base),
            project.text(path, on_disk.content),
        ) {
            _ if on_disk.content.is_none() => {
                let took_it_away = |change: &&Change| {
                    change.old_path == *path
                        && (change.after.is_none() || change.path != *path)
                        && !change.is_restore
                };
                let remover = timeline.changes.iter().rfind(took_it_away);
                Vec::from_iter(remover.map(|change| change.author.clone()))
            }
            (Some(base), Some(text)) => {
                let shares =
                    LineAuthors::trace(project, changes, &text, Detail::Owners).shares(&base);
                let unknown = || Attribution::Outside.author(on_disk.changed);
                shares
                    .iter()
                    .map(|share| {
                        share
                            .change
                            .map_or_else(unknown, |change| change.author.clone())
                    })
                    .collect()
            }
            // A binary file is whole the work of whoever made that content.
            _ => {
                let maker = changes.iter().rfind(|change| {
                    !change.is_restore && same_bytes(change.after, on_disk.content)
                });
                Vec::from_iter(maker.map(|change| change.author.clone()))
            }
        };

        let mut seen = HashSet::new();
        authors.reverse();
        authors.retain(|author| seen.insert((author.actor.clone(), author.uncertain)));
        authors.reverse();
        if !authors.is_empty() {
            found.insert(path.clone(), authors);
        }
    }
    found
}
