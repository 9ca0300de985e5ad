//! The records of what git did since the last scan: commits, stashes, the index and `HEAD`.

use std::collections::{BTreeMap, BTreeSet};

use super::attribution::RunningCalls;
use super::git_activity::GitActivity;
use super::survey::{Survey, known_heads};
use crate::ledger::schema::{Content, Edit, Head, ObjectId, Removal};
use crate::ledger::{Actor, Body, Record};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// The commits and stashes that a call is known to have made. `leaves_stash` if its words say
/// that it makes a stash.
pub(super) fn commits(
    survey: &Survey<'_>,
    edits: &[Edit],
    running: &RunningCalls,
    leaves_stash: bool,
    now: Timestamp,
) -> Vec<Record> {
    let attribution = running.attribute_commit();
    let Some(maker) = attribution.certain_call().map(|call| &call.actor) else {
        return Vec::new();
    };
    let has_others_work = |path: &RepoPath| {
        survey
            .known(path)
            .is_some_and(|file| file.has_others_work(maker))
    };
    let stashed: Vec<&RepoPath> = edits
        .iter()
        .filter(|edit| edit.removal == Some(Removal::Stashed))
        .map(|edit| &edit.path)
        .collect();

    let mut bodies = Vec::new();
    for git in &survey.git {
        for step in &git.moves {
            if step.makes_commit()
                || (step.is_rebased() && is_rebased_own_commit(survey, git, step.to, maker))
            {
                let holds_others_work = git.committed.iter().any(has_others_work);
                bodies.push(Body::Commit {
                    id: step.to,
                    holds_others_work,
                });
            }
        }
        // Dropping a stash also changes which one is the latest, so more evidence is needed.
        if let Some(id) = git.new_stash()
            && (leaves_stash || !stashed.is_empty())
        {
            let tracked = git.repository.changed_between(git.new.commit, Some(id));
            let holds_others_work = stashed.iter().copied().chain(&tracked).any(has_others_work);
            bodies.push(Body::Commit {
                id,
                holds_others_work,
            });
        }
    }
    bodies
        .into_iter()
        .map(|body| attribution.record(now, body))
        .collect()
}

/// A rebase gives a commit a new id, so the actor's own is recognised by its subject.
fn is_rebased_own_commit(
    survey: &Survey<'_>,
    git: &GitActivity,
    rebased: ObjectId,
    actor: &Actor,
) -> bool {
    let subject = |id: ObjectId| git.repository.commit(id).map(|commit| commit.subject);
    let rebased_subject = subject(rebased);
    let mut own = survey
        .files
        .commits
        .iter()
        .rev()
        .filter(|commit| commit.maker.same_owner(actor));
    own.any(|commit| subject(commit.id) == rebased_subject)
}

/// Changes to the content that is in git's index and nowhere else. New content is kept.
pub(super) fn staged_only(
    survey: &Survey<'_>,
    running: &RunningCalls,
    now: Timestamp,
) -> Vec<Record> {
    // Without a full scan the index was not read.
    if survey.git.is_empty() {
        return Vec::new();
    }
    let project = survey.project;
    let none = BTreeMap::new();
    let known = survey
        .files
        .worktrees
        .get(&project.worktree.id)
        .map_or(&none, |files| &files.staged_only);
    let current = keep_staged_only(survey, known);

    let mut records = Vec::new();
    let paths: BTreeSet<&RepoPath> = known.keys().chain(current.keys()).collect();
    for path in paths {
        let before = known.get(path).copied();
        let content = current.get(path).copied();
        if before == content {
            continue;
        }
        let dropped = before.filter(|before| is_nowhere_now(survey, path, before));
        let body = Body::Staged {
            worktree: project.worktree.id.clone(),
            path: path.clone(),
            content,
            dropped,
        };
        records.push(match dropped {
            Some(_) => running.attribute_git_change().record(now, body),
            None => Record::outside(now, body),
        });
    }
    records
}

fn keep_staged_only(
    survey: &Survey<'_>,
    known: &BTreeMap<RepoPath, Content>,
) -> BTreeMap<RepoPath, Content> {
    let mut current = BTreeMap::new();
    for scanned in &survey.scan.repositories {
        for (path, staged) in &scanned.staged {
            // What a filter stages differs from the file, without being other work.
            if is_on_disk(survey, path, staged) || scanned.repository.holds_as_staged(path, staged)
            {
                continue;
            }
            let kept = match known.get(path) {
                Some(kept) if kept.same_bytes(staged) => *kept,
                _ => {
                    let file = path.under(survey.project.root());
                    let versions = &survey.project.versions;
                    versions.keep_staged(&scanned.repository, &file, *staged)
                }
            };
            current.insert(path.clone(), kept);
        }
    }
    current
}

fn is_on_disk(survey: &Survey<'_>, path: &RepoPath, content: &Content) -> bool {
    let on_disk = survey.on_disk.get(path).and_then(|state| state.content);
    on_disk.is_some_and(|on_disk| on_disk.same_bytes(content))
}

fn is_nowhere_now(survey: &Survey<'_>, path: &RepoPath, content: &Content) -> bool {
    let is_in_head = || {
        survey
            .project
            .worktree
            .committed(path)
            .is_some_and(|base| base.same_bytes(content))
    };
    !is_on_disk(survey, path, content)
        && !is_in_head()
        && survey.taken_by_git(path, Some(*content)).is_none()
}

/// Where each repository's `HEAD` and stash stand, if the ledger has them elsewhere.
pub(super) fn heads(survey: &Survey<'_>, running: &RunningCalls, now: Timestamp) -> Vec<Record> {
    let known = known_heads(&survey.files, survey.project);
    let mut records = Vec::new();
    for git in &survey.git {
        let repository = &git.repository.prefix;
        if known.and_then(|known| known.get(repository)) == Some(&git.new) {
            continue;
        }
        let brought = git.brought(|path| {
            // A file may have been looked at only because the call names it.
            let is_uncommitted = survey.on_disk.get(path).is_some_and(|state| !state.clean);
            is_uncommitted || survey.known(path).is_some() || survey.was_committed(path)
        });
        let from = if brought.is_empty() {
            None
        } else {
            git.old.commit
        };
        let body = Body::Head(Head {
            worktree: survey.project.worktree.id.clone(),
            repository: repository.clone(),
            mark: git.new.clone(),
            from,
            brought,
        });
        // A move that changed files can be restored by its call, so it needs one.
        records.push(match from {
            Some(_) => running.attribute_git_change().record(now, body),
            None => Record::outside(now, body),
        });
    }
    records
}
