//! Writes the notes that are decisions as decision records in the repository.

use anyhow::Result;

use super::decision::DecisionRecord;
use super::decision_files::{self, USUAL_DIRS};
use super::views::{NotePage, StoredNote};
use crate::ledger::schema::{Note, NoteKind};
use crate::ledger::{Body, State};
use crate::project::Project;
use crate::util::markdown;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::text::{escape_controls, one_line, slug};

const MAX_TITLE_BYTES: usize = 70;
const MAX_SLUG_BYTES: usize = 60;
/// How much of a note is looked for in a record's summary, which also holds a title.
const MAX_COMPARED_BYTES: usize = 2_000;

/// Writes each decision that has no record yet, and returns the new files. It changes no file.
pub fn export(project: &Project, state: &State, dir: Option<RepoPath>) -> Result<Vec<RepoPath>> {
    let dir = dir.unwrap_or_else(|| default_dir(project));
    let mut records = decision_files::read(project, std::slice::from_ref(&dir));
    let existing = records.len();
    let numbers = records.iter().filter_map(DecisionRecord::number);
    let mut number = numbers.max().unwrap_or(0);

    let decisions: Vec<StoredNote> = NotePage::all(state)
        .filter(|stored| stored.note.kind == NoteKind::Decision && !stored.note.model_written)
        .collect();
    let unedited: Vec<RepoPath> = decisions
        .iter()
        .filter_map(|stored| find_by_text(&records, &stored.note))
        .collect();

    let mut written = Vec::new();
    for stored in &decisions {
        let note = &stored.note;
        if find_by_text(&records, note).is_some() {
            continue;
        }

        let superseded = predecessors(state, note)?
            .iter()
            .find_map(|earlier| find_by_text_or_title(&records, earlier));

        // A record with this title is the note's own, edited since, unless it is another note's.
        if let Some(path) = find_by_text_or_title(&records[..existing], note) {
            let is_another_notes = superseded.as_ref() == Some(&path) || unedited.contains(&path);
            if !is_another_notes && path.name().is_ascii() && title_of(note).is_ascii() {
                continue;
            }
        }

        number += 1;
        let name = format!("{number:04}{}", name_ending(note));
        let path = dir.join(&name.as_str().into());
        let text = render(number, stored, superseded.as_ref());
        project.create_file(&path, &text)?;

        records.push(DecisionRecord::parse(path.clone(), 0, &text));
        written.push(path);
    }
    Ok(written)
}

fn default_dir(project: &Project) -> RepoPath {
    let mut existing = decision_files::existing_dirs(&project.worktree).into_iter();
    existing.next().unwrap_or_else(|| USUAL_DIRS[0].into())
}

fn find_by_text(records: &[DecisionRecord], note: &Note) -> Option<RepoPath> {
    let record = records.iter().find(|record| has_text_of(record, note))?;
    Some(record.path.clone())
}

/// This also finds a record whose text the team has edited.
fn find_by_text_or_title(records: &[DecisionRecord], note: &Note) -> Option<RepoPath> {
    let ending = name_ending(note);
    let record = records
        .iter()
        .find(|record| has_text_of(record, note) || record.path.name().ends_with(&ending))?;
    Some(record.path.clone())
}

fn has_text_of(record: &DecisionRecord, note: &Note) -> bool {
    let text = comparable(&redact(&note.text));
    let start = &text[..text.floor_char_boundary(MAX_COMPARED_BYTES)];
    comparable(&record.summary).contains(start)
}

/// `text` without what an export may add or change: escapes, white space and control characters.
fn comparable(text: &str) -> String {
    let text = markdown::unescape(&escape_controls(&text.replace("\r\n", "\n"), "\n\t"));
    text.replace(|c: char| c == '\\' || c.is_whitespace(), "")
}

/// The name of a note's record, after its number.
fn name_ending(note: &Note) -> String {
    format!("-{}.md", slug(&title_of(note), MAX_SLUG_BYTES))
}

fn title_of(note: &Note) -> String {
    let first_line = note.text.lines().next().unwrap_or_default();
    let first_sentence = first_line.split(". ").next().unwrap_or_default();
    one_line(first_sentence.trim_end_matches('.'), MAX_TITLE_BYTES)
}

/// The notes that `note` replaced, directly or through others, the latest first.
fn predecessors(state: &State, note: &Note) -> Result<Vec<Note>> {
    let mut found = Vec::new();
    let mut wanted = note.replaces;
    if wanted.is_none() {
        return Ok(found);
    }

    state.search_backwards(
        |line| line.kind() == "note",
        |record| {
            if let Body::Note { note } = &record.body
                && Some(note.id) == wanted
            {
                wanted = note.replaces;
                found.push(note.clone());
            }
            wanted.is_some()
        },
    )?;
    Ok(found)
}

fn render(number: u32, stored: &StoredNote, superseded: Option<&RepoPath>) -> String {
    let note = &stored.note;
    let mut paragraphs = vec![
        format!("# {number}. {}", markdown::line(&title_of(note))),
        format!("Date: {}", stored.at.local("%Y-%m-%d")),
        "## Status".to_owned(),
        "Accepted".to_owned(),
    ];
    if let Some(path) = superseded {
        paragraphs.push(markdown::line(&format!(
            "Supersedes [{0}]({0})",
            path.name()
        )));
    }

    paragraphs.push("## Decision".to_owned());
    paragraphs.push(markdown::block(&note.text.replace("\r\n", "\n")));

    let mut scope: Vec<String> = note
        .paths
        .iter()
        .map(|area| markdown::code(&area.to_string()))
        .collect();
    scope.extend_from_slice(&note.tags);
    if !scope.is_empty() {
        paragraphs.push("## Applies to".to_owned());
        paragraphs.push(markdown::block(&scope.join(", ")));
    }

    paragraphs.join("\n\n") + "\n"
}
