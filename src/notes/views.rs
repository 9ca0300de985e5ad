//! The notes, in three views, so that a hook never loads the text of more than a few.

use std::collections::BTreeMap;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::ledger::journal::{Line, Position};
use crate::ledger::schema::Note;
use crate::ledger::{Actor, Body, Record, State, View};
use crate::util::area::Area;
use crate::util::path::RepoPath;
use crate::util::terms::{Term, as_tag, terms};
use crate::util::time::Timestamp;

const NOTES_PER_PAGE: u32 = 32;
const HEADER_BYTES: usize = 6;

fn is_about_notes(line: Line<'_>) -> bool {
    matches!(line.kind(), "note" | "note_removed")
}

/// The id of the note that a record takes away.
fn removed(record: &Record) -> Option<u32> {
    match &record.body {
        Body::Note { note } => note.replaces,
        Body::NoteRemoved { id } => Some(*id),
        _ => None,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredNote {
    pub note: Note,
    pub author: Actor,
    pub at: Timestamp,
}

/// The notes with consecutive ids, whole.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NotePage(BTreeMap<u32, StoredNote>);

impl NotePage {
    pub fn note(state: &State, id: u32) -> Option<StoredNote> {
        state.view::<Self>(&(id / NOTES_PER_PAGE)).0.remove(&id)
    }

    /// Every note, the oldest first.
    pub fn all(state: &State) -> impl DoubleEndedIterator<Item = StoredNote> {
        (0..=state.view::<NoteIndex>(&()).last_id / NOTES_PER_PAGE)
            .flat_map(|page| state.view::<Self>(&page).0.into_values())
    }
}

impl View for NotePage {
    const NAME: &'static str = "notes";
    type Key = u32;

    fn keys(record: &Record) -> Vec<u32> {
        let added = if let Body::Note { note } = &record.body {
            Some(note.id)
        } else {
            None
        };
        let mut pages: Vec<u32> = added
            .into_iter()
            .chain(removed(record))
            .map(|id| id / NOTES_PER_PAGE)
            .collect();
        pages.dedup();
        pages
    }

    fn may_concern(_: &u32, line: Line<'_>) -> bool {
        is_about_notes(line)
    }

    fn apply(&mut self, page: &u32, record: &Record) {
        removed(record).and_then(|id| self.0.remove(&id));
        if let Body::Note { note } = &record.body
            && note.id / NOTES_PER_PAGE == *page
        {
            self.0.insert(
                note.id,
                StoredNote {
                    note: note.clone(),
                    author: record.actor.clone(),
                    at: record.at,
                },
            );
        }
    }
}

/// The hashed terms of every note, packed so that loading is one copy.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NoteIndex {
    pub last_id: u32,
    /// See [`Note::retires`].
    pub retired: Vec<u32>,
    packed: BString,
}

pub struct IndexedNote<'a> {
    pub id: u32,
    /// Its claim to a place in the briefing; lower is stronger.
    pub rank: u8,
    pub terms: &'a [Term],
}

impl NoteIndex {
    pub const IMPORTANT: u8 = 0;
    pub const NOT_FOR_BRIEFING: u8 = u8::MAX;

    /// The oldest first.
    pub fn notes(&self) -> impl Iterator<Item = IndexedNote<'_>> {
        let mut rest = &self.packed[..];
        std::iter::from_fn(move || {
            let ([id @ .., rank, count], after) = rest.split_first_chunk::<HEADER_BYTES>()?;
            let (terms, after) = after.split_at_checked(usize::from(*count) * size_of::<Term>())?;
            rest = after;
            Some(IndexedNote {
                id: u32::from_le_bytes(*id),
                rank: *rank,
                terms: terms.as_chunks().0,
            })
        })
    }

    fn add(&mut self, note: &Note) {
        let paths = note.paths.iter().map(|area| area.base().name().to_owned());
        let text = [note.text.clone()]
            .into_iter()
            .chain(note.tags.iter().cloned())
            .chain(paths)
            .collect::<Vec<_>>()
            .join(" ");
        let tags = terms(&note.tags.join(" and "))
            .into_iter()
            .map(|(term, _)| as_tag(term));
        let terms: Vec<Term> = tags
            .chain(terms(&text).into_iter().map(|(term, _)| term))
            .take(u8::MAX.into())
            .collect();
        // A note about particular files comes back with them.
        let rank = match note.important {
            true => Self::IMPORTANT,
            false if note.model_written || !note.paths.is_empty() => Self::NOT_FOR_BRIEFING,
            false => note.kind as u8 + 1,
        };
        self.last_id = self.last_id.max(note.id);
        self.packed.extend(
            note.id
                .to_le_bytes()
                .into_iter()
                .chain([rank, terms.len() as u8])
                .chain(terms.into_iter().flatten()),
        );
    }

    fn remove(&mut self, id: u32) {
        let mut start = 0;
        let found = self.notes().find_map(|note| {
            let range = start..start + HEADER_BYTES + size_of_val(note.terms);
            start = range.end;
            (note.id == id).then_some(range)
        });
        self.packed.drain(found.unwrap_or_default());
    }
}

impl View for NoteIndex {
    const NAME: &'static str = "note-index";
    type Key = ();

    /// The fields in their order. `packed` is the last, so it is the end of `bytes`.
    fn decode(mut bytes: Vec<u8>) -> postcard::Result<(Position, Self)> {
        let (position, last_id, retired, packed): (_, _, _, &[u8]) = postcard::from_bytes(&bytes)?;
        bytes.drain(..bytes.len() - packed.len());
        Ok((
            position,
            Self {
                last_id,
                retired,
                packed: bytes.into(),
            },
        ))
    }

    fn keys(record: &Record) -> Vec<()> {
        Vec::from_iter(
            matches!(record.body, Body::Note { .. } | Body::NoteRemoved { .. }).then_some(()),
        )
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        is_about_notes(line)
    }

    fn apply(&mut self, (): &(), record: &Record) {
        removed(record).into_iter().for_each(|id| self.remove(id));
        match &record.body {
            Body::Note { note } => {
                self.retired.extend(note.retires);
                self.add(note);
            }
            // An id is never given out twice, even after `forget` has taken its note.
            _ => self.last_id = self.last_id.max(removed(record).unwrap_or(0)),
        }
    }
}

/// The latest notes whose area has a given base. Some may have been removed since.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NotesAt(Vec<(Area, u32)>);

impl NotesAt {
    /// The notes about `path`: the most particular first, and among equals the newest.
    pub fn about<'a>(state: &'a State, path: &'a RepoPath) -> impl Iterator<Item = StoredNote> {
        let bases: Vec<RepoPath> = path.lineage().collect();
        let listed = bases
            .into_iter()
            .rev()
            .flat_map(|base| state.view::<Self>(&base).0.into_iter().rev());
        listed
            .filter(|(area, _)| area.contains(path))
            .filter_map(|(_, id)| NotePage::note(state, id))
    }
}

impl View for NotesAt {
    const NAME: &'static str = "notes-at";
    type Key = RepoPath;

    fn keys(record: &Record) -> Vec<RepoPath> {
        let Body::Note { note } = &record.body else {
            return Vec::new();
        };
        note.paths
            .iter()
            .map(Area::base)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn may_concern(_: &RepoPath, line: Line<'_>) -> bool {
        line.kind() == "note"
    }

    fn apply(&mut self, base: &RepoPath, record: &Record) {
        let Body::Note { note } = &record.body else {
            return;
        };
        for area in note.paths.iter().filter(|area| area.base() == *base) {
            crate::util::push_bounded(&mut self.0, (area.clone(), note.id), 256);
        }
    }
}
