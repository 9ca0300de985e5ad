//! The facts about a turn that is ending.

use crate::changes::Snapshot;
use crate::checks::{self, Turn};
use crate::guard::facts::{DueCheck, TurnChecks, TurnFacts};
use crate::session::Context;
use crate::settings::{Check, Settings};
use crate::worktree::Worktree;

impl<'a> TurnFacts<'a> {
    pub fn gather(
        turn: &'a Turn,
        context: &Context,
        snapshot: &Snapshot<'_>,
        settings: &'a Settings,
    ) -> Self {
        let worktree = &snapshot.project.worktree;
        let mut ever_changed = Vec::new();
        if !settings.paths.is_empty() {
            ever_changed = snapshot.files.uncommitted_paths(&worktree.id);
            ever_changed.extend(turn.session.files().into_iter().cloned());
        }

        let checks = if settings.checks.is_empty() {
            undeclared(turn, worktree)
        } else {
            declared(turn, context, &settings.checks)
        };
        Self {
            changed: &turn.changed,
            ever_changed,
            path_entries: &settings.paths,
            spelling: worktree.spelling_if(!settings.paths.is_empty()),
            checks,
        }
    }
}

fn declared<'a>(turn: &Turn, context: &Context, all: &'a [Check]) -> TurnChecks<'a> {
    let is_due = |check: &&Check| {
        turn.changed
            .iter()
            .any(|path| checks::is_about(check, path))
    };
    let with_last_run = |check| DueCheck {
        check,
        last_run: turn.checks.of_declared(check, context),
    };
    TurnChecks::Declared(all.iter().filter(is_due).map(with_last_run).collect())
}

fn undeclared<'a>(turn: &Turn, worktree: &Worktree) -> TurnChecks<'a> {
    // A turn that changed only documents needs no check, so the project's files are not read.
    if !turn.changed.iter().any(checks::is_code) {
        return TurnChecks::Undeclared {
            runs: Vec::new(),
            suggestion: None,
        };
    }
    let runs: Vec<_> = turn.checks.runs(|_| true).collect();
    let suggestion = if runs.is_empty() {
        checks::detect(worktree).into_iter().next()
    } else {
        None
    };
    TurnChecks::Undeclared { runs, suggestion }
}
