//! The claims, and the tasks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Claim, Task, TaskStatus};
use crate::ledger::{Actor, Body, Record, State, View};
use crate::session::Roster;
use crate::util::time::Timestamp;

const MAX_DONE_TASKS: usize = 500;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claims(Vec<(Actor, Claim)>);

impl Claims {
    /// The claims that have neither expired nor lost their session, each with its holder.
    pub fn in_force(state: &State, now: Timestamp) -> Vec<(Actor, Claim)> {
        let Self(mut claims) = state.view(&());
        let roster = std::cell::LazyCell::new(|| state.view::<Roster>(&()));
        claims.retain(|(holder, claim)| {
            claim.until > now && (!holder.session.is_agent() || roster.is_owner_live(holder, now))
        });
        claims
    }
}

impl View for Claims {
    const NAME: &'static str = "claims";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        Vec::from_iter(
            matches!(
                record.body,
                Body::Claim(_) | Body::Release { .. } | Body::End { cleared: false }
            )
            .then_some(()),
        )
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        matches!(line.kind(), "claim" | "release" | "end")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        self.0.retain(|(holder, held)| {
            held.until > record.at
                && match &record.body {
                    // A claim that was granted over another's shows that the other had lapsed.
                    Body::Claim(claim) if holder.same_owner(&record.actor) => {
                        (&held.area, held.task) != (&claim.area, claim.task)
                    }
                    Body::Claim(claim) => !held.area.overlaps(&claim.area),
                    Body::Release { areas } => !areas.contains(&held.area),
                    _ => holder.session != record.actor.session,
                }
        });
        if let Body::Claim(claim) = &record.body {
            self.0.push((record.actor.clone(), claim.clone()));
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tasks {
    tasks: BTreeMap<u32, Task>,
    pub last_id: u32,
}

impl Tasks {
    /// The tasks as they stand: one whose session is over is open again.
    pub fn current(state: &State, now: Timestamp) -> Self {
        let mut all: Self = state.view(&());
        let roster = std::cell::LazyCell::new(|| state.view::<Roster>(&()));
        for task in all
            .tasks
            .values_mut()
            .filter(|task| task.status == TaskStatus::Active)
        {
            if task
                .owner
                .as_ref()
                .is_none_or(|owner| owner.session.is_agent() && !roster.is_owner_live(owner, now))
            {
                (task.status, task.owner) = (TaskStatus::Open, None);
            }
        }
        all
    }

    pub fn get(&self, id: u32) -> Option<&Task> {
        self.tasks.get(&id)
    }

    /// The unfinished tasks that `task` depends on.
    pub fn awaited_by(&self, task: &Task) -> Vec<u32> {
        task.depends_on
            .iter()
            .copied()
            .filter(|id| {
                self.get(*id)
                    .is_some_and(|other| other.status != TaskStatus::Done)
            })
            .collect()
    }

    /// Active tasks first, then what can be started, by priority.
    pub fn in_order(&self) -> Vec<&Task> {
        let mut tasks: Vec<&Task> = self.tasks.values().collect();
        tasks.sort_by_cached_key(|task| {
            (
                task.status,
                !self.awaited_by(task).is_empty(),
                task.priority,
                task.id,
            )
        });
        tasks
    }
}

impl View for Tasks {
    const NAME: &'static str = "tasks";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        Vec::from_iter(
            matches!(
                record.body,
                Body::Task { .. } | Body::TaskRemoved { .. } | Body::End { cleared: false }
            )
            .then_some(()),
        )
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        matches!(line.kind(), "task" | "task_removed" | "end")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        match &record.body {
            Body::Task { task } => {
                self.last_id = self.last_id.max(task.id);
                self.tasks.insert(task.id, task.clone());
                let done = self.tasks.values().rev().filter(|other| {
                    task.status == TaskStatus::Done && other.status == TaskStatus::Done
                });
                if let Some(oldest) = done.map(|task| task.id).nth(MAX_DONE_TASKS) {
                    self.tasks.remove(&oldest);
                }
            }
            Body::TaskRemoved { id } => drop(self.tasks.remove(id)),
            _ => {
                let is_abandoned = |task: &&mut Task| {
                    task.status == TaskStatus::Active
                        && task
                            .owner
                            .as_ref()
                            .is_some_and(|owner| owner.session == record.actor.session)
                };
                self.tasks
                    .values_mut()
                    .filter(is_abandoned)
                    .for_each(|task| (task.status, task.owner) = (TaskStatus::Open, None));
            }
        }
    }
}
