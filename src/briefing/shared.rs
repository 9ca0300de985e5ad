//! The parts that the briefing and the record after a compaction have in common.
//!
//! Each function takes the rank of its first line. Later lines rank worse by a step, so that one
//! long list does not crowd out the other parts.

use super::budget::Budget;
use crate::checks::run::command_for_agent;
use crate::cooperate::{Claims, Tasks, claims, tasks};
use crate::ledger::schema::TaskStatus;
use crate::ledger::{Actor, State};
use crate::session::ActorNames;
use crate::settings::{Mode, Rule, Settings};
use crate::util::fingerprint;
use crate::util::text::{code, list, one_line};
use crate::worktree::WorktreeId;
use crate::{checks, notes};

const MAX_REQUIREMENTS: usize = 4;
const MAX_CLAIMS: usize = 6;
const MAX_TASKS: usize = 6;

/// Adds what the settings require before a turn is done.
pub(super) fn add_requirements(budget: &mut Budget, settings: &Settings, rank: u32) {
    const HEADING: &str = "Before a turn is done, this project requires that:";

    let mut lines = requirement_lines(settings);
    let total = lines.len();
    if total > MAX_REQUIREMENTS {
        lines.truncate(MAX_REQUIREMENTS);
        lines.push(format!(
            "- {total} in all; `hookledger check --changed` runs the checks that apply"
        ));
    }

    for line in lines {
        budget.add_once(HEADING, rank, &line, fingerprint(&line));
    }
}

fn requirement_lines(settings: &Settings) -> Vec<String> {
    let mut lines = Vec::new();

    if settings.mode(Rule::Checks, None) > Mode::Off {
        for check in &settings.checks {
            let command = code(&command_for_agent(check), 100);
            let files = if check.paths.is_empty() {
                "code".to_owned()
            } else {
                list_patterns(&check.paths)
            };
            lines.push(format!("- {command} passes after the last edit to {files}"));
        }
    }

    for entry in &settings.paths {
        if !entry.requires.is_empty() && settings.mode(Rule::Path, entry.mode) > Mode::Off {
            let required = list_patterns(&entry.requires);
            let matched = list_patterns(&entry.patterns);
            lines.push(format!("- {required} changes along with {matched}"));
        }
    }
    lines
}

fn list_patterns(patterns: &[String]) -> String {
    list(patterns.iter().map(|pattern| one_line(pattern, 40)), 3)
}

/// Adds the latest checks that ran in `worktree`.
pub(super) fn add_checks(budget: &mut Budget, state: &State, worktree: &WorktreeId, rank: u32) {
    const RANK_STEP: usize = 8;

    let ranks = (rank..).step_by(RANK_STEP);
    for (line, rank) in checks::evidence_lines(state, worktree).iter().zip(ranks) {
        budget.add("The latest checks:", rank, &format!("- {line}"));
    }
}

/// Adds the claims in force, with those of `reader` last.
pub(super) fn add_claims(
    budget: &mut Budget,
    names: &ActorNames<'_>,
    state: &State,
    reader: Option<&Actor>,
    rank: u32,
) {
    const HEADING: &str = "Claims (other agents' edits there are refused):";
    const RANK_STEP: usize = 3;

    let is_reader = |holder: &Actor| reader.is_some_and(|reader| reader.same_owner(holder));
    let mut held = Claims::in_force(state, names.now);
    held.sort_by_key(|(holder, _)| is_reader(holder));

    let ranks = (rank..).step_by(RANK_STEP);
    for ((holder, claim), rank) in held.iter().take(MAX_CLAIMS).zip(ranks) {
        let mut line = format!("- {}", claims::describe(names, holder, claim));
        if is_reader(holder) {
            line += " (yours)";
        }
        budget.add(HEADING, rank, &line);
    }

    let total = held.len();
    if total > MAX_CLAIMS {
        let line = format!("- {total} in all; hookledger's `status` tool lists them");
        budget.add(HEADING, rank + 1, &line);
    }
}

/// Adds the unfinished tasks: those of `owner`, or else everyone's.
pub(super) fn add_tasks(
    budget: &mut Budget,
    names: &ActorNames<'_>,
    state: &State,
    owner: Option<&Actor>,
    rank: u32,
) {
    const HEADING: &str = "Tasks (hookledger's `task` tool starts and finishes them):";
    const RANK_STEP: usize = 4;

    let all = Tasks::current(state, names.now);
    let mut unfinished = all.in_order();
    unfinished.retain(|task| task.status != TaskStatus::Done);
    if let Some(wanted) = owner {
        let is_wanted = |owner: &Actor| owner.same_owner(wanted);
        unfinished.retain(|task| task.owner.as_ref().is_some_and(is_wanted));
    }

    let ranks = (rank..).step_by(RANK_STEP);
    for (task, rank) in unfinished.iter().take(MAX_TASKS).zip(ranks) {
        let line = format!("- {}", tasks::line(names, &all, task, 80));
        budget.add(HEADING, rank, &line);
    }

    let total = unfinished.len();
    if total > MAX_TASKS {
        budget.add(HEADING, rank + 1, &format!("- {total} unfinished in all"));
    }
}

/// Adds the notes that matter in any session. Important ones rank well ahead of `rank`.
pub(super) fn add_notes(budget: &mut Budget, state: &State, rank: u32) {
    const HEADING: &str = "Notes (hookledger's `recall` tool finds more, and `note` adds one):";
    const RANK_STEP: u32 = 5;

    for (index, note) in (0..).zip(notes::for_briefing(state)) {
        let rank = if note.is_important() {
            rank / 2 + index
        } else {
            rank + index * RANK_STEP
        };
        budget.add_once(HEADING, rank, &format!("- {}", note.line(200)), note.key());
    }
}
