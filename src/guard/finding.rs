//! What a rule has to say: a fact, its particulars, and the way forward.

use super::Touch;
use crate::ledger::Author;
use crate::settings::{Mode, Rule};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::worktree::{Content, WorktreeId};

#[derive(Debug)]
pub struct Finding {
    pub rule: Rule,
    /// The mode that a settings entry declares for it.
    pub declared: Option<Mode>,
    pub headline: String,
    pub entries: Vec<Entry>,
    pub way_forward: String,
    /// Completes "If …, run the same command again."
    pub condition: &'static str,
}

/// One line of particulars.
#[derive(Debug, Default)]
pub struct Entry {
    pub label: String,
    /// A change against `HEAD`, whose size is shown.
    pub change: Option<(WorktreeId, RepoPath, Option<Content>)>,
    pub author: Option<Author>,
    pub note: String,
    /// The same for as long as the fact is, so that it is said once.
    pub key: u64,
}

impl Finding {
    /// `None` without particulars.
    pub fn new(
        rule: Rule,
        headline: String,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Option<Self> {
        let mut keys = std::collections::HashSet::new();
        let entries: Vec<Entry> = entries
            .into_iter()
            .filter(|entry| keys.insert(entry.key))
            .collect();
        let condition = "that is what the user asked for";
        (!entries.is_empty()).then_some(Self {
            rule,
            declared: None,
            headline,
            entries,
            way_forward: String::new(),
            condition,
        })
    }

    pub fn way_forward(self, way_forward: impl Into<String>) -> Self {
        Self {
            way_forward: way_forward.into(),
            ..self
        }
    }

    pub fn unless(self, condition: &'static str) -> Self {
        Self { condition, ..self }
    }
}

impl Entry {
    /// A fact that is all in its words.
    pub fn plain(label: impl Into<String>, note: impl Into<String>) -> Self {
        let (label, note) = (label.into(), note.into());
        Self {
            key: fingerprint(&(&label, &note)),
            label,
            note,
            ..Self::default()
        }
    }

    /// `author`'s work in a file. Entries with one `topic` are the same fact.
    pub fn work(topic: &str, touch: &Touch, author: &Author) -> Self {
        Self {
            label: touch.path.to_string(),
            change: Some((touch.worktree.clone(), touch.path.clone(), touch.content)),
            author: Some(author.clone()),
            note: if touch.staged_only {
                "staged only".into()
            } else {
                String::new()
            },
            key: fingerprint(&(
                topic,
                &touch.worktree,
                &touch.path,
                touch.staged_only,
                author,
            )),
        }
    }

    pub fn unkept(dir: &super::UnkeptDir) -> Self {
        Self::plain(
            format!("{}/", dir.path),
            format!("{}, and not kept", dir.what),
        )
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }
}
