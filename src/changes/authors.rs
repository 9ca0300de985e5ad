//! Authorship follows content: through a move, a stash, a rewrite and a restore.
//!
//! This fills in what each edit removed, and whose earlier work its new content holds.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::attribution::Attribution;
use super::finished_call::FinishedCall;
use super::removal::{ContentTracker, Replaced};
use super::survey::Survey;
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
        let is_in_place =
            finished.is_some_and(|call| call.restores || call.edited_in_place.contains(&edit.path));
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
        let mut authors = former.authors_of(&edit.path, edit.after);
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

/// Gives each content that a restore put back the authors that it had. It may be far older than
/// the former contents that are remembered, so they are looked up in the journal.
pub(super) fn inherit_from_journal(edits: &mut [Edit], state: &State) {
    let lacks_authors =
        |edit: &&mut Edit| !edit.clean && edit.after.is_some() && edit.inherited.is_empty();
    let mut unresolved: HashMap<RepoPath, &mut Edit> = edits
        .iter_mut()
        .filter(lacks_authors)
        .map(|edit| (edit.path.clone(), edit))
        .collect();
    if unresolved.is_empty() {
        return;
    }

    // Where the journal cannot be read, whoever restored the file becomes its author.
    let _ = state.search_backwards(
        |line| line.kind() == "edit",
        |record| {
            if let Body::Edit(past) = &record.body
                && let Some(restored) = unresolved.get_mut(&past.path)
                && led_to(past, restored)
            {
                add_earlier_authors(restored, past, past.author(&record.actor));
                if !built_on_uncommitted_work(past) {
                    unresolved.remove(&past.path);
                }
            }
            !unresolved.is_empty()
        },
    );
}

/// Going backwards, the first edit that counts made the restored content. Once that is found,
/// each earlier edit of the file led up to it.
fn led_to(past: &Edit, restored: &Edit) -> bool {
    let has_found_first = !restored.inherited.is_empty();
    past.worktree == restored.worktree
        && (has_found_first || same_bytes(past.after, restored.after))
}

fn add_earlier_authors(restored: &mut Edit, past: &Edit, past_author: Author) {
    let mut authors = if past.inherited.is_empty() {
        vec![past_author]
    } else {
        past.inherited.clone()
    };
    authors.retain(|author| {
        restored
            .inherited
            .iter()
            .all(|later| later.actor != author.actor)
    });
    authors.append(&mut restored.inherited);
    restored.inherited = authors;
}

fn built_on_uncommitted_work(edit: &Edit) -> bool {
    let replaced_a_version = edit
        .before
        .is_some_and(|content| content.version().is_some());
    replaced_a_version && edit.removal.is_none() && edit.inherited.is_empty()
}
