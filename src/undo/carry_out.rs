//! Doing what a [`TakeBack`] says, and finishing one that was cut short.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::own_call::{OwnCall, agents_call, new_call_id};
use super::receipt::Receipt;
use super::replace_files::{Plan, PlannedWrite, Recorder, Replacement};
use super::restore_write::Restored;
use super::revision::Revision;
use super::take_back::TakeBack;
use super::{from_backup, telling};
use crate::changes::Overview;
use crate::ledger::{Body, Outcome};
use crate::project::Project;
use crate::session::PERSON;
use crate::util::path::RepoPath;

pub struct CarriedOut {
    /// The ledger has it, or will once the agent's call ends.
    pub is_recorded: bool,
    pub left_alone: Vec<RepoPath>,
    pub from_backups: Restored,
}

impl TakeBack {
    /// `finish_elsewhere` should have another process call [`finish`], where it outlives a kill of
    /// this one. Whatever it leaves undone is done here.
    pub fn carry_out(
        &self,
        overview: &Overview<'_>,
        finish_elsewhere: impl FnOnce() -> Result<()>,
    ) -> Result<CarriedOut> {
        let project = overview.project;
        let call = new_call_id(subcommand(self.is_redo()));
        let recorder = match agents_call(&overview.files) {
            Some(agents_call) => Recorder::Hook(agents_call),
            None if project.ledger.is_writable() => Recorder::Command {
                call: call.clone(),
                messages: telling::messages(&self.turns, &self.record, PERSON, None),
            },
            None => Recorder::Nobody,
        };
        let is_recorded = !matches!(recorder, Recorder::Nobody);

        let replacement = Replacement::in_worktree(project.root());
        match self.prepare(project, &replacement) {
            Ok(files) => replacement.commit(&Plan {
                files,
                undo: self.record.clone(),
                recorder,
            })?,
            Err(error) => {
                replacement.remove()?;
                return Err(error);
            }
        }
        finish_elsewhere()?;
        let left_alone = finish(project)?.map(|finished| finished.left_alone);

        let dry_run = false;
        Ok(CarriedOut {
            is_recorded,
            left_alone: left_alone.unwrap_or_default(),
            from_backups: from_backup::restore(project, &self.backed_up, &call, dry_run)?,
        })
    }

    pub fn preview_of_backups(&self, project: &Project) -> Result<Restored> {
        let dry_run = true;
        from_backup::restore(project, &self.backed_up, &new_call_id("undo"), dry_run)
    }

    fn prepare(
        &self,
        project: &Project,
        replacement: &Replacement<'_>,
    ) -> Result<Vec<PlannedWrite>> {
        let mut expected = BTreeMap::new();
        let mut results: BTreeMap<&RepoPath, Option<&Revision>> = BTreeMap::new();
        for file in &self.files {
            if let Some(content) = file.current.as_ref().and_then(Revision::content) {
                let path = &file.current_path;
                ensure!(
                    project.can_read(&content),
                    "what {path} holds now could not be kept, so nothing was done"
                );
                results.entry(path).or_insert(None);
                expected.extend(file.size_and_time.map(|seen| (path, seen)));
            }
            if let Some(result) = &file.result {
                results.insert(&file.path, Some(result));
            }
        }
        let mut results = Vec::from_iter(results);
        results.sort_by_key(|(_, result)| result.is_some());

        replacement.begin()?;
        let mut writes = Vec::new();
        for (number, (path, result)) in results.into_iter().enumerate() {
            if let Some(result) = result {
                let write = || replacement.add_file(number, result.mode, &result.bytes(project)?);
                write().with_context(|| format!("cannot make {path}, so nothing was done"))?;
            }
            writes.push(PlannedWrite {
                path: path.clone(),
                expected: expected.get(path).copied(),
                is_removal: result.is_none(),
            });
        }
        Ok(writes)
    }
}

fn subcommand(is_redo: bool) -> &'static str {
    if is_redo { "redo" } else { "undo" }
}

/// What came of a plan that was waiting.
pub struct Finished {
    /// `undo` or `redo`.
    pub subcommand: &'static str,
    /// The files that had changed since the plan was made, or could not be replaced.
    pub left_alone: Vec<RepoPath>,
}

/// Puts the waiting plan's files in place, and records that. `None` if there is no plan. The caller
/// must hold the worktree's lock.
pub fn finish(project: &Project) -> Result<Option<Finished>> {
    let replacement = Replacement::in_worktree(project.root());
    let Some(plan) = replacement.plan()? else {
        return replacement.remove().map(|()| None);
    };
    let left_alone = put_in_place_and_record(project, &replacement, &plan);
    replacement.remove()?;
    Ok(Some(Finished {
        subcommand: subcommand(plan.undo.redoes.is_some()),
        left_alone: left_alone?,
    }))
}

/// Returns the files that were left alone.
fn put_in_place_and_record(
    project: &Project,
    replacement: &Replacement<'_>,
    plan: &Plan,
) -> Result<Vec<RepoPath>> {
    let paths: Vec<RepoPath> = plan.files.iter().map(|file| file.path.clone()).collect();
    let without = |left_alone: &[RepoPath]| {
        let mut undo = plan.undo.clone();
        undo.paths.retain(|path| !left_alone.contains(path));
        undo
    };

    match &plan.recorder {
        Recorder::Hook(call) => {
            let left_alone = replacement.put_in_place(plan)?;
            let receipt = Receipt {
                call: call.clone(),
                undo: without(&left_alone),
                replaced: paths,
            };
            receipt
                .leave(project.root())
                .context("the files were changed, but that cannot be recorded")?;
            Ok(left_alone)
        }
        Recorder::Command { call, messages } if project.ledger.is_writable() => {
            let command = format!("hookledger {}", subcommand(plan.undo.redoes.is_some()));
            let call = OwnCall {
                project,
                id: call,
                command: &command,
                paths,
            };
            if !call.is_open()? {
                call.begin()?;
            }
            let result = replacement.put_in_place(plan);

            if let Ok(left_alone) = &result {
                let mut bodies = vec![Body::Undo(without(left_alone))];
                bodies.extend(messages.iter().cloned().map(Body::Message));
                call.end(Outcome::Passed, &bodies)?;
            } else {
                call.end(Outcome::Failed, &[])?;
            }
            result
        }
        _ => replacement.put_in_place(plan),
    }
}
