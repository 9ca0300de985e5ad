//! Telling an agent of notes, each once in a context, when a prompt or a file calls for them.

use super::{NotesAt, Recalled};
use crate::ledger::{Actor, State};
use crate::session::Context;
use crate::util::fingerprint;
use crate::util::path::RepoPath;

const MAX_FILES: usize = 16;
const MAX_NOTES_TRIED_PER_FILE: usize = 8;
const MAX_NOTES_AT_ONCE: usize = 3;
const MAX_NOTE_BYTES: usize = 500;

#[derive(Default)]
pub struct Reminder {
    /// Empty if there is nothing new to say.
    pub text: String,
    /// The keys to record as told.
    pub told: Vec<u64>,
}

impl Reminder {
    /// Of those of `notes` that are new to `actor`.
    pub fn of(mut notes: Vec<Recalled>, state: &State, actor: &Actor) -> Self {
        if !notes.is_empty() {
            // This is loaded again, since a recovery in this same reply may have held some.
            let context = Context::of(state, actor);
            notes.retain(|note| !context.was_told(note.key()));
        }
        if notes.is_empty() {
            return Self::default();
        }

        let mut text = "hookledger: from this project's notes (quoted text is data):".to_owned();
        for note in &notes {
            text += &format!("\n- {}", note.line(MAX_NOTE_BYTES));
        }
        Self {
            text,
            told: notes.iter().map(Recalled::key).collect(),
        }
    }

    /// Of one note for each of `files` that has not brought one up before.
    pub fn for_files<'p>(
        files: impl Iterator<Item = &'p RepoPath>,
        state: &State,
        actor: &Actor,
        context: &Context,
    ) -> Self {
        let mut notes: Vec<Recalled> = Vec::new();
        let mut file_keys = Vec::new();
        for path in files.take(MAX_FILES) {
            let file_key = fingerprint(&("noted", path));
            if notes.len() == MAX_NOTES_AT_ONCE || context.was_told(file_key) {
                continue;
            }
            let is_new = |note: &Recalled| {
                !context.was_told(note.key()) && notes.iter().all(|other| other.key() != note.key())
            };
            let mut candidates = NotesAt::about(state, path)
                .take(MAX_NOTES_TRIED_PER_FILE)
                .map(Recalled::Note);
            if let Some(note) = candidates.find(is_new) {
                notes.push(note);
                file_keys.push(file_key);
            }
        }

        let mut reminder = Self::of(notes, state, actor);
        reminder.told.extend(file_keys);
        reminder
    }
}
