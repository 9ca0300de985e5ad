//! Recording the checks that a person ran with `hookledger check`.

use anyhow::Result;

use super::declared::{key_of, kind_of};
use super::observe::is_product;
use crate::changes::{ScanScope, Snapshot, Surveyor};
use crate::ledger::schema::CheckRun;
use crate::ledger::{Body, Outcome, Record, SessionId};
use crate::project::Project;
use crate::settings::Check;
use crate::util::path::RepoPath;
use crate::util::redact::redact_and_shorten;
use crate::util::time::Timestamp;

const MAX_COMMAND_BYTES: usize = 200;

/// `ran` are the checks that were run since `began`, each with how it ended.
pub fn record(project: &Project, began: Timestamp, ran: &[(&Check, Outcome)]) -> Result<()> {
    let mut surveyor = Surveyor::new(project);
    let updated = project.ledger.update(|transaction| {
        let survey = surveyor.survey(&ScanScope::whole_worktree(), transaction);
        let now = Timestamp::now();
        let snapshot = Snapshot::take(survey, None, transaction, now);
        // What a check itself wrote, such as a lock file, does not make it stale.
        let products = snapshot
            .edits
            .iter()
            .map(|found| &found.edit)
            .filter(|edit| is_product(edit));
        let excused: Vec<RepoPath> = products.map(|edit| edit.path.clone()).collect();

        for (check, outcome) in ran {
            let check = CheckRun {
                command: redact_and_shorten(&check.run, MAX_COMMAND_BYTES),
                kind: kind_of(check, &project.worktree),
                declared: Some(key_of(check)),
                outcome: *outcome,
                began,
                excused: excused.clone(),
                ..CheckRun::default()
            };
            let body = Body::Check {
                worktree: project.worktree.id.clone(),
                check,
            };
            transaction.push(Record::new(now, SessionId::person().into(), body));
        }
    })?;
    updated.or_fail().map(drop)
}
