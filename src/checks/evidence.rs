//! The checks that ran in a worktree, and the changes that came after them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::CheckRun;
use crate::ledger::{Actor, Body, Record, View};
use crate::util::path::RepoPath;
use crate::util::push_bounded;
use crate::util::time::Timestamp;
use crate::worktree::{WorktreeId, content_key};

const MAX_RUNS: usize = 48;
const MAX_CHANGES: usize = 512;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The latest run of each command, the oldest first.
    pub runs: Vec<Ran>,
    changes: Vec<Change>,
    /// Changes up to this time may have been dropped.
    pub forgotten_through: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    pub check: CheckRun,
    pub actor: Actor,
    pub ended: Timestamp,
}

#[derive(Debug, Serialize, Deserialize)]
struct Change {
    at: Timestamp,
    path: RepoPath,
    before: u32,
    after: u32,
}

impl Evidence {
    /// The files whose content is not what it was at `since`, the last changed first.
    /// `is_excused` takes out single changes, by their time and path.
    pub fn changed_since(
        &self,
        since: Timestamp,
        is_excused: impl Fn(Timestamp, &RepoPath) -> bool,
    ) -> Vec<&RepoPath> {
        let mut net: BTreeMap<&RepoPath, (u32, u32, usize)> = BTreeMap::new();
        for (order, change) in self
            .changes
            .iter()
            .enumerate()
            .filter(|(_, change)| change.at > since && !is_excused(change.at, &change.path))
        {
            let first = net
                .get(&change.path)
                .map_or(change.before, |(first, ..)| *first);
            net.insert(&change.path, (first, change.after, order));
        }
        let mut changed: Vec<_> = net
            .into_iter()
            .filter(|(_, (first, last, _))| first != last)
            .collect();
        changed.sort_by_key(|(_, (.., order))| std::cmp::Reverse(*order));
        changed.into_iter().map(|(path, _)| path).collect()
    }

    fn changed(&mut self, at: Timestamp, path: &RepoPath, before: u32, after: u32) {
        self.changes.push(Change {
            at,
            path: path.clone(),
            before,
            after,
        });
        if self.changes.len() > MAX_CHANGES {
            self.forgotten_through = self
                .changes
                .drain(..MAX_CHANGES / 4)
                .next_back()
                .map_or(at, |change| change.at);
        }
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
            Body::Edit(edit) => self.changed(
                record.at,
                &edit.path,
                content_key(edit.before),
                content_key(edit.after),
            ),
            Body::Head(head) => {
                head.brought.iter().for_each(|(path, before, after)| {
                    self.changed(record.at, path, *before, *after)
                });
                if head.brought.len() >= crate::ledger::schema::MAX_BROUGHT {
                    self.forgotten_through = record.at;
                }
            }
            Body::Check { check, .. } => {
                self.runs.retain(|earlier| {
                    (&earlier.check.command, &earlier.check.dir) != (&check.command, &check.dir)
                });
                // Runs of single tests must not crowd out the last whole one.
                if self.runs.len() >= MAX_RUNS {
                    self.runs.remove(
                        self.runs
                            .iter()
                            .position(|run| run.check.partial)
                            .unwrap_or(0),
                    );
                }
                push_bounded(
                    &mut self.runs,
                    Ran {
                        check: check.clone(),
                        actor: record.actor.clone(),
                        ended: record.at,
                    },
                    MAX_RUNS,
                );
            }
            _ => {}
        }
    }
}
