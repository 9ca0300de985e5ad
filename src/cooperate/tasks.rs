//! The pool of tasks. Starting one is atomic, and claims its paths.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Operation, claims, optional_text, stored_text};
use crate::cooperate::Tasks;
use crate::ledger::Body;
use crate::ledger::schema::{Priority, Task, TaskStatus};
use crate::session::ActorNames;
use crate::util::area::Area;
use crate::util::text::{list, one_line, quote};

/// The fields to change; the others stay.
#[derive(Default)]
pub struct Changes {
    pub title: Option<String>,
    pub details: Option<String>,
    pub priority: Option<Priority>,
    pub status: Option<TaskStatus>,
    pub depends_on: Option<Vec<u32>>,
    pub paths: Option<Vec<Area>>,
}

fn load(operation: &Operation<'_>, id: u32) -> Result<(Tasks, Task)> {
    let tasks = Tasks::current(operation.state(), operation.now);
    let task = tasks
        .get(id)
        .with_context(|| format!("there is no task {id}"))?
        .clone();
    Ok((tasks, task))
}

fn holder(operation: &Operation<'_>, task: &Task) -> String {
    task.owner
        .as_ref()
        .map(|owner| operation.who().name(owner))
        .unwrap_or_default()
}

/// A person may change any task; an agent, any but another's active one.
fn ensure_may_change(operation: &Operation<'_>, task: &Task) -> Result<()> {
    let is_anothers = task.status == TaskStatus::Active
        && task
            .owner
            .as_ref()
            .is_some_and(|owner| !owner.same_owner(&operation.actor));
    ensure!(
        !is_anothers || !operation.actor.session.is_agent(),
        "task {} is in progress by {}",
        task.id,
        holder(operation, task)
    );
    Ok(())
}

fn ensure_no_cycle(tasks: &Tasks, task: &Task) -> Result<()> {
    let (mut pending, mut seen) = (task.depends_on.clone(), std::collections::HashSet::new());
    while let Some(id) = pending.pop() {
        ensure!(id != task.id, "task {id} would depend on itself");
        pending.extend(
            tasks
                .get(id)
                .filter(|_| seen.insert(id))
                .into_iter()
                .flat_map(|other| &other.depends_on),
        );
    }
    Ok(())
}

fn apply(
    operation: &mut Operation<'_>,
    tasks: &Tasks,
    mut task: Task,
    changes: Changes,
) -> Result<Task> {
    let was_active = task.status == TaskStatus::Active;
    task.title = changes.title.map_or(Ok(task.title), |title| {
        stored_text(&title, "title", 500).map(|title| one_line(&title, 500))
    })?;
    task.details = changes.details.map_or(Ok(task.details), |details| {
        optional_text(Some(&details), "description", 4_000)
    })?;
    if let Some(missing) = changes
        .depends_on
        .iter()
        .flatten()
        .find(|id| tasks.get(**id).is_none() && **id != task.id)
    {
        bail!("there is no task {missing} to depend on");
    }
    task.depends_on = changes.depends_on.unwrap_or(task.depends_on);
    ensure_no_cycle(tasks, &task)?;
    let has_new_paths = changes
        .paths
        .as_ref()
        .is_some_and(|paths| *paths != task.paths);
    ensure!(
        !(has_new_paths
            && was_active
            && task
                .owner
                .as_ref()
                .is_some_and(|owner| !owner.same_owner(&operation.actor))),
        "only {} can change the paths while it is in progress",
        holder(operation, &task)
    );
    (task.priority, task.status, task.paths) = (
        changes.priority.unwrap_or(task.priority),
        changes.status.unwrap_or(task.status),
        changes.paths.unwrap_or(task.paths),
    );

    let id = Some(task.id);
    if task.status != TaskStatus::Active || has_new_paths {
        claims::release_where(operation, |_, claim| claim.task == id);
    }
    match task.status {
        TaskStatus::Active if !was_active || has_new_paths => {
            let awaited = tasks.awaited_by(&task);
            ensure!(
                was_active || awaited.is_empty(),
                "task {} waits for task {}",
                task.id,
                list(awaited, 10)
            );
            claims::claim(
                operation,
                &task.paths,
                claims::MAX_DURATION,
                Some(&task.title),
                id,
            )?;
            task.owner = Some(operation.actor.clone());
        }
        TaskStatus::Open | TaskStatus::Blocked => task.owner = None,
        TaskStatus::Done => task.owner = task.owner.or_else(|| Some(operation.actor.clone())),
        TaskStatus::Active => {}
    }
    operation.push(Body::Task { task: task.clone() });
    Ok(task)
}

pub fn add(operation: &mut Operation<'_>, changes: Changes) -> Result<Task> {
    ensure!(changes.title.is_some(), "a new task needs a title");
    let tasks = Tasks::current(operation.state(), operation.now);
    apply(
        operation,
        &tasks,
        Task {
            id: tasks.last_id + 1,
            ..Task::default()
        },
        changes,
    )
}

pub fn update(operation: &mut Operation<'_>, id: u32, changes: Changes) -> Result<Task> {
    let (tasks, task) = load(operation, id)?;
    ensure_may_change(operation, &task)?;
    apply(operation, &tasks, task, changes)
}

/// With no `id`, the first task that can be started.
pub fn start(operation: &mut Operation<'_>, id: Option<u32>) -> Result<Task> {
    let activate = || Changes {
        status: Some(TaskStatus::Active),
        ..Changes::default()
    };
    let Some(id) = id else {
        let tasks = Tasks::current(operation.state(), operation.now);
        let mut open = tasks
            .in_order()
            .into_iter()
            .filter(|task| task.status == TaskStatus::Open);
        return open
            .find_map(|task| apply(operation, &tasks, task.clone(), activate()).ok())
            .context("no task can be started now");
    };
    let (tasks, task) = load(operation, id)?;
    match task.status {
        TaskStatus::Active => bail!(
            "task {id} is already in progress by {}",
            holder(operation, &task)
        ),
        TaskStatus::Done => bail!("task {id} is done; set its status to open first"),
        _ => apply(operation, &tasks, task, activate()),
    }
}

pub fn finish(operation: &mut Operation<'_>, id: u32) -> Result<Task> {
    update(
        operation,
        id,
        Changes {
            status: Some(TaskStatus::Done),
            ..Changes::default()
        },
    )
}

pub fn remove(operation: &mut Operation<'_>, id: u32) -> Result<Task> {
    let (_, task) = load(operation, id)?;
    ensure_may_change(operation, &task)?;
    claims::release_where(operation, |_, claim| claim.task == Some(id));
    operation.push(Body::TaskRemoved { id });
    Ok(task)
}

/// "in progress by codex/amber-fox", "waits for 2", "open, high priority".
pub fn standing(who: &ActorNames<'_>, tasks: &Tasks, task: &Task) -> String {
    let awaited = tasks.awaited_by(task);
    let state = match (task.status, &task.owner) {
        (TaskStatus::Active, Some(owner)) => format!("in progress by {}", who.name(owner)),
        (TaskStatus::Open, _) if !awaited.is_empty() => format!("waits for {}", list(awaited, 5)),
        (status, _) => status.to_string(),
    };
    if task.priority == Priority::Medium || task.status == TaskStatus::Done {
        state
    } else {
        format!("{state}, {} priority", task.priority)
    }
}

/// `task 3 "title" (open): src/auth/`.
pub fn line(who: &ActorNames<'_>, tasks: &Tasks, task: &Task, max_bytes: usize) -> String {
    let paths = if task.paths.is_empty() {
        String::new()
    } else {
        format!(": {}", list(&task.paths, 3))
    };
    format!(
        "task {} {} ({}){paths}",
        task.id,
        quote(&task.title, max_bytes),
        standing(who, tasks, task)
    )
}

/// All that there is to know of one task.
pub fn describe(operation: &Operation<'_>, task: &Task) -> String {
    let details = if task.details.is_empty() {
        String::new()
    } else {
        format!("\n{}", quote(&task.details, 8_000))
    };
    format!(
        "{}{details}",
        line(
            &operation.who(),
            &Tasks::current(operation.state(), operation.now),
            task,
            500
        )
    )
}

pub fn as_json(who: &ActorNames<'_>, task: &Task) -> Value {
    json!({
        "id": task.id,
        "title": task.title,
        "details": task.details,
        "priority": task.priority,
        "status": task.status,
        "depends_on": task.depends_on,
        "paths": task.paths,
        "owner": task.owner.as_ref().map(|owner| who.name(owner)),
        "session": task.owner.as_ref().map(|owner| &owner.session.id),
    })
}

/// A Markdown checklist.
pub fn as_markdown(who: &ActorNames<'_>, tasks: &Tasks) -> String {
    let item = |task: &Task| {
        let mark = if task.status == TaskStatus::Done {
            'x'
        } else {
            ' '
        };
        let paths = (!task.paths.is_empty()).then(|| {
            list(
                task.paths.iter().map(|area| format!("`{area}`")),
                usize::MAX,
            )
        });
        let more: String = task
            .details
            .lines()
            .chain(paths.as_deref())
            .map(|line| format!("  {}\n", one_line(line, 4_000)))
            .collect();
        format!(
            "- [{mark}] {}. {} ({})\n{more}",
            task.id,
            task.title,
            standing(who, tasks, task)
        )
    };
    format!(
        "# Tasks\n\n{}",
        tasks.in_order().into_iter().map(item).collect::<String>()
    )
}
