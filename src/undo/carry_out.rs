//! Doing what a [`TakeBack`] says, and finishing one that was cut short.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::own_call::{OwnCall, agents_call, new_call_id};
use super::pending::{Pending, Plan, PlannedWrite, Records};
use super::revision::Revision;
use super::take_back::TakeBack;
use super::write::Restored;
use super::{from_backup, telling};
use crate::changes::Overview;
use crate::ledger::{Body, Outcome};
use crate::project::Project;
use crate::session::PERSON;
use crate::util::path::RepoPath;

pub struct CarriedOut {
    /// The ledger has it, or will once the agent's call ends.
    pub is_recorded: bool,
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
        let is_agents = agents_call(&overview.files).is_some();
        let records = (!is_agents && project.ledger.is_writable()).then(|| Records {
            call: call.clone(),
            undo: self.record.clone(),
            messages: telling::messages(&self.turns, &self.record, PERSON, None),
        });
        let is_recorded = is_agents || records.is_some();

        let pending = Pending::in_worktree(project.root());
        match self.prepare(project, &pending) {
            Ok(files) => pending.commit(&Plan { files, records })?,
            Err(error) => {
                pending.remove()?;
                return Err(error);
            }
        }
        finish_elsewhere()?;
        finish(project)?;

        let dry_run = false;
        Ok(CarriedOut {
            is_recorded,
            from_backups: from_backup::restore(project, &self.backed_up, &call, dry_run)?,
        })
    }

    pub fn preview_of_backups(&self, project: &Project) -> Result<Restored> {
        let dry_run = true;
        from_backup::restore(project, &self.backed_up, &new_call_id("undo"), dry_run)
    }

    fn prepare(&self, project: &Project, pending: &Pending<'_>) -> Result<Vec<PlannedWrite>> {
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

        pending.begin()?;
        let mut writes = Vec::new();
        for (number, (path, result)) in results.into_iter().enumerate() {
            if let Some(result) = result {
                let write = || pending.add_file(number, result.mode, &result.bytes(project)?);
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
    /// `undo` or `redo`, where that is known.
    pub subcommand: Option<&'static str>,
    /// The files that had changed since the plan was made.
    pub left_alone: Vec<RepoPath>,
}

/// Puts the waiting plan's files in place, and records that. `None` if there is no plan. The caller
/// must hold the worktree's lock.
pub fn finish(project: &Project) -> Result<Option<Finished>> {
    let pending = Pending::in_worktree(project.root());
    let Some(plan) = pending.plan()? else {
        return pending.remove().map(|()| None);
    };
    let subcommand = plan
        .records
        .as_ref()
        .map(|records| subcommand(records.undo.redoes.is_some()));

    let left_alone = match &plan.records {
        Some(records) if project.ledger.is_writable() => {
            let call = OwnCall {
                project,
                id: &records.call,
                command: &format!("hookledger {}", subcommand.unwrap_or_default()),
                paths: plan.files.iter().map(|file| file.path.clone()).collect(),
            };
            put_in_place_as(&call, records, || pending.put_in_place(&plan))
        }
        _ => pending.put_in_place(&plan),
    };
    pending.remove()?;
    Ok(Some(Finished {
        subcommand,
        left_alone: left_alone?,
    }))
}

fn put_in_place_as<T>(
    call: &OwnCall<'_>,
    records: &Records,
    put_in_place: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if !call.is_open()? {
        call.begin()?;
    }
    let result = put_in_place();

    if result.is_ok() {
        let mut bodies = vec![Body::Undo(records.undo.clone())];
        bodies.extend(records.messages.iter().cloned().map(Body::Message));
        call.end(Outcome::Passed, &bodies)?;
    } else {
        call.end(Outcome::Failed, &[])?;
    }
    result
}
