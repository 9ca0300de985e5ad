//! Recording the checks that a person ran with `hookledger check`.

use anyhow::Result;

use super::observe::{is_product, key_of, kind_of};
use crate::changes::Observation;
use crate::ledger::schema::CheckRun;
use crate::ledger::{Body, Outcome, Record, SessionId};
use crate::project::Project;
use crate::settings::Check;
use crate::util::path::RepoPath;
use crate::util::redact::redact_and_shorten;
use crate::util::time::Timestamp;

/// For a person's run. An agent's is recorded by the hooks around it.
pub fn record(project: &Project, began: Timestamp, ran: &[(&Check, Outcome)]) -> Result<()> {
    let mut observation = Observation::of_worktree(project)?;
    let products: Vec<RepoPath> = observation
        .edits
        .iter()
        .filter(|edit| is_product(edit))
        .map(|edit| edit.path.clone())
        .collect();
    for (check, outcome) in ran {
        let (command, kind, excused) = (
            redact_and_shorten(&check.run, 200),
            kind_of(check, &project.worktree),
            products.clone(),
        );
        let check = CheckRun {
            command,
            kind,
            declared: Some(key_of(check)),
            outcome: *outcome,
            began,
            excused,
            ..CheckRun::default()
        };
        observation.push(Record::new(
            observation.now,
            SessionId::person().into(),
            Body::Check {
                worktree: project.worktree.id.clone(),
                check,
            },
        ));
    }
    observation.transaction.commit()
}
