//! Finding the notes and decision records that bear on a prompt, a query or a new session.

use super::decisions::{self, Decision};
use super::rank::Ranking;
use crate::ledger::State;
use crate::notes::{NoteIndex, NotePage, StoredNote};
use crate::project::Project;
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::terms::Term;
use crate::util::text::{list, quote};

const PER_PROMPT: usize = 3;
const PER_BRIEFING: usize = 5;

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

    /// By its words, so that a note and the record exported from it are one thing.
    pub fn key(&self) -> u64 {
        fingerprint(&(
            "note",
            self.text().split_whitespace().take(24).collect::<Vec<_>>(),
        ))
    }

    /// `decision 12: "…"`.
    pub fn line(&self, max_bytes: usize) -> String {
        let label = match self {
            Self::Record(path, _) => path.to_string(),
            Self::Note(StoredNote { note, .. }) => {
                let about = if note.paths.is_empty() {
                    String::new()
                } else {
                    format!(" on {}", list(&note.paths, 2))
                };
                format!(
                    "{} {}{about}{}",
                    note.kind,
                    note.id,
                    if note.model_written {
                        " (model-written)"
                    } else {
                        ""
                    }
                )
            }
        };
        format!("{label}: {}", quote(self.text(), max_bytes))
    }
}

fn find(
    project: &Project,
    state: &State,
    query: &str,
    limit: usize,
    pick: impl FnOnce(&Ranking) -> Vec<usize>,
) -> Vec<Recalled> {
    let (index, mut records): (NoteIndex, Vec<Decision>) =
        (state.view(&()), decisions::in_force(project));
    records.retain(|record| {
        index.retired.is_empty() || !index.retired.contains(&super::text_key(&record.summary))
    });
    let (ids, notes): (Vec<u32>, Vec<&[Term]>) =
        index.notes().map(|note| (note.id, note.terms)).unzip();
    // Records first: among equal scores the later document wins, and a note says more.
    let documents: Vec<&[Term]> = records
        .iter()
        .map(|record| &record.terms[..])
        .chain(notes)
        .collect();
    if documents.is_empty() {
        return Vec::new();
    }
    let recalled = pick(&Ranking::new(query, &documents))
        .into_iter()
        .filter_map(|document| match records.get(document) {
            Some(record) => Some(Recalled::Record(
                record.path.clone(),
                record.summary.clone(),
            )),
            None => NotePage::note(state, ids[document - records.len()]).map(Recalled::Note),
        });
    let mut keys = std::collections::HashSet::new();
    recalled
        .filter(|found| keys.insert(fingerprint(found.text())))
        .take(limit)
        .collect()
}

/// Nothing for a prompt that no note is clearly about.
pub fn for_prompt(project: &Project, state: &State, prompt: &str) -> Vec<Recalled> {
    find(project, state, prompt, PER_PROMPT, |ranking| {
        ranking.convincing().collect()
    })
}

/// Someone asked, so any shared word will do.
pub fn search(project: &Project, state: &State, query: &str, limit: usize) -> Vec<Recalled> {
    find(project, state, query, limit, |ranking| {
        ranking
            .scores
            .iter()
            .map(|(document, _)| *document)
            .collect()
    })
}

/// The notes that matter in any session, and whether each is marked as important.
pub fn for_briefing(state: &State) -> Vec<(Recalled, bool)> {
    let index: NoteIndex = state.view(&());
    let mut best: Vec<(u8, std::cmp::Reverse<u32>)> = index
        .notes()
        .filter(|note| note.rank != NoteIndex::NOT_FOR_BRIEFING)
        .map(|note| (note.rank, std::cmp::Reverse(note.id)))
        .collect();
    if best.len() > PER_BRIEFING {
        best.select_nth_unstable(PER_BRIEFING);
        best.truncate(PER_BRIEFING);
    }
    best.sort_unstable();
    best.into_iter()
        .filter_map(|(rank, id)| {
            Some((
                Recalled::Note(NotePage::note(state, id.0)?),
                rank == NoteIndex::IMPORTANT,
            ))
        })
        .collect()
}
