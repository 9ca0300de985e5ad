//! `checks`: a turn ends with edits that no passing check followed, in a project that has checks.

use std::collections::BTreeSet;

use crate::checks::run::command_for_agent;
use crate::checks::{CheckStatus, is_code};
use crate::guard::facts::{DueCheck, TurnChecks, TurnFacts};
use crate::guard::finding::{Entry, Finding};
use crate::ledger::Outcome;
use crate::ledger::schema::CheckKind;
use crate::settings::{Check, Rule};
use crate::util::path::RepoPath;
use crate::util::text::{code, count, list, one_line};

/// For the agent: the declared checks that have not passed since this turn's edits.
pub(in crate::guard) fn judge_turn(turn: &TurnFacts<'_>) -> Option<Finding> {
    let TurnChecks::Declared(due) = &turn.checks else {
        return None;
    };
    let entries = unmet(due).map(|due| {
        let verdict = due
            .last_run
            .as_ref()
            .map_or("no run seen".into(), CheckStatus::verdict);
        Entry::plain(one_line(&command_for_agent(due.check), 400), verdict)
    });
    let headline = "this project requires these checks to pass after this turn's edits:";
    let way_forward =
        "Run them as written, without a pipe, or tell the user why not. This is asked once.";
    Some(Finding::new(Rule::Checks, headline.into(), entries)?.with_way_forward(way_forward))
}

/// For the person, in one line. `None` if the checks vouch for this turn's edits.
pub(in crate::guard) fn line_for_person(turn: &TurnFacts<'_>) -> Option<String> {
    let gap = match &turn.checks {
        TurnChecks::Declared(due) => gap_in_declared(due)?,
        TurnChecks::Undeclared { runs, suggestion } => {
            gap_in_runs(turn.changed, runs, suggestion.as_ref())?
        }
    };
    Some(format!(
        "hookledger: {} changed; {gap}",
        count(turn.changed.len(), "file")
    ))
}

fn unmet<'a>(due: &'a [DueCheck<'a>]) -> impl Iterator<Item = &'a DueCheck<'a>> {
    due.iter()
        .filter(|due| !due.last_run.as_ref().is_some_and(CheckStatus::holds))
}

fn gap_in_declared(due: &[DueCheck<'_>]) -> Option<String> {
    let describe = |due: &DueCheck<'_>| match &due.last_run {
        Some(run) => run.line(),
        None => format!("no run of {} seen", code(&due.check.run, 60)),
    };
    let gaps: Vec<String> = unmet(due).map(describe).collect();
    (!gaps.is_empty()).then(|| list(gaps, 3))
}

/// The most telling gap in the evidence of a project that declares no checks.
fn gap_in_runs(
    changed: &[RepoPath],
    runs: &[CheckStatus],
    suggestion: Option<&Check>,
) -> Option<String> {
    let last_code = changed.iter().find(|path| is_code(path))?;
    // The last whole run of each kind says how that kind stands.
    let mut kinds = BTreeSet::new();
    let current: Vec<&CheckStatus> = runs
        .iter()
        .filter(|run| !run.partial && kinds.insert(run.kind))
        .collect();

    if let Some(failed) = current
        .iter()
        .find(|run| run.outcome == Outcome::Failed && !run.stale)
    {
        return Some(failed.line());
    }

    // A run in a subdirectory says nothing of the code outside it.
    let passed = current.iter().find(|run| run.holds());
    let is_covered = |path: &RepoPath| runs.iter().any(|run| run.holds() && path.is_in(&run.dir));
    if let Some(passed) = passed
        && let Some(uncovered) = changed
            .iter()
            .find(|path| is_code(path) && !is_covered(path))
    {
        return Some(format!("{}; {uncovered} lies outside it", passed.line()));
    }

    // Passing tests are enough. Where no test has ever run, any passing check is.
    let tests = current
        .iter()
        .copied()
        .find(|run| run.kind == Some(CheckKind::Test));
    let fresh_partial = runs.iter().find(|run| run.partial && !run.stale);
    let is_vouched_for = match tests {
        Some(tests) => tests.holds(),
        None => passed.is_some() && fresh_partial.is_none(),
    };
    if is_vouched_for {
        return None;
    }

    match fresh_partial.or(tests).or(runs.first()) {
        Some(run) => Some(run.line()),
        None => {
            let example = code(&suggestion?.run, 60);
            Some(format!(
                "no check, such as {example}, seen since the last edit to {last_code}"
            ))
        }
    }
}
