//! `hookledger task`.

use anyhow::Result;

use super::acting::{Acting, Printout, act};
use super::console;
use super::invocation::Invocation;
use crate::cooperate::tasks::{self, TaskChanges};
use crate::cooperate::{Operation, Tasks};
use crate::ledger::schema::{Priority, Task, TaskStatus};
use crate::session::ActorNames;
use crate::util::table::{DIM, Table, paint};
use crate::util::text::{list, one_line};
use crate::util::time::Timestamp;

const SHOWN_TITLE_BYTES: usize = 100;
const SHOWN_PATHS: usize = 3;

/// Share a list of tasks between agents and people
#[derive(clap::Args)]
pub struct TaskArgs {
    #[command(subcommand)]
    command: TaskCommand,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Args)]
struct TaskFields {
    #[arg(long, value_enum)]
    priority: Option<Priority>,
    /// A longer description
    #[arg(long)]
    details: Option<String>,
    /// Tasks that must be done first
    #[arg(long, alias = "after", value_name = "ID")]
    #[arg(value_delimiter = ',', num_args = 0..=1)]
    depends_on: Option<Vec<u32>>,
    /// A file, directory or glob that starting it claims
    #[arg(long = "path", alias = "paths", value_name = "PATH", num_args = 0..=1)]
    paths: Option<Vec<String>>,
}

#[derive(clap::Subcommand)]
enum TaskCommand {
    /// Add a task
    Add {
        title: String,
        #[command(flatten)]
        fields: TaskFields,
    },
    /// List the unfinished tasks, in the order to take them
    List {
        /// Include those that are done
        #[arg(long)]
        all: bool,
    },
    /// Take a task and claim its paths
    Start {
        /// [default: the next that is ready]
        id: Option<u32>,
    },
    /// Finish a task and release its paths
    Done { id: u32 },
    /// Change a task
    Update {
        id: u32,
        #[arg(long)]
        title: Option<String>,
        #[arg(long, value_enum)]
        status: Option<TaskStatus>,
        #[command(flatten)]
        fields: TaskFields,
    },
    /// Remove a task
    Remove { id: u32 },
    /// Print all tasks as a Markdown checklist
    Export,
}

impl TaskFields {
    fn to_changes(&self, invocation: &Invocation) -> Result<TaskChanges> {
        let paths = match &self.paths {
            Some(paths) => Some(invocation.project().areas(&invocation.dir, paths)?),
            None => None,
        };
        Ok(TaskChanges {
            details: self.details.clone(),
            priority: self.priority,
            depends_on: self.depends_on.clone(),
            paths,
            ..TaskChanges::default()
        })
    }
}

impl TaskArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        match &self.command {
            TaskCommand::List { all } => print_list(invocation, *all),
            TaskCommand::Export if invocation.json => print_list(invocation, true),
            TaskCommand::Export => print_markdown(invocation),
            TaskCommand::Add { title, fields } => {
                let mut changes = fields.to_changes(invocation)?;
                changes.title = Some(title.clone());
                self.change(invocation, "Added", |operation| {
                    tasks::add(operation, changes)
                })
            }
            TaskCommand::Update {
                id,
                title,
                status,
                fields,
            } => {
                let mut changes = fields.to_changes(invocation)?;
                changes.title = title.clone();
                changes.status = *status;
                self.change(invocation, "Updated", |operation| {
                    tasks::update(operation, *id, changes)
                })
            }
            TaskCommand::Start { id } => self.change(invocation, "Started", |operation| {
                tasks::start(operation, *id)
            }),
            TaskCommand::Done { id } => self.change(invocation, "Finished", |operation| {
                tasks::finish(operation, *id)
            }),
            TaskCommand::Remove { id } => self.change(invocation, "Removed", |operation| {
                tasks::remove(operation, *id)
            }),
        }
    }

    /// Runs `work`, and prints the task that it returns after `verb`.
    fn change(
        &self,
        invocation: &Invocation,
        verb: &str,
        work: impl FnOnce(&mut Operation<'_>) -> Result<Task>,
    ) -> Result<()> {
        act(invocation, self.acting.caller(), "task", |operation| {
            let task = work(operation)?;

            Ok(Printout {
                text: format!("{verb} {}", tasks::describe(operation, &task)),
                json: tasks::as_json(&operation.names(), &task),
            })
        })
    }
}

fn print_list(invocation: &Invocation, with_done: bool) -> Result<()> {
    let state = invocation.project().ledger.read()?;
    let names = ActorNames::new(&state, Timestamp::now());
    let all = Tasks::current(&state, names.now);
    let shown = if with_done {
        all.in_order()
    } else {
        all.unfinished()
    };

    if invocation.json {
        return console::json_lines(shown.iter().map(|task| tasks::as_json(&names, task)));
    }
    if shown.is_empty() {
        return console::say(tasks::NONE_OPEN);
    }

    let mut table = Table::default();
    for task in shown {
        table.row([
            task.id.to_string(),
            one_line(&task.title, SHOWN_TITLE_BYTES),
            tasks::status_text(&names, &all, task),
            paint(DIM, list(&task.paths, SHOWN_PATHS)),
        ]);
    }
    console::print(table)
}

fn print_markdown(invocation: &Invocation) -> Result<()> {
    let state = invocation.project().ledger.read()?;
    let names = ActorNames::new(&state, Timestamp::now());
    let all = Tasks::current(&state, names.now);

    console::print(tasks::as_markdown(&names, &all))
}
