//! The checks that ran in a worktree, and the changes that came after them.
//!
//! These types are stored by the order of their fields.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{CheckRun, MAX_BROUGHT};
use crate::ledger::{Actor, Body, Record, View};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{WorktreeId, content_key};

const MAX_RUNS: usize = 48;
const MAX_CHANGES: usize = 512;
/// How many of the oldest changes are dropped when there are too many.
const CHANGES_DROPPED: usize = MAX_CHANGES / 4;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The latest run of each command, the oldest first.
    pub runs: Vec<RecordedRun>,
    changes: Vec<Change>,
    /// Changes up to this time may have been dropped.
    pub forgotten_through: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedRun {
    pub check: CheckRun,
    pub actor: Actor,
    pub ended: Timestamp,
}

/// A change to one file. `before` and `after` are each a [`content_key`].
#[derive(Debug, Serialize, Deserialize)]
struct Change {
    at: Timestamp,
    path: RepoPath,
    before: u32,
    after: u32,
}

/// Several changes to one file, taken together.
struct NetChange {
    before: u32,
    after: u32,
    /// The index of the last of them.
    order: usize,
}

impl Evidence {
    /// The files whose content is not what it was at `since`, the last changed first.
    /// `is_excused` takes out single changes, by their time and path.
    pub fn changed_since(
        &self,
        since: Timestamp,
        is_excused: impl Fn(Timestamp, &RepoPath) -> bool,
    ) -> Vec<&RepoPath> {
        let mut by_path: BTreeMap<&RepoPath, NetChange> = BTreeMap::new();
        for (order, change) in self.changes.iter().enumerate() {
            if change.at <= since || is_excused(change.at, &change.path) {
                continue;
            }

            let earlier = by_path.get(&change.path);
            let net = NetChange {
                before: earlier.map_or(change.before, |earlier| earlier.before),
                after: change.after,
                order,
            };
            by_path.insert(&change.path, net);
        }

        let mut changed: Vec<_> = by_path.into_iter().collect();
        changed.retain(|(_, net)| net.before != net.after);
        changed.sort_by_key(|(_, net)| Reverse(net.order));
        changed.into_iter().map(|(path, _)| path).collect()
    }

    fn add_change(&mut self, change: Change) {
        self.changes.push(change);
        if self.changes.len() > MAX_CHANGES {
            self.forgotten_through = self.changes[CHANGES_DROPPED - 1].at;
            self.changes.drain(..CHANGES_DROPPED);
        }
    }

    fn add_run(&mut self, run: RecordedRun) {
        let is_same =
            |other: &CheckRun| other.command == run.check.command && other.dir == run.check.dir;
        self.runs.retain(|earlier| !is_same(&earlier.check));

        // Runs of single tests must not crowd out the last whole one.
        if self.runs.len() >= MAX_RUNS {
            let oldest_partial = self.runs.iter().position(|run| run.check.partial);
            self.runs.remove(oldest_partial.unwrap_or(0));
        }
        self.runs.push(run);
    }
}

impl View for Evidence {
    const NAME: &'static str = "evidence";
    type Key = WorktreeId;

    fn keys(record: &Record) -> Vec<WorktreeId> {
        match &record.body {
            Body::Edit(edit) if !edit.ignored => vec![edit.worktree.clone()],
            Body::Head(head) if !head.brought.is_empty() => vec![head.worktree.clone()],
            Body::Check { worktree, .. } => vec![worktree.clone()],
            _ => Vec::new(),
        }
    }

    fn may_concern(_: &WorktreeId, line: Line<'_>) -> bool {
        matches!(line.kind(), "edit" | "head" | "check")
    }

    fn apply(&mut self, _: &WorktreeId, record: &Record) {
        match &record.body {
            Body::Edit(edit) => self.add_change(Change {
                at: record.at,
                path: edit.path.clone(),
                before: content_key(edit.before),
                after: content_key(edit.after),
            }),
            Body::Head(head) => {
                for (path, before, after) in &head.brought {
                    self.add_change(Change {
                        at: record.at,
                        path: path.clone(),
                        before: *before,
                        after: *after,
                    });
                }
                // A full list was cut short, so more files may have changed than it names.
                if head.brought.len() >= MAX_BROUGHT {
                    self.forgotten_through = record.at;
                }
            }
            Body::Check { check, .. } => self.add_run(RecordedRun {
                check: check.clone(),
                actor: record.actor.clone(),
                ended: record.at,
            }),
            _ => {}
        }
    }
}
