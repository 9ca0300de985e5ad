//! How tasks are shown: as a line, in full, as JSON and as Markdown.

use serde_json::{Value, json};

use super::change::{MAX_DETAILS_BYTES, MAX_TITLE_BYTES};
use crate::cooperate::{Operation, Tasks};
use crate::ledger::schema::{Priority, Task, TaskStatus};
use crate::session::ActorNames;
use crate::util::text::{list, one_line, quote};

pub const NONE_OPEN: &str = "No task is open.";

const SHOWN_DEPENDENCIES: usize = 5;
const SHOWN_PATHS: usize = 3;
/// Redaction and escaping can make the details longer than they were typed.
const MAX_QUOTED_DETAILS_BYTES: usize = 2 * MAX_DETAILS_BYTES;

/// "in progress by codex/amber-fox", "waits for 2", "open, high priority".
pub fn status_text(names: &ActorNames<'_>, tasks: &Tasks, task: &Task) -> String {
    let awaited = tasks.awaited_by(task);
    let status = match (task.status, &task.owner) {
        (TaskStatus::Active, Some(owner)) => format!("in progress by {}", names.name(owner)),
        (TaskStatus::Open, _) if !awaited.is_empty() => {
            format!("waits for {}", list(awaited, SHOWN_DEPENDENCIES))
        }
        (status, _) => status.to_string(),
    };

    if task.priority == Priority::Medium || task.status == TaskStatus::Done {
        status
    } else {
        format!("{status}, {} priority", task.priority)
    }
}

/// `task 3 "title" (open): src/auth/`.
pub fn line(names: &ActorNames<'_>, tasks: &Tasks, task: &Task, max_title_bytes: usize) -> String {
    let title = quote(&task.title, max_title_bytes);
    let status = status_text(names, tasks, task);

    let mut line = format!("task {} {title} ({status})", task.id);
    if !task.paths.is_empty() {
        line += &format!(": {}", list(&task.paths, SHOWN_PATHS));
    }
    line
}

/// The task's line, and its details below it.
pub fn describe(operation: &Operation<'_>, task: &Task) -> String {
    let tasks = Tasks::current(operation.state(), operation.now);

    let mut text = line(&operation.names(), &tasks, task, MAX_TITLE_BYTES);
    if !task.details.is_empty() {
        text += &format!("\n{}", quote(&task.details, MAX_QUOTED_DETAILS_BYTES));
    }
    text
}

pub fn as_json(names: &ActorNames<'_>, task: &Task) -> Value {
    json!({
        "id": task.id,
        "title": task.title,
        "details": task.details,
        "priority": task.priority,
        "status": task.status,
        "depends_on": task.depends_on,
        "paths": task.paths,
        "owner": task.owner.as_ref().map(|owner| names.name(owner)),
        "session": task.owner.as_ref().map(|owner| &owner.session.id),
    })
}

/// A Markdown checklist of all the tasks.
pub fn as_markdown(names: &ActorNames<'_>, tasks: &Tasks) -> String {
    let mut text = String::from("# Tasks\n\n");
    for task in tasks.in_order() {
        let is_done = task.status == TaskStatus::Done;
        let mark = if is_done { 'x' } else { ' ' };
        let status = status_text(names, tasks, task);
        text += &format!("- [{mark}] {}. {} ({status})\n", task.id, task.title);

        for line in task.details.lines() {
            text += &indented(line);
        }
        if !task.paths.is_empty() {
            let paths = task.paths.iter().map(|area| format!("`{area}`"));
            text += &indented(&list(paths, usize::MAX));
        }
    }
    text
}

fn indented(line: &str) -> String {
    format!("  {}\n", one_line(line, MAX_DETAILS_BYTES))
}
