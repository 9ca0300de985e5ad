//! `checks`: a turn ends with edits that no passing check followed, in a project that has checks.

use super::{Entry, Finding};
use crate::checks::CheckStatus;
use crate::ledger::Outcome;
use crate::ledger::schema::CheckKind;
use crate::settings::{Check, Rule};
use crate::util::path::RepoPath;
use crate::util::text::{code, count, one_line};

/// For the agent. `due` are the declared checks that this turn's files call for, each with its last run.
pub fn declared(due: &[(&Check, Option<CheckStatus>)]) -> Option<Finding> {
    let unmet = due
        .iter()
        .filter(|(_, seen)| !seen.as_ref().is_some_and(CheckStatus::holds));
    let entries = unmet.map(|(check, seen)| {
        let command = crate::checks::run::command_for_agent(check);
        Entry::plain(
            one_line(&command, 400),
            seen.as_ref()
                .map_or("no run seen".into(), CheckStatus::verdict),
        )
    });
    let finding = Finding::new(
        Rule::Checks,
        "this project requires these checks to pass after this turn's edits:".into(),
        entries,
    )?;
    Some(finding.way_forward(
        "Run them as written, without a pipe, or tell the user why not. This is asked once.",
    ))
}

/// For the person, in one line.
pub fn declared_line(
    changed: &[RepoPath],
    due: &[(&Check, Option<CheckStatus>)],
) -> Option<String> {
    let unmet = due
        .iter()
        .filter(|(_, seen)| !seen.as_ref().is_some_and(CheckStatus::holds));
    let facts: Vec<String> = unmet
        .map(|(check, seen)| {
            seen.as_ref().map_or_else(
                || format!("no run of {} seen", code(&check.run, 60)),
                CheckStatus::line,
            )
        })
        .collect();
    (!facts.is_empty()).then(|| line(changed, &crate::util::text::list(facts, 3)))
}

/// For the person, in a project that declares nothing. `runs` are the latest first.
pub fn detected_line(
    changed: &[RepoPath],
    last_code: &RepoPath,
    runs: &[CheckStatus],
    detected: &[Check],
) -> Option<String> {
    let mut kinds = std::collections::BTreeSet::new();
    // The last whole run of each kind says how that kind stands.
    let current: Vec<&CheckStatus> = runs
        .iter()
        .filter(|seen| !seen.partial && kinds.insert(seen.kind))
        .collect();
    let failed = current
        .iter()
        .find(|seen| seen.outcome == Outcome::Failed && !seen.stale);
    let tests = current
        .iter()
        .find(|seen| seen.kind == Some(CheckKind::Test));
    let fresh_part = runs.iter().find(|seen| seen.partial && !seen.stale);
    // A run in a subdirectory says nothing of the code outside it.
    let is_covered = |path: &RepoPath| {
        runs.iter()
            .any(|seen| seen.holds() && path.is_in(&seen.dir))
    };
    let uncovered = changed
        .iter()
        .find(|path| crate::checks::is_code(path) && !is_covered(path));
    let elsewhere = current.iter().find(|seen| seen.holds()).zip(uncovered);
    if let Some((seen, path)) = elsewhere.filter(|_| failed.is_none()) {
        return Some(line(
            changed,
            &format!("{}; {path} lies outside it", seen.line()),
        ));
    }
    let fact = match (failed, tests) {
        (Some(failed), _) => failed.line(),
        (_, Some(tests)) if tests.holds() => return None,
        (_, None) if fresh_part.is_none() && current.iter().any(|seen| seen.holds()) => {
            return None;
        }
        _ => match fresh_part.or(tests.copied()).or(runs.first()) {
            Some(seen) => seen.line(),
            None => format!(
                "no check, such as {}, seen since the last edit to {last_code}",
                code(&detected.first()?.run, 60)
            ),
        },
    };
    Some(line(changed, &fact))
}

fn line(changed: &[RepoPath], fact: &str) -> String {
    format!(
        "hookledger: {} changed; {fact}",
        count(changed.len(), "file")
    )
}
