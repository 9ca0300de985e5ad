//! Notes: memory without a model. They come back when a prompt or a file calls for them.

mod decisions;
mod rank;
mod recall;
mod reminder;
mod views;

use anyhow::{Context, Result, ensure};
pub use decisions::export;
pub use recall::{Recalled, for_briefing, for_prompt, search};
pub use reminder::Reminder;
pub use views::{NoteIndex, NotePage, NotesAt, StoredNote};

use crate::cooperate::{Operation, stored_text};
use crate::ledger::Body;
use crate::ledger::schema::Note;
use crate::util::text::one_line;

const MAX_NOTE_BYTES: usize = 4_000;
const MAX_TAGS: usize = 16;

/// Stores `draft` under a new id.
pub fn add(operation: &mut Operation<'_>, draft: Note) -> Result<Note> {
    ensure!(
        draft.tags.len() <= MAX_TAGS,
        "a note takes at most {MAX_TAGS} tags"
    );
    let retires = draft
        .replaces
        .map(|id| existing(operation, id))
        .transpose()?
        .map(|old| text_key(&old.text));
    let tags = draft
        .tags
        .iter()
        .map(|tag| Ok(one_line(&stored_text(tag, "tag", 60)?, 60)))
        .collect::<Result<_>>()?;
    let id = operation.state().view::<NoteIndex>(&()).last_id + 1;
    let note = Note {
        id,
        text: stored_text(&draft.text, "note", MAX_NOTE_BYTES)?,
        tags,
        retires,
        ..draft
    };
    operation.push(Body::Note { note: note.clone() });
    Ok(note)
}

pub fn remove(operation: &mut Operation<'_>, id: u32) -> Result<()> {
    existing(operation, id).map(|_| operation.push(Body::NoteRemoved { id }))
}

fn text_key(text: &str) -> u32 {
    crate::util::fingerprint(&one_line(text, 200)) as u32
}

fn existing(operation: &Operation<'_>, id: u32) -> Result<Note> {
    NotePage::note(operation.state(), id)
        .map(|stored| stored.note)
        .with_context(|| format!("there is no note {id}"))
}
