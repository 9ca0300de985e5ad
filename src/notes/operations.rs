//! Adding, replacing and removing notes.

use anyhow::{Context, Result, ensure};

use super::views::{NoteIndex, NotePage};
use crate::cooperate::{Operation, stored_text};
use crate::ledger::Body;
use crate::ledger::schema::Note;
use crate::util::fingerprint;
use crate::util::text::one_line;

const MAX_NOTE_BYTES: usize = 4_000;
const MAX_TAGS: usize = 16;
const MAX_TAG_BYTES: usize = 60;

/// Stores `draft` under a new id.
pub fn add(operation: &mut Operation<'_>, draft: Note) -> Result<Note> {
    ensure!(
        draft.tags.len() <= MAX_TAGS,
        "a note takes at most {MAX_TAGS} tags"
    );

    let retires = match draft.replaces {
        Some(id) => Some(text_key(&existing(operation, id)?.text)),
        None => None,
    };

    let mut tags = Vec::new();
    for tag in &draft.tags {
        let tag = stored_text(tag, "tag", MAX_TAG_BYTES)?;
        tags.push(one_line(&tag, MAX_TAG_BYTES));
    }

    let index: NoteIndex = operation.state().view(&());
    let note = Note {
        id: index.last_id + 1,
        text: stored_text(&draft.text, "note", MAX_NOTE_BYTES)?,
        tags,
        retires,
        ..draft
    };
    operation.push(Body::Note { note: note.clone() });
    Ok(note)
}

pub fn remove(operation: &mut Operation<'_>, id: u32) -> Result<()> {
    existing(operation, id)?;
    operation.push(Body::NoteRemoved { id });
    Ok(())
}

/// The key by which a replaced note also retires the decision record that was exported from it.
pub(super) fn text_key(text: &str) -> u32 {
    fingerprint(&one_line(text, 200)) as u32
}

fn existing(operation: &Operation<'_>, id: u32) -> Result<Note> {
    let stored = NotePage::note(operation.state(), id);
    let stored = stored.with_context(|| format!("there is no note {id}"))?;
    Ok(stored.note)
}
