//! The ledger and the whole worktree at one moment, for reports.

use std::collections::BTreeMap;

use anyhow::Result;

use super::files::Files;
use super::scope::ScanScope;
use super::snapshot::Snapshot;
use super::surveyor::Surveyor;
use crate::ledger::State;
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::FileState;

pub struct Overview<'a> {
    pub project: &'a Project,
    pub state: State,
    pub now: Timestamp,
    pub files: Files,
    /// Each uncommitted file, as it is on disk.
    pub on_disk: BTreeMap<RepoPath, FileState>,
}

impl<'a> Overview<'a> {
    /// Scans, and records what it finds if `project` is writable.
    pub fn take(project: &'a Project) -> Result<Self> {
        Self::of_scope(project, &ScanScope::whole_worktree())
    }

    /// As [`Self::take`], but only the files at `paths` are looked at.
    pub fn of_files(project: &'a Project, paths: &[RepoPath]) -> Result<Self> {
        let scope = ScanScope {
            named: paths.to_vec(),
            ..ScanScope::default()
        };
        Self::of_scope(project, &scope)
    }

    fn of_scope(project: &'a Project, scope: &ScanScope) -> Result<Self> {
        let mut surveyor = Surveyor::new(project);
        let updated = project.ledger.update(|transaction| {
            let survey = surveyor.survey(scope, transaction);
            Snapshot::take(survey, None, transaction, Timestamp::now())
        })?;
        let (snapshot, state) = updated.or_fail()?.with_state(&project.ledger)?;
        Ok(Self::new(snapshot, state, Timestamp::now()))
    }

    /// `state` must hold the snapshot's records.
    pub fn new(snapshot: Snapshot<'a>, state: State, now: Timestamp) -> Self {
        Self {
            project: snapshot.project,
            state,
            now,
            files: snapshot.files,
            on_disk: snapshot.on_disk,
        }
    }
}
