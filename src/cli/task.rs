use anyhow::Result;

use super::acting::Acting;
use super::console;
use super::invocation::Invocation;
use crate::cooperate::tasks::{self, Changes};
use crate::cooperate::{Operation, Tasks};
use crate::ledger::schema::{Priority, Task, TaskStatus};
use crate::session::ActorNames;
use crate::util::table::{DIM, Table, paint};
use crate::util::text::{list, one_line};
use crate::util::time::Timestamp;

/// Share a list of tasks between agents and people
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Args)]
struct Fields {
    #[arg(long, value_enum)]
    priority: Option<Priority>,
    /// A longer description
    #[arg(long)]
    details: Option<String>,
    /// Tasks that must be done first
    #[arg(long, alias = "after", value_name = "ID", value_delimiter = ',', num_args = 0..=1)]
    depends_on: Option<Vec<u32>>,
    /// A file, directory or glob that starting it claims
    #[arg(long = "path", alias = "paths", value_name = "PATH", num_args = 0..=1)]
    paths: Option<Vec<String>>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a task
    Add {
        title: String,
        #[command(flatten)]
        fields: Fields,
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
        fields: Fields,
    },
    /// Remove a task
    Remove { id: u32 },
    /// Print all tasks as a Markdown checklist
    Export,
}

impl Fields {
    fn changes(
        self,
        invocation: &Invocation,
        title: Option<String>,
        status: Option<TaskStatus>,
    ) -> Result<Changes> {
        let paths = self
            .paths
            .map(|paths| invocation.project().areas(&invocation.dir, &paths))
            .transpose()?;
        Ok(Changes {
            title,
            status,
            paths,
            details: self.details,
            priority: self.priority,
            depends_on: self.depends_on,
        })
    }
}

fn print(invocation: &Invocation, with_done: bool, as_markdown: bool) -> Result<()> {
    let (state, now) = (invocation.project().ledger.read()?, Timestamp::now());
    let (all, who) = (Tasks::current(&state, now), ActorNames::new(&state, now));
    let shown = all
        .in_order()
        .into_iter()
        .filter(|task| with_done || task.status != TaskStatus::Done);
    if invocation.json {
        return console::json_lines(shown.map(|task| tasks::as_json(&who, task)));
    } else if as_markdown {
        return console::print(tasks::as_markdown(&who, &all));
    }
    let mut table = Table::default();
    shown.for_each(|task| {
        table.row([
            task.id.to_string(),
            one_line(&task.title, 100),
            tasks::standing(&who, &all, task),
            paint(DIM, list(&task.paths, 3)),
        ])
    });
    if table.is_empty() {
        console::say("No task is open.")
    } else {
        console::print(table)
    }
}

type Work<'a> = Box<dyn FnOnce(&mut Operation<'_>) -> Result<Task> + 'a>;

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let change = |verb: &str, work: Work<'_>| {
            self.acting.run_operation(invocation, "task", |operation| {
                let task = work(operation)?;
                Ok((
                    format!("{verb} {}", tasks::describe(operation, &task)),
                    tasks::as_json(&operation.who(), &task),
                ))
            })
        };
        match self.action {
            Action::List { all } => print(invocation, all, false),
            Action::Export => print(invocation, true, true),
            Action::Add { title, fields } => {
                let changes = fields.changes(invocation, Some(title), None)?;
                change(
                    "Added",
                    Box::new(|operation| tasks::add(operation, changes)),
                )
            }
            Action::Update {
                id,
                title,
                status,
                fields,
            } => {
                let changes = fields.changes(invocation, title, status)?;
                change(
                    "Updated",
                    Box::new(move |operation| tasks::update(operation, id, changes)),
                )
            }
            Action::Start { id } => change(
                "Started",
                Box::new(move |operation| tasks::start(operation, id)),
            ),
            Action::Done { id } => change(
                "Finished",
                Box::new(move |operation| tasks::finish(operation, id)),
            ),
            Action::Remove { id } => change(
                "Removed",
                Box::new(move |operation| tasks::remove(operation, id)),
            ),
        }
    }
}
