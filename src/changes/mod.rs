//! Bringing the ledger up to date with the disk: what changed, and who changed it.
//!
//! The slow part, a [`survey`] of the worktree, happens before the lock is taken. Under the lock
//! it is compared with what the ledger knows, and each difference becomes a record.

mod blame;
mod expand;
mod fate;
mod files;
mod reconcile;
mod survey;

use std::collections::BTreeMap;

use anyhow::Result;
pub use expand::files_reached;
pub use fate::Departures;
pub use files::{Files, FormerContent, OpenCall, Uncommitted};
pub use survey::ScanScope;
use survey::Survey;

use crate::ledger::schema::{Call, Edit};
use crate::ledger::{Actor, CallId, Record, State, Transaction, View};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{FileState, Scan};

/// A commit by someone else during a survey makes it worthless, so it is taken again.
const ATTEMPTS: usize = 3;

/// The call whose end is the reason for looking.
pub struct Closing<'a> {
    pub actor: &'a Actor,
    pub id: &'a CallId,
    pub call: &'a Call,
    /// The host says that it wrote each file that it names.
    pub wrote_all: bool,
    pub effects: &'a crate::shell::Effects,
    /// The files that it changes line by line, and so cannot have replaced unseen.
    pub in_place: &'a std::collections::HashSet<RepoPath>,
}

/// A survey, and the open transaction in which to record it.
pub struct Observation<'a> {
    pub project: &'a Project,
    pub transaction: Transaction<'a>,
    pub now: Timestamp,
    /// Includes what [`Self::push`] has added.
    pub files: Files,
    /// Each file that was looked at: all uncommitted ones after a scan, and the named ones.
    pub seen: BTreeMap<RepoPath, FileState>,
    pub scan: Scan,
    /// What [`Self::record`] found.
    pub edits: Vec<Edit>,
    /// For each of them, the call that is known to have made it.
    pub edit_calls: Vec<Option<CallId>>,
    git: Vec<survey::GitActivity>,
    named: Vec<RepoPath>,
}

/// The ledger and the worktree at one moment, with no lock held.
pub struct Overview<'a> {
    pub project: &'a Project,
    pub state: State,
    pub now: Timestamp,
    pub files: Files,
    pub seen: BTreeMap<RepoPath, FileState>,
}

impl<'a> Overview<'a> {
    /// Scans, and records what it finds if `project` is writable.
    pub fn take(project: &'a Project) -> Result<Self> {
        let (overview, committed) = Observation::of_worktree(project)?.finish();
        committed.map(|()| overview)
    }
}

impl<'a> Observation<'a> {
    /// Surveys, then takes the lock. Nothing is recorded until [`Self::record`].
    pub fn begin(project: &'a Project, mut extent: ScanScope) -> Result<Self> {
        extent.named.sort();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut survey = Survey::take(project, &extent)?;
            let transaction = project.ledger.begin()?;
            if transaction.end() == survey.end
                || survey.catch_up(project, transaction.view(&()))
                || attempt == ATTEMPTS
            {
                let Survey {
                    files,
                    seen,
                    scan,
                    git,
                    ..
                } = survey;
                return Ok(Self {
                    project,
                    transaction,
                    now: Timestamp::now(),
                    files,
                    seen,
                    scan,
                    edits: Vec::new(),
                    edit_calls: Vec::new(),
                    git,
                    named: extent.named,
                });
            }
        }
    }

    /// Scans and records, for callers that have no call to account for.
    pub fn of_worktree(project: &'a Project) -> Result<Self> {
        let mut observation = Self::begin(
            project,
            ScanScope {
                scan: true,
                ..ScanScope::default()
            },
        )?;
        observation.record(None);
        Ok(observation)
    }

    /// Commits, and keeps what was seen even if that fails.
    pub fn finish(self) -> (Overview<'a>, Result<()>) {
        let Self {
            project,
            transaction,
            now,
            files,
            seen,
            ..
        } = self;
        let (state, committed) = transaction.finish();
        (
            Overview {
                project,
                state,
                now,
                files,
                seen,
            },
            committed,
        )
    }

    pub fn push(&mut self, record: Record) {
        self.files.apply(&(), &record);
        self.transaction.push(record);
    }
}
