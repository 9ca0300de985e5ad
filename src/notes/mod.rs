//! Notes: memory without a model. They come back when a prompt or a file calls for them.

mod decisions;
mod rank;
mod recall;

use anyhow::{Context, Result, ensure};

pub use decisions::export;
pub use recall::{Recalled, for_briefing, for_prompt, search};

use crate::base::text::one_line;
use crate::cooperate::{Desk, stored_text};
use crate::ledger::Body;
use crate::ledger::shared::Note;
use crate::ledger::views::{NoteIndex, NotePage};

const MAX_NOTE_BYTES: usize = 4_000;
const MAX_TAGS: usize = 16;

/// Stores `draft` under a new id.
pub fn add(desk: &mut Desk<'_>, draft: Note) -> Result<Note> {
    ensure!(
        draft.tags.len() <= MAX_TAGS,
        "a note takes at most {MAX_TAGS} tags"
    );
    let retires = draft
        .replaces
        .map(|id| existing(desk, id))
        .transpose()?
        .map(|old| text_key(&old.text));
    let tags = draft
        .tags
        .iter()
        .map(|tag| Ok(one_line(&stored_text(tag, "tag", 60)?, 60)))
        .collect::<Result<_>>()?;
    let id = desk.state().view::<NoteIndex>(&()).last_id + 1;
    let note = Note {
        id,
        text: stored_text(&draft.text, "note", MAX_NOTE_BYTES)?,
        tags,
        retires,
        ..draft
    };
    desk.push(Body::Note { note: note.clone() });
    Ok(note)
}

pub fn remove(desk: &mut Desk<'_>, id: u32) -> Result<()> {
    existing(desk, id).map(|_| desk.push(Body::NoteRemoved { id }))
}

fn text_key(text: &str) -> u32 {
    crate::base::fingerprint(&one_line(text, 200)) as u32
}

fn existing(desk: &Desk<'_>, id: u32) -> Result<Note> {
    NotePage::note(desk.state(), id)
        .map(|stored| stored.note)
        .with_context(|| format!("there is no note {id}"))
}
