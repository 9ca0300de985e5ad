//! The records of whole directories: ignored ones that a call made, and worktrees that are gone.

use std::path::Path;

use super::attribution::{CLOCK_TICK, ObservedChange, RunningCalls};
use super::finished_call::FinishedCall;
use super::survey::Survey;
use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Body, Record};
use crate::util::disk::creation_of;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// The ignored directories and nested repositories that a command made. They are its actor's own,
/// so that deleting them later needs no confirmation.
pub(super) fn made_by(call: &FinishedCall, survey: &Survey<'_>, now: Timestamp) -> Vec<Record> {
    if call.call.command.is_none() {
        return Vec::new();
    }
    let worktree = &survey.project.worktree;
    let began = survey
        .files
        .open_call(&worktree.id, &call.actor, &call.id)
        .and_then(|open| open.known_start());
    // `None` where that cannot be told.
    let is_made_since_start = |dir: &Path| Some(began?.since(creation_of(dir)?) < CLOCK_TICK);

    // A directory that is new to the scan may be an old one under a new name.
    let mut made: Vec<RepoPath> = Vec::new();
    for dir in survey.scan.unentered.iter().filter(|dir| dir.is_new) {
        if is_made_since_start(&dir.path.under(&worktree.root)) != Some(false) {
            made.push(dir.path.clone());
        }
    }

    // No scan sees a directory appear inside an ignored one, but the call may name it.
    for named in &call.call.directories {
        let dir = Path::new(&named.root);
        let Some(path) = worktree.relative(dir) else {
            continue;
        };
        let is_inside_ignored = survey
            .scan
            .unentered
            .iter()
            .any(|outer| path.is_in(&outer.path) && path != outer.path);
        if is_inside_ignored && is_made_since_start(dir) == Some(true) {
            made.push(path);
        }
    }

    let record = |path: RepoPath| {
        Record::new(
            now,
            call.actor.clone(),
            Body::Directory {
                worktree: worktree.id.clone(),
                path,
            },
        )
    };
    made.into_iter().map(record).collect()
}

/// What a deleted worktree of the project held was discarded with it.
pub(super) fn vanished_worktrees(
    survey: &Survey<'_>,
    running: &RunningCalls,
    now: Timestamp,
) -> Vec<Record> {
    // Only a command can delete a worktree, and around a command there is a full scan.
    if survey.git.is_empty() {
        return Vec::new();
    }
    let mut records = Vec::new();
    for (worktree, files) in &survey.files.worktrees {
        if *worktree == survey.project.worktree.id || worktree.root().exists() {
            continue;
        }
        for (path, file) in files
            .uncommitted
            .iter()
            .filter(|(_, file)| file.content.is_some())
        {
            let change = ObservedChange {
                path: &worktree.absolute(path),
                is_removal: true,
                changed: now,
            };
            let attribution = running.attribute_file(&change);
            let edit = Edit {
                worktree: worktree.clone(),
                path: path.clone(),
                before: file.content,
                after: None,
                changed: now,
                clean: true,
                ignored: file.ignored,
                removal: Some(Removal::Discarded),
                inherited: Vec::new(),
                restored: false,
                uncertain: attribution.uncertain_calls(),
            };
            records.push(attribution.record(now, Body::Edit(edit)));
        }
        records.push(Record::outside(
            now,
            Body::WorktreeGone {
                worktree: worktree.clone(),
            },
        ));
    }
    records
}
