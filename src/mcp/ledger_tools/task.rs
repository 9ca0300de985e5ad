//! The tool `task`.

use anyhow::{Context, Result};
use clap::ValueEnum;
use rmcp::schemars::{self, JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::connection::Connection;
use crate::cooperate::tasks::{self, TaskChanges};
use crate::cooperate::{Operation, Tasks};
use crate::ledger::schema::{Priority, TaskStatus};
use crate::mcp::schema::{any_variant, one_of};
use crate::mcp::tool::{McpTool, ToolEffect, ToolRequest};

const MAX_LISTED_TASKS: usize = 100;
const LISTED_TITLE_BYTES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct TaskTool {
    #[schemars(schema_with = "any_variant::<TaskAction>")]
    action: TaskAction,
    id: Option<u32>,
    title: Option<String>,
    details: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "any_variant::<Priority>")]
    priority: Option<Priority>,
    #[serde(default)]
    #[schemars(schema_with = "offered_statuses")]
    status: Option<TaskStatus>,
    depends_on: Option<Vec<u32>>,
    paths: Option<Vec<String>>,
}

#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
enum TaskAction {
    List,
    Add,
    Start,
    Done,
    Update,
    Remove,
}

/// Serde's own error would not say which argument is wrong.
impl TryFrom<String> for TaskAction {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let ignore_case = false;
        Self::from_str(&name, ignore_case).map_err(|_| {
            format!("`action` is list, add, start, done, update or remove, not {name}")
        })
    }
}

/// `active` is not offered, because `start` is the way to it.
fn offered_statuses(_: &mut SchemaGenerator) -> Schema {
    one_of(&[TaskStatus::Open, TaskStatus::Blocked, TaskStatus::Done])
}

impl McpTool for TaskTool {
    type Shared = Connection;

    const NAME: &str = "task";
    const DESCRIPTION: &str = "The project's shared task list. start takes a task for you alone \
        and claims its paths; without an id it takes the next one that is ready. \
        If your session ends first, the task returns to the pool.";
    const EFFECT: ToolEffect = ToolEffect::Writes;

    fn run(self, connection: &Connection, request: &ToolRequest) -> Result<String> {
        let call = connection.begin_call(request)?;
        let paths = match &self.paths {
            Some(paths) => Some(call.areas(paths)?),
            None => None,
        };
        let changes = TaskChanges {
            title: self.title,
            details: self.details,
            priority: self.priority,
            status: self.status,
            depends_on: self.depends_on,
            paths,
        };

        call.act(|operation| perform(operation, self.action, self.id, changes))
    }
}

fn perform(
    operation: &mut Operation<'_>,
    action: TaskAction,
    id: Option<u32>,
    changes: TaskChanges,
) -> Result<String> {
    let required_id = || id.context("`id` is required");

    let task = match action {
        TaskAction::List => return Ok(list_unfinished(operation)),
        TaskAction::Add => tasks::add(operation, changes)?,
        TaskAction::Start => tasks::start(operation, id)?,
        TaskAction::Done => tasks::finish(operation, required_id()?)?,
        TaskAction::Update => tasks::update(operation, required_id()?, changes)?,
        TaskAction::Remove => {
            let removed = tasks::remove(operation, required_id()?)?;
            return Ok(format!("Removed task {}.", removed.id));
        }
    };
    Ok(tasks::describe(operation, &task))
}

fn list_unfinished(operation: &Operation<'_>) -> String {
    let all = Tasks::current(operation.state(), operation.now);
    let unfinished = all.unfinished();
    if unfinished.is_empty() {
        return tasks::NONE_OPEN.into();
    }

    let names = operation.names();
    let lines: Vec<String> = unfinished
        .into_iter()
        .take(MAX_LISTED_TASKS)
        .map(|task| tasks::line(&names, &all, task, LISTED_TITLE_BYTES))
        .collect();
    lines.join("\n")
}
