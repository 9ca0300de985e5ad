use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::acting::Acting;
use super::console;
use super::invocation::Invocation;
use crate::ledger::State;
use crate::ledger::schema::{Note, NoteKind};
use crate::notes::{self, NotePage, Recalled, StoredNote};
use crate::session::ActorNames;
use crate::util::table::{DIM, Table, paint};
use crate::util::text::{list, one_line};
use crate::util::time::Timestamp;

/// Keep decisions, lessons, fixes, preferences and patterns for later sessions
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add a note
    Add {
        text: String,
        #[arg(long, value_enum, default_value_t)]
        kind: NoteKind,
        /// Other words under which it should be found
        #[arg(
            long = "tag",
            alias = "tags",
            value_name = "TAG",
            value_delimiter = ','
        )]
        tags: Vec<String>,
        /// A file, directory or glob with which it comes back
        #[arg(long = "path", alias = "paths", value_name = "PATH")]
        paths: Vec<String>,
        /// Put it in every briefing
        #[arg(long)]
        important: bool,
        /// The note that this one supersedes
        #[arg(long, value_name = "ID")]
        replaces: Option<u32>,
    },
    /// List the notes, the newest first
    List {
        #[arg(long, value_enum)]
        kind: Option<NoteKind>,
        #[arg(long)]
        tag: Option<String>,
    },
    /// Search the notes and the repository's decision records
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        #[arg(short = 'n', long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// Remove a note
    Remove { id: u32 },
    /// Write decisions into the repository as numbered records (ADRs)
    Export {
        /// [default: the existing directory of records, or docs/adr]
        #[arg(long = "dir", value_name = "DIR")]
        target: Option<PathBuf>,
    },
}

fn as_json(who: &ActorNames<'_>, found: &Recalled) -> Value {
    match found {
        Recalled::Record(path, text) => {
            json!({"id": null, "kind": NoteKind::Decision, "text": text, "file": path})
        }
        Recalled::Note(StoredNote { note, author, at }) => {
            let mut value = json!(note);
            (value["author"], value["at"]) = (json!(who.name(author)), json!(at));
            value
        }
    }
}

fn print(invocation: &Invocation, state: &State, notes: Vec<Recalled>, none: &str) -> Result<()> {
    let who = ActorNames::new(state, Timestamp::now());
    if invocation.json {
        return console::json_lines(notes.iter().map(|found| as_json(&who, found)));
    }
    let mut table = Table::default();
    for found in &notes {
        table.row(match found {
            Recalled::Record(path, text) => [
                "-".into(),
                "record".into(),
                String::new(),
                format!("{} {}", one_line(text, 300), paint(DIM, path)),
            ],
            Recalled::Note(StoredNote { note, at, .. }) => {
                let marks = [
                    (note.important, "important"),
                    (note.model_written, "model-written"),
                ]
                .into_iter()
                .filter_map(|(is_set, mark)| is_set.then_some(mark.to_owned()));
                let labels = marks
                    .chain(note.tags.iter().map(|tag| format!("#{tag}")))
                    .chain(note.paths.iter().map(ToString::to_string));
                [
                    note.id.to_string(),
                    note.kind.to_string(),
                    paint(DIM, at.ago(who.now)),
                    format!(
                        "{} {}",
                        one_line(&note.text, 4_000),
                        paint(DIM, list(labels, 12))
                    ),
                ]
            }
        });
    }
    if notes.is_empty() {
        console::say(none)
    } else {
        console::print(table)
    }
}

impl Args {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        match self.action {
            Action::Add {
                text,
                kind,
                tags,
                paths,
                important,
                replaces,
            } => self.acting.run_operation(invocation, "note", |operation| {
                let paths = project.areas(&invocation.dir, &paths)?;
                let note = notes::add(
                    operation,
                    Note {
                        text,
                        kind,
                        tags,
                        paths,
                        important,
                        replaces,
                        ..Note::default()
                    },
                )?;
                Ok((format!("Saved as {} {}.", note.kind, note.id), json!(note)))
            }),
            Action::Remove { id } => self.acting.run_operation(invocation, "note", |operation| {
                notes::remove(operation, id)
                    .map(|()| (format!("Removed note {id}."), json!({"removed": id})))
            }),
            Action::List { kind, tag } => {
                let state = project.ledger.read()?;
                let is_wanted = |StoredNote { note, .. }: &StoredNote| {
                    kind.is_none_or(|kind| kind == note.kind)
                        && tag.as_ref().is_none_or(|tag| note.tags.contains(tag))
                };
                print(
                    invocation,
                    &state,
                    NotePage::all(&state)
                        .rev()
                        .filter(is_wanted)
                        .map(Recalled::Note)
                        .collect(),
                    "There are no such notes.",
                )
            }
            Action::Search { query, limit } => {
                let state = project.ledger.read()?;
                print(
                    invocation,
                    &state,
                    notes::search(&project, &state, &query.join(" "), limit),
                    "Nothing matches.",
                )
            }
            Action::Export { target } => {
                let dir = target
                    .map(|dir| project.typed_path(&invocation.dir, &dir))
                    .transpose()?;
                match notes::export(&project, &project.ledger.read()?, dir)? {
                    written if invocation.json => console::json(&json!({"written": written})),
                    written if written.is_empty() => console::say(
                        "Every decision already has its record. Model-written ones get none.",
                    ),
                    written => written
                        .iter()
                        .try_for_each(|path| console::say(format!("Wrote {path}"))),
                }
            }
        }
    }
}
