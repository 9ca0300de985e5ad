//! One file for each rule: facts in, findings out. No rule does I/O or knows its own mode.

pub(super) mod checks;
mod claim;
mod discard;
mod discarded;
mod doubts;
mod history;
mod irreversible;
mod overlap;
pub(super) mod path;
mod restore_hint;
mod stale;
mod sweep;

use super::facts::{Aftermath, Facts, HeldClaim};
use super::finding::Finding;
use crate::settings::Settings;

pub(super) use discarded::LostWork;
pub(super) use irreversible::wipes_vital_place;

/// Whether a rule will read `Facts::written`. Listing those files may take a walk through a large
/// directory, so it is done only when one will.
pub(super) fn needs_written_files(claims: &[HeldClaim], settings: &Settings) -> bool {
    !claims.is_empty() || !settings.paths.is_empty()
}

/// Everything that the rules find in a call that is about to run, the gravest first.
pub fn before_tool(facts: &Facts<'_>) -> Vec<Finding> {
    let findings = [
        irreversible::judge(facts),
        claim::judge(facts),
        discard::judge(facts),
        history::judge(facts),
        sweep::judge(facts),
        overlap::judge(facts),
        stale::judge(facts),
    ];
    findings
        .into_iter()
        .flatten()
        .chain(path::judge(facts))
        .map(|finding| doubts::explain(finding, facts))
        .collect()
}

/// Everything that the rules find in what a call did.
pub fn after_tool(aftermath: &Aftermath<'_>) -> Vec<Finding> {
    let findings = [
        discarded::judge(aftermath),
        claim::judge_afterwards(aftermath),
        overlap::judge_afterwards(aftermath),
    ];
    findings
        .into_iter()
        .flatten()
        .chain(path::judge_afterwards(aftermath))
        .collect()
}

#[cfg(test)]
mod tests;
