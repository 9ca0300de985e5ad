//! Whether a check that ran still holds for the files as they are.

use serde::Serialize;

use super::declared::{is_about, is_code, key_of};
use super::evidence::{Evidence, RecordedRun};
use crate::ledger::schema::{CheckKind, CheckRun};
use crate::ledger::{Actor, Outcome, State};
use crate::session::Context;
use crate::settings::Check;
use crate::util::path::RepoPath;
use crate::util::text::code;
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

const MAX_SHOWN: usize = 4;

/// A check's last run.
#[derive(Clone, Debug, Serialize)]
pub struct CheckStatus {
    pub command: String,
    pub dir: RepoPath,
    pub kind: Option<CheckKind>,
    pub outcome: Outcome,
    /// Only a part of the suite ran.
    pub partial: bool,
    pub at: Timestamp,
    pub stale: bool,
    /// The latest file to have changed since.
    pub changed: Option<RepoPath>,
}

impl CheckStatus {
    pub fn holds(&self) -> bool {
        self.outcome == Outcome::Passed && !self.stale && !self.partial
    }

    /// "passed before the last edit to src/db.rs".
    pub fn verdict(&self) -> String {
        let ended = match self.outcome {
            Outcome::Unknown => "ran with no outcome seen",
            outcome => outcome.as_str(),
        };
        let part = if self.partial {
            " (a filtered run)"
        } else {
            ""
        };
        match &self.changed {
            Some(path) => format!("{ended}{part} before the last edit to {path}"),
            None if self.stale => format!("{ended}{part} before later edits"),
            None => format!("{ended}{part}"),
        }
    }

    /// The command, its directory and its verdict.
    pub fn line(&self) -> String {
        let place = if self.dir.is_root() {
            String::new()
        } else {
            format!(" in {}/", self.dir)
        };
        format!("{}{place} {}", code(&self.command, 80), self.verdict())
    }
}

/// The checks that ran in one worktree, judged against the changes since.
pub struct CheckHistory {
    pub evidence: Evidence,
}

impl CheckHistory {
    pub fn of(state: &State, worktree: &WorktreeId) -> Self {
        Self {
            evidence: state.view(worktree),
        }
    }

    /// The runs that `is_wanted` picks, the latest first.
    pub fn runs(
        &self,
        is_wanted: impl Fn(&RecordedRun) -> bool,
    ) -> impl Iterator<Item = CheckStatus> {
        let latest_first = self.evidence.runs.iter().rev();
        latest_first
            .filter(move |run| is_wanted(run))
            .map(|run| self.status_of(run, is_code))
    }

    /// The latest run of a declared check, if it has ever run.
    pub fn of_declared(&self, check: &Check, context: &Context) -> Option<CheckStatus> {
        let key = Some(key_of(check));
        let recorded = self.evidence.runs.iter();
        let recorded = recorded.filter(|run| run.check.declared == key);
        let read_only = read_only_run(check, context);

        let latest = recorded.chain(&read_only).max_by_key(|run| run.ended)?;
        Some(self.status_of(latest, |path| is_about(check, path)))
    }

    /// A run is stale once a file has changed for which `matters` is true.
    fn status_of(&self, run: &RecordedRun, matters: impl Fn(&RepoPath) -> bool) -> CheckStatus {
        let check = &run.check;
        let is_excused = |at, path: &RepoPath| at <= run.ended && check.excused.contains(path);
        let changed_since = self.evidence.changed_since(check.began, is_excused);
        let changed = changed_since.into_iter().find(|path| matters(path));
        let may_have_missed_changes = self.evidence.forgotten_through > check.began;

        CheckStatus {
            command: check.command.clone(),
            dir: check.dir.clone(),
            kind: check.kind,
            outcome: check.outcome,
            partial: check.partial,
            at: run.ended,
            stale: changed.is_some() || may_have_missed_changes,
            changed: changed.cloned(),
        }
    }
}

/// A check that only reads, such as a `grep`, causes no scan and so leaves no evidence. It is
/// known only from the actor's own commands.
fn read_only_run(check: &Check, context: &Context) -> Option<RecordedRun> {
    let mut commands = context.commands.iter();
    let run = commands.find(|run| run.read_only && run.command == check.run.trim())?;

    Some(RecordedRun {
        check: CheckRun {
            command: run.command.clone(),
            outcome: run.outcome,
            began: run.at,
            ..CheckRun::default()
        },
        actor: Actor::default(),
        ended: run.at,
    })
}

/// The latest checks of a worktree. A filtered run is left out unless it is the very last.
pub fn evidence(state: &State, worktree: &WorktreeId) -> Vec<CheckStatus> {
    let mut shown = Vec::new();
    for status in CheckHistory::of(state, worktree).runs(|_| true) {
        if shown.is_empty() || !status.partial {
            shown.push(status);
        }
        if shown.len() == MAX_SHOWN {
            break;
        }
    }
    shown
}

pub fn evidence_lines(state: &State, worktree: &WorktreeId) -> Vec<String> {
    let checks = evidence(state, worktree);
    checks.iter().map(CheckStatus::line).collect()
}
