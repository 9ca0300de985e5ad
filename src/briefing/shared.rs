//! The parts of a briefing that others wrote down: requirements, checks, claims, tasks, notes and the changelog.

use super::budget::Budget;
use crate::cooperate::{Claims, Tasks, claims, tasks};
use crate::ledger::schema::TaskStatus;
use crate::ledger::{Actor, State};
use crate::session::ActorNames;
use crate::settings::{Mode, Rule, Settings};
use crate::util::fingerprint;
use crate::util::redact::redact;
use crate::util::text::{code, count, list, one_line, quote, without_bom};
use crate::worktree::{Worktree, WorktreeId};
use crate::{checks, notes};

const MAX_REQUIREMENTS: usize = 4;
const MAX_CLAIMS: usize = 6;
const MAX_TASKS: usize = 6;
const CHANGELOGS: [&str; 4] = ["CHANGELOG.md", "changelog.md", "CHANGES.md", "CHANGELOG"];
/// What is unreleased stands at the top.
const CHANGELOG_HEAD_BYTES: u64 = 16 << 10;

/// What this project requires before a turn is done, from its settings.
pub(super) fn add_contract(budget: &mut Budget, settings: &Settings, rank: u32) {
    let patterns =
        |patterns: &[String]| list(patterns.iter().map(|pattern| one_line(pattern, 40)), 3);
    let checks = settings
        .checks
        .iter()
        .filter(|_| settings.mode(Rule::Checks, None) > Mode::Off)
        .map(|check| {
            let files = if check.paths.is_empty() {
                "code".into()
            } else {
                patterns(&check.paths)
            };
            format!(
                "- {} passes after the last edit to {files}",
                code(&checks::run::command_for_agent(check), 100)
            )
        });
    let together = settings.paths.iter().filter(|entry| {
        !entry.requires.is_empty() && settings.mode(Rule::Path, entry.mode) > Mode::Off
    });
    let lines: Vec<String> = checks
        .chain(together.map(|entry| {
            format!(
                "- {} changes along with {}",
                patterns(&entry.requires),
                patterns(&entry.patterns)
            )
        }))
        .collect();
    let more = (lines.len() > MAX_REQUIREMENTS).then(|| {
        format!(
            "- {} in all; `hookledger check --changed` runs the checks that apply",
            lines.len()
        )
    });
    for line in lines.into_iter().take(MAX_REQUIREMENTS).chain(more) {
        budget.add_once(
            "Before a turn is done, this project requires that:",
            rank,
            &line,
            fingerprint(&line),
        );
    }
}

pub(super) fn add_evidence(budget: &mut Budget, state: &State, worktree: &WorktreeId, rank: u32) {
    for (index, line) in (0..).zip(checks::evidence_lines(state, worktree)) {
        budget.add("The latest checks:", rank + index * 8, format!("- {line}"));
    }
}

pub(super) fn add_claims(
    budget: &mut Budget,
    who: &ActorNames<'_>,
    state: &State,
    told: Option<&Actor>,
    rank: u32,
) {
    let mut held = Claims::in_force(state, who.now);
    held.sort_by_key(|(holder, _)| told.is_some_and(|told| told.same_owner(holder)));
    let heading = "Claims (other agents' writes there are refused):";
    for (index, (holder, claim)) in (0..).zip(held.iter().take(MAX_CLAIMS)) {
        let own = if told.is_some_and(|told| told.same_owner(holder)) {
            " (yours)"
        } else {
            ""
        };
        budget.add(
            heading,
            rank + index * 3,
            format!("- {}{own}", claims::describe(who, holder, claim)),
        );
    }
    if held.len() > MAX_CLAIMS {
        budget.add(
            heading,
            rank + 1,
            format!(
                "- {} in all; hookledger's `status` tool lists them",
                held.len()
            ),
        );
    }
}

/// With `only_of`, just the tasks that this actor has in progress.
pub(super) fn add_tasks(
    budget: &mut Budget,
    who: &ActorNames<'_>,
    state: &State,
    only_of: Option<&Actor>,
    rank: u32,
) {
    let all = Tasks::current(state, who.now);
    let mut open = all.in_order();
    open.retain(|task| {
        task.status != TaskStatus::Done
            && only_of.is_none_or(|actor| {
                task.owner
                    .as_ref()
                    .is_some_and(|owner| owner.same_owner(actor))
            })
    });
    let heading = "Tasks (hookledger's `task` tool starts and finishes them):";
    for (index, task) in (0..).zip(open.iter().take(MAX_TASKS)) {
        budget.add(
            heading,
            rank + index * 4,
            format!("- {}", tasks::line(who, &all, task, 80)),
        );
    }
    if open.len() > MAX_TASKS {
        budget.add(
            heading,
            rank + 1,
            format!("- {} unfinished in all", open.len()),
        );
    }
}

pub(super) fn add_notes(budget: &mut Budget, state: &State, rank: u32) {
    for (index, (note, is_important)) in (0..).zip(notes::for_briefing(state)) {
        let rank = if is_important {
            rank / 2 + index
        } else {
            rank + index * 5
        };
        budget.add_once(
            "Notes (hookledger's `recall` tool finds more, and `note` adds one):",
            rank,
            format!("- {}", note.line(200)),
            note.key(),
        );
    }
}

pub(super) fn add_changelog(budget: &mut Budget, worktree: &Worktree, rank: u32) {
    let Some((name, bytes)) = CHANGELOGS.iter().find_map(|name| {
        Some((
            name,
            worktree.first_bytes(&(*name).into(), CHANGELOG_HEAD_BYTES)?,
        ))
    }) else {
        return;
    };
    let text = String::from_utf8_lossy(&bytes);
    let level = |line: &str| line.bytes().take_while(|byte| *byte == b'#').count();
    let mut lines = without_bom(&text)
        .lines()
        .skip_while(|line| level(line) == 0 || !line.to_lowercase().contains("unreleased"));
    let Some(heading) = lines.next() else { return };
    let section = lines.take_while(|line| level(line) == 0 || level(line) > level(heading));
    let entries: Vec<String> = section
        .filter_map(|line| line.strip_prefix("- ").or(line.strip_prefix("* ")))
        .map(|entry| quote(&redact(entry), 70))
        .collect();
    let shown = if entries.is_empty() {
        count(0, "item")
    } else {
        list(entries, 3)
    };
    budget.add(
        "",
        rank,
        format!(
            "{name} has {}: {shown}",
            quote(heading.trim_start_matches(['#', ' ']), 50)
        ),
    );
}
