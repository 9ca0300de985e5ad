//! `hookledger note`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::acting::{Acting, Printout, act};
use super::console;
use super::invocation::Invocation;
use crate::cooperate::Caller;
use crate::ledger::State;
use crate::ledger::schema::{Note, NoteKind};
use crate::notes::{self, NotePage, Recalled, StoredNote};
use crate::session::ActorNames;
use crate::util::table::{DIM, Table, paint};
use crate::util::text::{list, one_line};
use crate::util::time::Timestamp;

const MCP_TOOL: &str = "note";
const SHOWN_NOTE_BYTES: usize = 4_000;
const SHOWN_RECORD_BYTES: usize = 300;
const SHOWN_LABELS: usize = 12;

/// Keep decisions, lessons, fixes, preferences and patterns for later sessions
#[derive(clap::Args)]
pub struct NoteArgs {
    #[command(subcommand)]
    command: NoteCommand,
    #[command(flatten)]
    acting: Acting,
}

#[derive(clap::Subcommand)]
enum NoteCommand {
    /// Add a note
    Add(NewNote),
    /// List the notes, the newest first
    List(NoteFilter),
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

#[derive(clap::Args)]
struct NewNote {
    text: String,
    #[arg(long, value_enum, default_value_t)]
    kind: NoteKind,
    /// Other words under which it should be found
    #[arg(long = "tag", alias = "tags", value_name = "TAG")]
    #[arg(value_delimiter = ',')]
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
}

#[derive(clap::Args)]
struct NoteFilter {
    #[arg(long, value_enum)]
    kind: Option<NoteKind>,
    #[arg(long)]
    tag: Option<String>,
}

impl NoteFilter {
    fn matches(&self, note: &Note) -> bool {
        let has_kind = self.kind.is_none_or(|kind| kind == note.kind);
        let has_tag = self.tag.as_ref().is_none_or(|tag| note.tags.contains(tag));
        has_kind && has_tag
    }
}

impl NoteArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let caller = self.acting.caller();
        match self.command {
            NoteCommand::Add(new) => add(invocation, caller, new),
            NoteCommand::List(filter) => list_notes(invocation, &filter),
            NoteCommand::Search { query, limit } => search(invocation, &query.join(" "), limit),
            NoteCommand::Remove { id } => remove(invocation, caller, id),
            NoteCommand::Export { target } => export(invocation, target.as_deref()),
        }
    }
}

fn add(invocation: &Invocation, caller: Caller, new: NewNote) -> Result<()> {
    act(invocation, caller, MCP_TOOL, |operation| {
        let draft = Note {
            text: new.text,
            kind: new.kind,
            tags: new.tags,
            paths: operation.project.areas(&invocation.dir, &new.paths)?,
            important: new.important,
            replaces: new.replaces,
            ..Note::default()
        };
        let note = notes::add(operation, draft)?;

        Ok(Printout {
            text: format!("Saved as {} {}.", note.kind, note.id),
            json: json!(note),
        })
    })
}

fn remove(invocation: &Invocation, caller: Caller, id: u32) -> Result<()> {
    act(invocation, caller, MCP_TOOL, |operation| {
        notes::remove(operation, id)?;

        Ok(Printout {
            text: format!("Removed note {id}."),
            json: json!({"removed": id}),
        })
    })
}

fn list_notes(invocation: &Invocation, filter: &NoteFilter) -> Result<()> {
    let state = invocation.project().ledger.read()?;
    let found: Vec<Recalled> = NotePage::all(&state)
        .rev()
        .filter(|stored| filter.matches(&stored.note))
        .map(Recalled::Note)
        .collect();

    print_notes(invocation, &state, &found, "There are no such notes.")
}

fn search(invocation: &Invocation, query: &str, limit: usize) -> Result<()> {
    let project = invocation.project();
    let state = project.ledger.read()?;
    let found = notes::search(&project, &state, query, limit);

    print_notes(invocation, &state, &found, "Nothing matches.")
}

fn export(invocation: &Invocation, target: Option<&Path>) -> Result<()> {
    let project = invocation.project();
    let dir = match target {
        Some(dir) => Some(project.typed_path(&invocation.dir, dir)?),
        None => None,
    };
    let written = notes::export(&project, &project.ledger.read()?, dir)?;

    if invocation.json {
        return console::json(&json!({"written": written}));
    }
    if written.is_empty() {
        return console::say("Every decision already has its record. Model-written ones get none.");
    }
    for path in written {
        console::say(format!("Wrote {path}"))?;
    }
    Ok(())
}

fn print_notes(
    invocation: &Invocation,
    state: &State,
    found: &[Recalled],
    text_if_none: &str,
) -> Result<()> {
    let names = ActorNames::new(state, Timestamp::now());
    if invocation.json {
        return console::json_lines(found.iter().map(|recalled| as_json(&names, recalled)));
    }
    if found.is_empty() {
        return console::say(text_if_none);
    }

    let mut table = Table::default();
    for recalled in found {
        table.row(row(recalled, names.now));
    }
    console::print(table)
}

fn as_json(names: &ActorNames<'_>, recalled: &Recalled) -> Value {
    match recalled {
        Recalled::Record(path, text) => {
            json!({"id": null, "kind": NoteKind::Decision, "text": text, "file": path})
        }
        Recalled::Note(StoredNote { note, author, at }) => {
            let mut value = json!(note);
            value["author"] = json!(names.name(author));
            value["at"] = json!(at);
            value
        }
    }
}

/// The id, the kind, the age and the text.
fn row(recalled: &Recalled, now: Timestamp) -> [String; 4] {
    match recalled {
        Recalled::Record(path, text) => {
            let text = one_line(text, SHOWN_RECORD_BYTES);
            [
                "-".into(),
                "record".into(),
                String::new(),
                format!("{text} {}", paint(DIM, path)),
            ]
        }
        Recalled::Note(StoredNote { note, at, .. }) => {
            let text = one_line(&note.text, SHOWN_NOTE_BYTES);
            [
                note.id.to_string(),
                note.kind.to_string(),
                paint(DIM, at.ago(now)),
                format!("{text} {}", paint(DIM, labels(note))),
            ]
        }
    }
}

fn labels(note: &Note) -> String {
    let mut labels = Vec::new();
    if note.important {
        labels.push("important".into());
    }
    if note.model_written {
        labels.push("model-written".into());
    }
    labels.extend(note.tags.iter().map(|tag| format!("#{tag}")));
    labels.extend(note.paths.iter().map(ToString::to_string));
    list(labels, SHOWN_LABELS)
}
