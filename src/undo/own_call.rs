//! An `undo` or a `restore` as a call in the ledger, for when a person runs it and no hook does that.

use anyhow::Result;

use crate::changes::{Files, FinishedCall, Overview, ScanScope, Snapshot, Surveyor};
use crate::host;
use crate::ledger::schema::{Call, Command, PathSet};
use crate::ledger::{Actor, Body, CallId, Outcome, Record, SessionId};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

pub(super) struct OwnCall<'a> {
    pub project: &'a Project,
    pub id: &'a CallId,
    /// Such as `hookledger undo`.
    pub command: &'a str,
    pub paths: Vec<RepoPath>,
}

/// It is a call too, so that it can itself be reversed.
pub(super) fn new_call_id(subcommand: &str) -> CallId {
    CallId(format!("{subcommand}-{}", Timestamp::now().0))
}

impl<'a> OwnCall<'a> {
    /// Keeps what the files hold now, and opens the call unless an agent's is open already.
    pub fn begin(&self) -> Result<Overview<'a>> {
        let ledger = &self.project.ledger;
        let mut surveyor = Surveyor::new(self.project);
        let updated = ledger.update(|transaction| {
            let survey = surveyor.survey(&self.scope(), transaction);
            let snapshot = Snapshot::take(survey, None, transaction, Timestamp::now());
            if agents_call(&snapshot.files).is_none() {
                transaction.push(self.record(Body::Call(self.call())));
            }
            snapshot
        })?;
        let (snapshot, state) = updated.or_fail()?.with_state(ledger)?;
        Ok(Overview::new(snapshot, state, Timestamp::now()))
    }

    /// Whether an earlier process began it, and was killed.
    pub fn is_open(&self) -> Result<bool> {
        let files: Files = self.project.ledger.read()?.view(&());
        Ok(files
            .open_call(&self.project.worktree.id, &person(), self.id)
            .is_some())
    }

    /// Records what was changed, and `more` after that.
    pub fn end(&self, outcome: Outcome, more: &[Body]) -> Result<()> {
        let finished = FinishedCall::restore(person(), self.id.clone(), self.call());
        let command = Command {
            command: self.command.into(),
            outcome,
            ..Command::default()
        };
        let mut surveyor = Surveyor::new(self.project);
        let updated = self.project.ledger.update(|transaction| {
            let survey = surveyor.survey(&self.scope(), transaction);
            Snapshot::take(survey, Some(&finished), transaction, Timestamp::now());
            transaction.extend(more.iter().map(|body| self.record(body.clone())));
            transaction.push(self.record(Body::Command(command.clone())));
        })?;
        updated.or_fail().map(drop)
    }

    fn scope(&self) -> ScanScope {
        ScanScope {
            named: self.paths.clone(),
            ..ScanScope::default()
        }
    }

    fn call(&self) -> Call {
        let worktree = &self.project.worktree.id;
        let as_set = |path: &RepoPath| PathSet {
            root: worktree.absolute(path),
            ..PathSet::default()
        };
        Call {
            worktree: worktree.clone(),
            command: None,
            writes: self.paths.iter().map(as_set).collect(),
            removes: Vec::new(),
            directories: Vec::new(),
            open_ended: false,
            commits: false,
        }
    }

    fn record(&self, body: Body) -> Record {
        Record {
            call: Some(self.id.clone()),
            ..Record::new(Timestamp::now(), person(), body)
        }
    }
}

fn person() -> Actor {
    SessionId::person().into()
}

/// The open call that this command is running in, if an agent runs it.
///
/// A command that the person types after `!` has the session's variables too, but no call.
pub(super) fn agents_call(files: &Files) -> Option<CallId> {
    let actors = host::actors_from_env();
    let mut theirs = Vec::from_iter(files.open_calls.iter().rev());
    theirs.retain(|open| {
        actors
            .iter()
            .any(|actor| actor.session == open.actor.session)
    });

    // Not every host tells a command the id of its call. One that names us then stands in.
    let id = host::call_from_env();
    let named = theirs.iter().find(|open| Some(&open.id) == id.as_ref());
    let names_us = |command: &String| command.contains("hookledger");
    let open = named.or_else(|| {
        theirs
            .iter()
            .find(|open| open.call.command.as_ref().is_some_and(names_us))
    })?;
    Some(open.id.clone())
}
