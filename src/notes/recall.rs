//! Finds the notes and decision records that bear on a prompt, a query or a new session.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::decision_files;
use super::operations::text_key;
use super::rank::Ranking;
use super::views::{IndexedNote, NoteIndex, NotePage, StoredNote};
use crate::ledger::State;
use crate::ledger::schema::Note;
use crate::project::Project;
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::terms::Term;
use crate::util::text::{list, quote};

const PER_PROMPT: usize = 3;
const PER_BRIEFING: usize = 5;
/// Two texts that begin with this many of the same words are told as one.
const KEY_WORDS: usize = 24;

pub enum Recalled {
    Note(StoredNote),
    /// A decision record in the repository: its path, and what it decides.
    Record(RepoPath, String),
}

impl Recalled {
    fn text(&self) -> &str {
        match self {
            Self::Note(stored) => &stored.note.text,
            Self::Record(_, text) => text,
        }
    }

    pub fn is_important(&self) -> bool {
        matches!(self, Self::Note(stored) if stored.note.important)
    }

    /// The key by which it is told only once. A note and the record exported from it share one.
    pub fn key(&self) -> u64 {
        let words: Vec<&str> = self.text().split_whitespace().take(KEY_WORDS).collect();
        fingerprint(&("note", words))
    }

    /// `decision 12: "…"`.
    pub fn line(&self, max_bytes: usize) -> String {
        let label = match self {
            Self::Note(stored) => label_of(&stored.note),
            Self::Record(path, _) => path.to_string(),
        };
        format!("{label}: {}", quote(self.text(), max_bytes))
    }
}

fn label_of(note: &Note) -> String {
    let mut label = format!("{} {}", note.kind, note.id);
    if !note.paths.is_empty() {
        label += &format!(" on {}", list(&note.paths, 2));
    }
    if note.model_written {
        label += " (model-written)";
    }
    label
}

/// The notes that are clearly about `prompt`. For most prompts there are none.
pub fn for_prompt(project: &Project, state: &State, prompt: &str) -> Vec<Recalled> {
    find(project, state, prompt, PER_PROMPT, Ranking::convincing)
}

/// The notes that share any word with `query`, the best first.
pub fn search(project: &Project, state: &State, query: &str, limit: usize) -> Vec<Recalled> {
    find(project, state, query, limit, Ranking::all)
}

fn find(
    project: &Project,
    state: &State,
    query: &str,
    limit: usize,
    choose: fn(&Ranking) -> Vec<usize>,
) -> Vec<Recalled> {
    let index: NoteIndex = state.view(&());
    let mut records = decision_files::in_force(project);
    if !index.retired.is_empty() {
        records.retain(|record| !index.retired.contains(&text_key(&record.summary)));
    }

    // Among equal scores the later document wins. Notes go last, since they say more.
    let mut documents: Vec<&[Term]> = records.iter().map(|record| &record.terms[..]).collect();
    let mut note_ids = Vec::new();
    for note in index.notes() {
        documents.push(note.terms);
        note_ids.push(note.id);
    }
    if documents.is_empty() {
        return Vec::new();
    }

    let load = |document: usize| match records.get(document) {
        Some(record) => Some(Recalled::Record(
            record.path.clone(),
            record.summary.clone(),
        )),
        None => NotePage::note(state, note_ids[document - records.len()]).map(Recalled::Note),
    };

    // A note and the record exported from it have the same text.
    let mut texts_seen = HashSet::new();
    choose(&Ranking::new(query, &documents))
        .into_iter()
        .filter_map(load)
        .filter(|found| texts_seen.insert(fingerprint(found.text())))
        .take(limit)
        .collect()
}

/// The notes that matter in any session: the best rank first, and among equals the newest.
pub fn for_briefing(state: &State) -> Vec<Recalled> {
    let index: NoteIndex = state.view(&());
    let mut best: Vec<IndexedNote<'_>> = index
        .notes()
        .filter(|note| note.rank != NoteIndex::NOT_FOR_BRIEFING)
        .collect();

    let order = |note: &IndexedNote<'_>| (note.rank, Reverse(note.id));
    if best.len() > PER_BRIEFING {
        best.select_nth_unstable_by_key(PER_BRIEFING, order);
        best.truncate(PER_BRIEFING);
    }
    best.sort_unstable_by_key(order);

    best.iter()
        .filter_map(|note| NotePage::note(state, note.id))
        .map(Recalled::Note)
        .collect()
}
