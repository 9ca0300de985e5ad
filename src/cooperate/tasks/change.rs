//! Adding, starting, changing and removing tasks.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use crate::cooperate::claims::{self, ClaimRequest};
use crate::cooperate::input::{optional_text, stored_text};
use crate::cooperate::{Operation, Tasks};
use crate::ledger::Body;
use crate::ledger::schema::{Priority, Task, TaskStatus};
use crate::util::area::Area;
use crate::util::text::{list, one_line};

pub(super) const MAX_TITLE_BYTES: usize = 500;
pub(super) const MAX_DETAILS_BYTES: usize = 4_000;
const SHOWN_DEPENDENCIES: usize = 10;

/// The fields to change; the others stay.
#[derive(Default)]
pub struct TaskChanges {
    pub title: Option<String>,
    pub details: Option<String>,
    pub priority: Option<Priority>,
    pub status: Option<TaskStatus>,
    pub depends_on: Option<Vec<u32>>,
    pub paths: Option<Vec<Area>>,
}

impl TaskChanges {
    fn to_status(status: TaskStatus) -> Self {
        Self {
            status: Some(status),
            ..Self::default()
        }
    }

    /// The task with these fields changed.
    fn applied_to(self, old: &Task, tasks: &Tasks) -> Result<Task> {
        let mut task = old.clone();

        if let Some(title) = self.title {
            let title = stored_text(&title, "title", MAX_TITLE_BYTES)?;
            task.title = one_line(&title, MAX_TITLE_BYTES);
        }
        if let Some(details) = self.details {
            task.details = optional_text(Some(&details), "description", MAX_DETAILS_BYTES)?;
        }
        if let Some(depends_on) = self.depends_on {
            for &id in &depends_on {
                let exists = id == task.id || tasks.get(id).is_some();
                ensure!(exists, "there is no task {id} to depend on");
            }
            task.depends_on = depends_on;
        }
        task.priority = self.priority.unwrap_or(task.priority);
        task.status = self.status.unwrap_or(task.status);
        task.paths = self.paths.unwrap_or(task.paths);

        ensure_no_cycle(tasks, &task)?;
        Ok(task)
    }
}

pub fn add(operation: &mut Operation<'_>, changes: TaskChanges) -> Result<Task> {
    ensure!(changes.title.is_some(), "a new task needs a title");

    let tasks = Tasks::current(operation.state(), operation.now);
    let blank = Task {
        id: tasks.last_id + 1,
        ..Task::default()
    };
    save(operation, &tasks, &blank, changes)
}

pub fn update(operation: &mut Operation<'_>, id: u32, changes: TaskChanges) -> Result<Task> {
    let tasks = Tasks::current(operation.state(), operation.now);
    let task = existing(&tasks, id)?;
    ensure_may_change(operation, task)?;

    save(operation, &tasks, task, changes)
}

/// With no `id`, starts the first task that can be started.
pub fn start(operation: &mut Operation<'_>, id: Option<u32>) -> Result<Task> {
    let tasks = Tasks::current(operation.state(), operation.now);
    let Some(id) = id else {
        return start_next(operation, &tasks);
    };

    let task = existing(&tasks, id)?;
    match task.status {
        TaskStatus::Active => {
            let owner = owner_name(operation, task);
            bail!("task {id} is already in progress by {owner}")
        }
        TaskStatus::Done => bail!("task {id} is done; set its status to open first"),
        TaskStatus::Open | TaskStatus::Blocked => activate(operation, &tasks, task),
    }
}

fn start_next(operation: &mut Operation<'_>, tasks: &Tasks) -> Result<Task> {
    for task in tasks.in_order() {
        // A task that waits for another, or whose paths are claimed, fails and is passed over.
        if task.status == TaskStatus::Open
            && let Ok(started) = activate(operation, tasks, task)
        {
            return Ok(started);
        }
    }
    bail!("no task can be started now")
}

fn activate(operation: &mut Operation<'_>, tasks: &Tasks, task: &Task) -> Result<Task> {
    let changes = TaskChanges::to_status(TaskStatus::Active);
    save(operation, tasks, task, changes)
}

pub fn finish(operation: &mut Operation<'_>, id: u32) -> Result<Task> {
    update(operation, id, TaskChanges::to_status(TaskStatus::Done))
}

pub fn remove(operation: &mut Operation<'_>, id: u32) -> Result<Task> {
    let tasks = Tasks::current(operation.state(), operation.now);
    let task = existing(&tasks, id)?;
    ensure_may_change(operation, task)?;

    claims::release_for_task(operation, id);
    operation.push(Body::TaskRemoved { id });
    Ok(task.clone())
}

/// Records the changed task, and brings its claims and its owner into line with its status.
fn save(
    operation: &mut Operation<'_>,
    tasks: &Tasks,
    old: &Task,
    changes: TaskChanges,
) -> Result<Task> {
    let mut task = changes.applied_to(old, tasks)?;

    let has_new_paths = task.paths != old.paths;
    if has_new_paths && is_in_progress_by_another(operation, old) {
        let owner = owner_name(operation, old);
        bail!("only {owner} can change the paths while it is in progress");
    }
    if has_new_paths || task.status != TaskStatus::Active {
        claims::release_for_task(operation, task.id);
    }

    match task.status {
        TaskStatus::Active => {
            let is_starting = old.status != TaskStatus::Active;
            if is_starting {
                ensure_ready(tasks, &task)?;
            }
            if is_starting || has_new_paths {
                claim_paths(operation, &task)?;
                task.owner = Some(operation.actor.clone());
            }
        }
        TaskStatus::Open | TaskStatus::Blocked => task.owner = None,
        TaskStatus::Done => {
            if task.owner.is_none() {
                task.owner = Some(operation.actor.clone());
            }
        }
    }

    operation.push(Body::Task { task: task.clone() });
    Ok(task)
}

fn claim_paths(operation: &mut Operation<'_>, task: &Task) -> Result<()> {
    let request = ClaimRequest {
        areas: &task.paths,
        duration: claims::MAX_DURATION,
        reason: Some(&task.title),
        task: Some(task.id),
    };
    claims::claim(operation, &request)
}

fn existing(tasks: &Tasks, id: u32) -> Result<&Task> {
    tasks
        .get(id)
        .with_context(|| format!("there is no task {id}"))
}

fn owner_name(operation: &Operation<'_>, task: &Task) -> String {
    match &task.owner {
        Some(owner) => operation.names().name(owner),
        None => String::new(),
    }
}

fn is_in_progress_by_another(operation: &Operation<'_>, task: &Task) -> bool {
    let Some(owner) = &task.owner else {
        return false;
    };
    task.status == TaskStatus::Active && !owner.same_owner(&operation.actor)
}

/// An agent may not change a task that someone else has in progress. A person may.
fn ensure_may_change(operation: &Operation<'_>, task: &Task) -> Result<()> {
    if operation.actor.session.is_agent() && is_in_progress_by_another(operation, task) {
        let owner = owner_name(operation, task);
        bail!("task {} is in progress by {owner}", task.id);
    }
    Ok(())
}

fn ensure_ready(tasks: &Tasks, task: &Task) -> Result<()> {
    let awaited = tasks.awaited_by(task);
    ensure!(
        awaited.is_empty(),
        "task {} waits for task {}",
        task.id,
        list(awaited, SHOWN_DEPENDENCIES)
    );
    Ok(())
}

fn ensure_no_cycle(tasks: &Tasks, task: &Task) -> Result<()> {
    let mut pending = task.depends_on.clone();
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        ensure!(id != task.id, "task {id} would depend on itself");
        if seen.insert(id)
            && let Some(dependency) = tasks.get(id)
        {
            pending.extend(&dependency.depends_on);
        }
    }
    Ok(())
}
