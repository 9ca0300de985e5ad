//! The records of whole directories: ignored ones that a call made, and worktrees that are gone.

use std::path::Path;

use super::attribution::{CLOCK_TICK, ObservedChange, RunningCalls};
use super::finished_call::FinishedCall;
use super::survey::Survey;
use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Body, Record};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// The ignored directories and nested repositories that a command made. They are its actor's own,
/// so that deleting them later needs no confirmation.
pub(super) fn made_by(call: &FinishedCall, survey: &Survey<'_>, now: Timestamp) -> Vec<Record> {
    if call.call.command.is_none() {
        return Vec::new();
    }
    let worktree = &survey.project.worktree;
    let new_dirs = survey.scan.unentered.iter().filter(|dir| dir.is_new);
    let mut made: Vec<RepoPath> = new_dirs.map(|dir| dir.path.clone()).collect();

    // No scan sees a directory appear inside an ignored one, but the call may name it.
    let began = survey
        .files
        .open_call(&worktree.id, &call.actor, &call.id)
        .and_then(|open| open.known_start());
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
        if is_inside_ignored && began.is_some_and(|began| is_directory_made_since(dir, began)) {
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

/// False where the file system does not say when it was made.
fn is_directory_made_since(dir: &Path, time: Timestamp) -> bool {
    let Ok(metadata) = dir.symlink_metadata() else {
        return false;
    };
    metadata.is_dir()
        && metadata
            .created()
            .is_ok_and(|created| time.since(created.into()) < CLOCK_TICK)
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
