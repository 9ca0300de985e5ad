//! How the files on disk differ from what the ledger believes.

use std::cell::LazyCell;

use super::attribution::{Attribution, CLOCK_TICK};
use super::finished_call::FinishedCall;
use super::survey::Survey;
use super::uncommitted::{FormerContents, OpenCall, Uncommitted};
use crate::ledger::schema::{Content, Edit, Store, same_bytes, same_content};
use crate::ledger::{Actor, Author, Body, SessionId};
use crate::util::disk::creation_of;
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{FileState, disposable};

pub(super) struct Differences {
    /// The files whose content changed. Who changed them is not worked out yet.
    pub edits: Vec<Edit>,
    /// What to record of files that stayed the same, but were committed or became uncommitted.
    pub status_changes: Vec<Body>,
}

pub(super) fn find(
    survey: &Survey<'_>,
    finished: Option<&FinishedCall>,
    now: Timestamp,
) -> Differences {
    let worktree = &survey.project.worktree.id;
    let former = LazyCell::new(|| survey.files.former_contents());
    let mut edits = Vec::new();
    let mut status_changes = Vec::new();
    let mut committed = Vec::new();

    for (path, state) in &survey.on_disk {
        let known = survey.known(path);
        let before = match known {
            Some(file) => file.content,
            None => content_at_former_head(survey, path, state),
        };

        if before.is_none() && was_only_revealed(survey, path, state) {
            status_changes.push(Body::Uncommitted {
                worktree: worktree.clone(),
                path: path.clone(),
                content: state.content,
                authors: vec![Attribution::Outside.author(state.changed)],
                ignored: state.ignored,
            });
        } else if was_edited(survey, path, before, state)
            || is_reported_by_host(survey, path, finished)
        {
            edits.push(Edit {
                worktree: worktree.clone(),
                path: path.clone(),
                before,
                after: state.content,
                changed: if state.content.is_some() {
                    state.changed
                } else {
                    now
                },
                clean: state.clean,
                ignored: state.ignored,
                ..Edit::default()
            });
        } else if state.clean {
            if known.is_some() {
                committed.push(path.clone());
            }
        } else if known.is_none_or(|file| is_described_wrongly(file, state)) {
            let authors = match known {
                Some(file) => file.authors.clone(),
                None => authors_of_undone_commit(survey, &former, path, state),
            };
            status_changes.push(Body::Uncommitted {
                worktree: worktree.clone(),
                path: path.clone(),
                content: state.content,
                authors,
                ignored: state.ignored,
            });
        }
    }

    if !committed.is_empty() {
        status_changes.push(Body::Committed {
            worktree: worktree.clone(),
            paths: committed,
        });
    }
    Differences {
        edits,
        status_changes,
    }
}

/// What a file that the ledger thought clean held when the ledger last looked.
fn content_at_former_head(
    survey: &Survey<'_>,
    path: &RepoPath,
    state: &FileState,
) -> Option<Content> {
    match survey.git_at(path) {
        _ if state.last_clean.is_some() => state.last_clean,
        Some(git) if git.head_moved() => git.repository.file_in(git.old.commit, path),
        _ => state.base,
    }
}

/// Whether a file that the ledger lacks was there all along, where no scan looked. That happens when
/// a call changes the ignore rules, or puts a symlink at a path that it names. As that call's
/// creation, the file would be removed by a restore.
fn was_only_revealed(survey: &Survey<'_>, path: &RepoPath, state: &FileState) -> bool {
    if state.clean || state.content.is_none() {
        return false;
    }
    let worktree = &survey.project.worktree;
    let open_calls = survey
        .files
        .open_calls
        .iter()
        .filter(|open| open.call.worktree == worktree.id);
    let Some(began) = open_calls.clone().filter_map(OpenCall::known_start).max() else {
        return false;
    };

    let mut formerly_unentered = survey.scan.formerly_unentered.iter();
    let made_before = if survey.named.contains(path) {
        // A file that was named from the start has been looked at, and was not there.
        let absolute = worktree.id.absolute(path);
        let mut named_at_start = open_calls.flat_map(|open| &open.call.writes);
        if !state.ignored || named_at_start.any(|set| set.root == absolute) {
            return false;
        }
        began.minus(CLOCK_TICK)
    } else if formerly_unentered.any(|dir| path.is_in(dir)) {
        began
    } else if disposable::is_build_file(path) {
        // Most files with a name like build output are new, so these must be older beyond doubt.
        began.minus(CLOCK_TICK)
    } else {
        return false;
    };
    creation_of(&path.under(&worktree.root)).unwrap_or(state.changed) < made_before
}

fn was_edited(
    survey: &Survey<'_>,
    path: &RepoPath,
    before: Option<Content>,
    state: &FileState,
) -> bool {
    if same_content(before, state.content) {
        return false;
    }
    if !state.clean {
        return true;
    }
    // Two versions may have one blob, as a notebook has with its outputs and without them.
    let version_of = |content: Option<Content>| content?.version();
    if let (Some(old), Some(new)) = (version_of(before), version_of(state.content))
        && old != new
    {
        return true;
    }
    // A commit keeps less of a file's mode than a version does, which is no edit.
    let was_only_committed =
        same_bytes(before, state.content) && survey.taken_by_git(path, before).is_some();
    // What a pull, a merge or a switch brings has no author.
    let came_with_head =
        survey.known(path).is_none() && !survey.was_committed(path) && state.last_clean.is_none();
    !was_only_committed && !came_with_head
}

/// A file that the host says an editing tool wrote counts as edited even if it looks the same,
/// unless another hook has already recorded this call's edit of it.
fn is_reported_by_host(
    survey: &Survey<'_>,
    path: &RepoPath,
    finished: Option<&FinishedCall>,
) -> bool {
    finished.is_some_and(|call| {
        let is_recorded = |file: &Uncommitted| file.last_call == fingerprint(&Some(&call.id));
        call.wrote_all_named
            && survey.named.contains(path)
            && !survey.known(path).is_some_and(is_recorded)
    })
}

/// The ignore rules have changed, or a content that could not be kept before is kept now.
fn is_described_wrongly(known: &Uncommitted, state: &FileState) -> bool {
    let was_unkept = known
        .content
        .is_some_and(|content| content.store == Store::Nowhere);
    let is_kept = state
        .content
        .is_some_and(|content| content.version().is_some());
    known.ignored != state.ignored || (was_unkept && is_kept)
}

/// After `git reset --soft`, a file is uncommitted again with the authors that it had before the
/// commit. If those are forgotten, it is the work of whoever made the commit.
fn authors_of_undone_commit(
    survey: &Survey<'_>,
    former: &FormerContents<'_>,
    path: &RepoPath,
    state: &FileState,
) -> Vec<Author> {
    if let Some(authors) = former.authors_of(path, state.content) {
        return authors.to_vec();
    }
    let undone = survey
        .git_at(path)
        .and_then(|git| survey.files.made_commit(git.old.commit?));
    let actor: Actor = match undone {
        Some(commit) if !commit.holds_others_work => commit.maker.clone(),
        _ => SessionId::outside().into(),
    };
    vec![Author {
        actor,
        changed: state.changed,
        uncertain: false,
    }]
}
