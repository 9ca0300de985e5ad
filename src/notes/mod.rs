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
    ensure!(draft.tags.len() <= MAX_TAGS, "a note takes at most {MAX_TAGS} tags");
    draft.replaces.map_or(Ok(()), |id| ensure_exists(desk, id))?;
    let tags = draft
        .tags
        .iter()
        .map(|tag| Ok(one_line(&stored_text(tag, "tag", 60)?, 60)))
        .collect::<Result<_>>()?;
    let id = desk.state().view::<NoteIndex>(&()).last_id + 1;
    let note = Note { id, text: stored_text(&draft.text, "note", MAX_NOTE_BYTES)?, tags, ..draft };
    desk.push(Body::Note { note: note.clone() });
    Ok(note)
}

pub fn remove(desk: &mut Desk<'_>, id: u32) -> Result<()> {
    ensure_exists(desk, id).map(|()| desk.push(Body::NoteRemoved { id }))
}

fn ensure_exists(desk: &Desk<'_>, id: u32) -> Result<()> {
    NotePage::note(desk.state(), id).map(drop).with_context(|| format!("there is no note {id}"))
}
