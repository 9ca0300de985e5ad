//! Whether a check that ran still speaks for the files as they are.

use serde::Serialize;

use super::key_of;
use crate::checks::{Evidence, Ran};
use crate::ledger::schema::CheckKind;
use crate::ledger::{Outcome, State};
use crate::session::Context;
use crate::settings::{Check, matches_any};
use crate::util::path::RepoPath;
use crate::util::text::{code, is_listed};
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

const DOCUMENT_EXTENSIONS: &str = "md mdx markdown rst adoc txt pdf png jpg jpeg gif";
const DOCUMENT_NAMES: &str =
    "README LICENSE LICENCE COPYING NOTICE AUTHORS CHANGELOG CODEOWNERS LICENSE-MIT LICENSE-APACHE";
/// These look like documents, but a build reads them.
const BUILD_TEXTS: [&str; 3] = ["requirements", "constraints", "CMakeLists"];
const MAX_SHOWN: usize = 4;

/// Anything but a document.
pub fn is_code(path: &RepoPath) -> bool {
    let is_fixture = path
        .as_str()
        .split('/')
        .any(|dir| is_listed("fixtures testdata snapshots", dir));
    let is_document = is_listed(DOCUMENT_EXTENSIONS, &path.extension().to_lowercase())
        || is_listed(DOCUMENT_NAMES, path.name());
    !is_document || is_fixture || BUILD_TEXTS.iter().any(|name| path.name().starts_with(name))
}

/// Whether a change to `path` calls for `check`.
pub fn is_about(check: &Check, path: &RepoPath) -> bool {
    if check.paths.is_empty() {
        is_code(path)
    } else {
        matches_any(&check.paths, path)
    }
}

/// A check's last run.
#[derive(Clone, Debug, Serialize)]
pub struct CheckStatus {
    pub command: String,
    pub dir: RepoPath,
    pub kind: Option<CheckKind>,
    pub outcome: Outcome,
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

    pub fn line(&self) -> String {
        let place = if self.dir.is_root() {
            String::new()
        } else {
            format!(" in {}/", self.dir)
        };
        format!("{}{place} {}", code(&self.command, 80), self.verdict())
    }
}

/// The evidence of one worktree.
pub struct CheckHistory(pub Evidence);

impl CheckHistory {
    pub fn of(state: &State, worktree: &WorktreeId) -> Self {
        Self(state.view(worktree))
    }

    fn seen(
        &self,
        Ran { check, ended, .. }: &Ran,
        matters: impl Fn(&RepoPath) -> bool,
    ) -> CheckStatus {
        let is_excused = |at, path: &RepoPath| at <= *ended && check.excused.contains(path);
        let changed = self
            .0
            .changed_since(check.began, is_excused)
            .into_iter()
            .find(|path| matters(path))
            .cloned();
        let stale = changed.is_some() || self.0.forgotten_through > check.began;
        let (command, dir) = (check.command.clone(), check.dir.clone());
        CheckStatus {
            command,
            dir,
            kind: check.kind,
            outcome: check.outcome,
            partial: check.partial,
            at: *ended,
            stale,
            changed,
        }
    }

    /// The runs that `wanted` picks, the latest first.
    pub fn runs(&self, wanted: impl Fn(&Ran) -> bool) -> impl Iterator<Item = CheckStatus> {
        self.0
            .runs
            .iter()
            .rev()
            .filter(move |run| wanted(run))
            .map(|run| self.seen(run, is_code))
    }

    /// A check that only reads, such as a `grep`, causes no scan and is known only from the actor's own commands.
    pub fn of_declared(&self, check: &Check, context: &Context) -> Option<CheckStatus> {
        let read_only = context
            .commands
            .iter()
            .find(|run| run.read_only && run.command == check.run.trim())
            .map(|run| {
                let check = crate::ledger::schema::CheckRun {
                    command: run.command.clone(),
                    outcome: run.outcome,
                    began: run.at,
                    ..Default::default()
                };
                Ran {
                    check,
                    actor: Default::default(),
                    ended: run.at,
                }
            });
        let recorded = self
            .0
            .runs
            .iter()
            .filter(|run| run.check.declared == Some(key_of(check)));
        recorded
            .chain(&read_only)
            .max_by_key(|run| run.ended)
            .map(|run| self.seen(run, |path| is_about(check, path)))
    }
}

/// The latest checks of a worktree. A filtered run is left out unless it is the very last.
pub fn evidence(state: &State, worktree: &WorktreeId) -> Vec<CheckStatus> {
    let standing = CheckHistory::of(state, worktree);
    standing
        .runs(|_| true)
        .enumerate()
        .filter(|(age, seen)| *age == 0 || !seen.partial)
        .map(|(_, seen)| seen)
        .take(MAX_SHOWN)
        .collect()
}

pub fn evidence_lines(state: &State, worktree: &WorktreeId) -> Vec<String> {
    evidence(state, worktree)
        .iter()
        .map(CheckStatus::line)
        .collect()
}
