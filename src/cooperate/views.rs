//! The ledger's views of the claims and the tasks. Both are saved, so the order of their fields
//! is a stored format.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Claim, Task, TaskStatus};
use crate::ledger::{Actor, Body, Record, SessionId, State, View};
use crate::session::Roster;
use crate::util::time::Timestamp;

const MAX_DONE_TASKS: usize = 500;

/// Each claim, with its holder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Claims(Vec<(Actor, Claim)>);

impl Claims {
    /// The claims that have neither expired nor lost their session, each with its holder.
    pub fn in_force(state: &State, now: Timestamp) -> Vec<(Actor, Claim)> {
        let Self(mut claims) = state.view(&());

        // Most projects have no claims, and their hooks need not load the roster.
        let roster = LazyCell::new(|| state.view::<Roster>(&()));
        let is_present =
            |holder: &Actor| !holder.session.is_agent() || roster.is_owner_live(holder, now);

        claims.retain(|(holder, claim)| claim.until > now && is_present(holder));
        claims
    }
}

impl View for Claims {
    const NAME: &'static str = "claims";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        match record.body {
            Body::Claim(_) | Body::Release { .. } | Body::End { cleared: false } => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        matches!(line.kind(), "claim" | "release" | "end")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let Self(claims) = self;
        claims.retain(|(holder, held)| held.until > record.at && !ends_claim(record, holder, held));

        if let Body::Claim(claim) = &record.body {
            claims.push((record.actor.clone(), claim.clone()));
        }
    }
}

fn ends_claim(record: &Record, holder: &Actor, held: &Claim) -> bool {
    match &record.body {
        // The holder renews it, and the new claim takes its place.
        Body::Claim(new) if holder.same_owner(&record.actor) => {
            held.area == new.area && held.task == new.task
        }
        // Someone else was granted an overlapping claim, so this one had lapsed.
        Body::Claim(new) => held.area.overlaps(&new.area),
        Body::Release { areas } => areas.contains(&held.area),
        // The only other record with this view's key is the end of a session.
        _ => holder.session == record.actor.session,
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tasks {
    tasks: BTreeMap<u32, Task>,
    /// The highest id so far. A removed task's id is not used again.
    pub last_id: u32,
}

impl Tasks {
    /// The tasks as they stand: an active one whose session is no longer live is open again.
    pub fn current(state: &State, now: Timestamp) -> Self {
        let mut current: Self = state.view(&());

        let roster = LazyCell::new(|| state.view::<Roster>(&()));
        let is_present =
            |owner: &Actor| !owner.session.is_agent() || roster.is_owner_live(owner, now);

        for task in current.tasks.values_mut() {
            if task.status == TaskStatus::Active && !task.owner.as_ref().is_some_and(is_present) {
                reopen(task);
            }
        }
        current
    }

    pub fn get(&self, id: u32) -> Option<&Task> {
        self.tasks.get(&id)
    }

    /// The unfinished tasks that `task` depends on.
    pub fn awaited_by(&self, task: &Task) -> Vec<u32> {
        task.depends_on
            .iter()
            .filter_map(|id| self.get(*id))
            .filter(|dependency| dependency.status != TaskStatus::Done)
            .map(|dependency| dependency.id)
            .collect()
    }

    /// Active tasks first, then what can be started, by priority.
    pub fn in_order(&self) -> Vec<&Task> {
        let mut tasks: Vec<&Task> = self.tasks.values().collect();
        tasks.sort_by_cached_key(|task| {
            let is_waiting = !self.awaited_by(task).is_empty();
            (task.status, is_waiting, task.priority, task.id)
        });
        tasks
    }

    /// The tasks that are not done, in the same order.
    pub fn unfinished(&self) -> Vec<&Task> {
        let mut tasks = self.in_order();
        tasks.retain(|task| task.status != TaskStatus::Done);
        tasks
    }

    fn insert(&mut self, task: &Task) {
        self.last_id = self.last_id.max(task.id);
        self.tasks.insert(task.id, task.clone());

        if task.status == TaskStatus::Done {
            self.drop_surplus_done_task();
        }
    }

    fn drop_surplus_done_task(&mut self) {
        let newest_first = self.tasks.values().rev();
        let mut done_ids = newest_first
            .filter(|task| task.status == TaskStatus::Done)
            .map(|task| task.id);
        if let Some(surplus) = done_ids.nth(MAX_DONE_TASKS) {
            self.tasks.remove(&surplus);
        }
    }

    fn reopen_tasks_of(&mut self, session: &SessionId) {
        for task in self.tasks.values_mut() {
            if task.status == TaskStatus::Active
                && let Some(owner) = &task.owner
                && owner.session == *session
            {
                reopen(task);
            }
        }
    }
}

fn reopen(task: &mut Task) {
    task.status = TaskStatus::Open;
    task.owner = None;
}

impl View for Tasks {
    const NAME: &'static str = "tasks";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        match record.body {
            Body::Task { .. } | Body::TaskRemoved { .. } | Body::End { cleared: false } => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        matches!(line.kind(), "task" | "task_removed" | "end")
    }

    fn apply(&mut self, (): &(), record: &Record) {
        match &record.body {
            Body::Task { task } => self.insert(task),
            Body::TaskRemoved { id } => {
                self.tasks.remove(id);
            }
            // The only other record with this view's key is the end of a session.
            _ => self.reopen_tasks_of(&record.actor.session),
        }
    }
}
