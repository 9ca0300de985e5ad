//! The notes, in three views, so that a hook never loads the text of more than a few.
//!
//! These types are stored by the order of their fields.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::ledger::journal::{Line, Position};
use crate::ledger::schema::Note;
use crate::ledger::{Actor, Body, Record, State, View};
use crate::util::area::Area;
use crate::util::path::RepoPath;
use crate::util::push_bounded;
use crate::util::terms::{Term, as_tag, terms};
use crate::util::time::Timestamp;

const NOTES_PER_PAGE: u32 = 32;
const MAX_NOTES_PER_BASE: usize = 256;
/// A packed note begins with four bytes for its id, one for its rank and one for its term count.
const HEADER_BYTES: usize = 6;
const MAX_TERMS: usize = u8::MAX as usize;

fn is_about_notes(line: Line<'_>) -> bool {
    matches!(line.kind(), "note" | "note_removed")
}

/// The id of the note that a record removes or replaces.
fn removed_id(record: &Record) -> Option<u32> {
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

/// The whole notes of one range of ids, by id.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NotePage(BTreeMap<u32, StoredNote>);

impl NotePage {
    pub fn note(state: &State, id: u32) -> Option<StoredNote> {
        let mut page: Self = state.view(&(id / NOTES_PER_PAGE));
        page.0.remove(&id)
    }

    /// Every note, the oldest first.
    pub fn all(state: &State) -> impl DoubleEndedIterator<Item = StoredNote> {
        let last_page = state.view::<NoteIndex>(&()).last_id / NOTES_PER_PAGE;
        (0..=last_page).flat_map(|page| state.view::<Self>(&page).0.into_values())
    }
}

impl View for NotePage {
    const NAME: &'static str = "notes";
    type Key = u32;

    fn keys(record: &Record) -> Vec<u32> {
        let mut pages = Vec::new();
        if let Body::Note { note } = &record.body {
            pages.push(note.id / NOTES_PER_PAGE);
        }
        if let Some(id) = removed_id(record) {
            pages.push(id / NOTES_PER_PAGE);
        }
        pages.dedup();
        pages
    }

    fn may_concern(_: &u32, line: Line<'_>) -> bool {
        is_about_notes(line)
    }

    fn apply(&mut self, page: &u32, record: &Record) {
        if let Some(id) = removed_id(record) {
            self.0.remove(&id);
        }

        if let Body::Note { note } = &record.body
            && note.id / NOTES_PER_PAGE == *page
        {
            let stored = StoredNote {
                note: note.clone(),
                author: record.actor.clone(),
                at: record.at,
            };
            self.0.insert(note.id, stored);
        }
    }
}

/// The hashed terms of every note, packed so that loading is one copy.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NoteIndex {
    pub last_id: u32,
    /// See [`Note::retires`].
    pub retired: Vec<u32>,
    /// For each note, a header of [`HEADER_BYTES`] and then its terms.
    packed: BString,
}

pub struct IndexedNote<'a> {
    pub id: u32,
    /// The briefing takes the notes with the lowest ranks.
    pub rank: u8,
    pub terms: &'a [Term],
}

impl NoteIndex {
    const IMPORTANT: u8 = 0;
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
        let terms = terms_of(note);
        self.packed.extend(note.id.to_le_bytes());
        self.packed.push(Self::rank_of(note));
        self.packed.push(terms.len() as u8);
        self.packed.extend_from_slice(terms.as_flattened());

        self.last_id = self.last_id.max(note.id);
        if let Some(key) = note.retires {
            self.retired.push(key);
        }
    }

    fn rank_of(note: &Note) -> u8 {
        // A note about particular files comes back when they are touched.
        let is_about_files = !note.paths.is_empty();
        if note.important {
            Self::IMPORTANT
        } else if note.model_written || is_about_files {
            Self::NOT_FOR_BRIEFING
        } else {
            note.kind as u8 + 1
        }
    }

    fn remove(&mut self, id: u32) {
        if let Some(bytes) = self.bytes_of(id) {
            self.packed.drain(bytes);
        }
    }

    /// Where a note lies in `packed`.
    fn bytes_of(&self, id: u32) -> Option<Range<usize>> {
        let mut start = 0;
        for note in self.notes() {
            let end = start + HEADER_BYTES + size_of_val(note.terms);
            if note.id == id {
                return Some(start..end);
            }
            start = end;
        }
        None
    }
}

/// The terms by which a note is found: its tags as such, then all its words and its files' names.
fn terms_of(note: &Note) -> Vec<Term> {
    // A stop word between the tags keeps neighbours from being read as a pair of words.
    let tags = terms(&note.tags.join(" and "));

    let mut parts = vec![note.text.clone()];
    parts.extend_from_slice(&note.tags);
    parts.extend(note.paths.iter().map(|area| area.base().name().to_owned()));
    let words = terms(&parts.join(" "));

    let tags = tags.into_iter().map(|(term, _)| as_tag(term));
    let words = words.into_iter().map(|(term, _)| term);
    tags.chain(words).take(MAX_TERMS).collect()
}

impl View for NoteIndex {
    const NAME: &'static str = "note-index";
    type Key = ();

    /// Reads the fields in their order. `packed` is the last, so it takes over the buffer.
    fn decode(mut bytes: Vec<u8>) -> postcard::Result<(Position, Self)> {
        let (position, last_id, retired, packed): (_, _, _, &[u8]) = postcard::from_bytes(&bytes)?;
        bytes.drain(..bytes.len() - packed.len());

        let index = Self {
            last_id,
            retired,
            packed: bytes.into(),
        };
        Ok((position, index))
    }

    fn keys(record: &Record) -> Vec<()> {
        match record.body {
            Body::Note { .. } | Body::NoteRemoved { .. } => vec![()],
            _ => Vec::new(),
        }
    }

    fn may_concern((): &(), line: Line<'_>) -> bool {
        is_about_notes(line)
    }

    fn apply(&mut self, (): &(), record: &Record) {
        if let Some(id) = removed_id(record) {
            self.remove(id);
        }

        match &record.body {
            Body::Note { note } => self.add(note),
            // An id is never given out twice, even after `forget` has taken its note.
            Body::NoteRemoved { id } => self.last_id = self.last_id.max(*id),
            _ => {}
        }
    }
}

/// The area and id of the latest notes whose area has a given base. Some may since be removed.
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
        let bases: BTreeSet<RepoPath> = note.paths.iter().map(Area::base).collect();
        bases.into_iter().collect()
    }

    fn may_concern(_: &RepoPath, line: Line<'_>) -> bool {
        line.kind() == "note"
    }

    fn apply(&mut self, base: &RepoPath, record: &Record) {
        let Body::Note { note } = &record.body else {
            return;
        };
        for area in note.paths.iter().filter(|area| area.base() == *base) {
            push_bounded(&mut self.0, (area.clone(), note.id), MAX_NOTES_PER_BASE);
        }
    }
}
