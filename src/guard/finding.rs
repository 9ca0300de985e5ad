//! What a rule has to say: a fact, its particulars, and the way forward.

use std::collections::HashSet;

use super::facts::Touch;
use super::unversioned::Unversioned;
use crate::ledger::Author;
use crate::ledger::schema::{Content, WorktreeId};
use crate::settings::{Mode, Rule};
use crate::util::fingerprint;
use crate::util::path::RepoPath;

#[derive(Debug)]
pub struct Finding {
    pub rule: Rule,
    /// The mode that a `[[path]]` entry declares for it.
    pub declared_mode: Option<Mode>,
    pub headline: String,
    /// There is at least one.
    pub entries: Vec<Entry>,
    pub way_forward: String,
    /// Completes "If …, run the same command again."
    pub repeat_condition: &'static str,
    /// The work is the user's or a live peer's, so the agent is not to decide alone.
    pub needs_user: bool,
    /// A file whose usual companions and notes are added to a refusal.
    pub explain_impact_of: Option<RepoPath>,
}

/// One line of particulars.
#[derive(Debug)]
pub struct Entry {
    pub label: String,
    /// The uncommitted change that the line is about, whose size is shown.
    pub change: Option<ChangedWork>,
    pub author: Option<Author>,
    pub note: String,
    /// The same for as long as the fact is, so that it is said once.
    pub key: u64,
}

#[derive(Debug, PartialEq)]
pub struct ChangedWork {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub content: Option<Content>,
    /// It has several authors, so only the lines of the entry's are counted.
    pub is_shared: bool,
}

impl Finding {
    /// `None` if there are no entries, which is how a rule finds nothing.
    pub fn new(
        rule: Rule,
        headline: String,
        entries: impl IntoIterator<Item = Entry>,
    ) -> Option<Self> {
        let mut keys = HashSet::new();
        let entries: Vec<Entry> = entries
            .into_iter()
            .filter(|entry| keys.insert(entry.key))
            .collect();
        if entries.is_empty() {
            return None;
        }
        Some(Self {
            rule,
            declared_mode: None,
            headline,
            entries,
            way_forward: String::new(),
            repeat_condition: "that is what the user asked for",
            needs_user: false,
            explain_impact_of: None,
        })
    }

    pub fn with_way_forward(self, way_forward: impl Into<String>) -> Self {
        Self {
            way_forward: way_forward.into(),
            ..self
        }
    }

    pub fn needing_user_if(self, needs_user: bool) -> Self {
        Self { needs_user, ..self }
    }

    pub fn repeat_if(self, repeat_condition: &'static str) -> Self {
        Self {
            repeat_condition,
            ..self
        }
    }
}

impl Entry {
    /// A fact that is all in its words.
    pub fn plain(label: impl Into<String>, note: impl Into<String>) -> Self {
        let label = label.into();
        let note = note.into();
        Self {
            key: fingerprint(&(&label, &note)),
            label,
            change: None,
            author: None,
            note,
        }
    }

    /// `author`'s work in a file. Entries about the same work with one `topic` are the same fact.
    pub fn work(topic: &str, touch: &Touch, author: &Author) -> Self {
        Self {
            label: touch.path.to_string(),
            change: Some(ChangedWork {
                worktree: touch.worktree.clone(),
                path: touch.path.clone(),
                content: touch.content,
                is_shared: touch
                    .authors
                    .iter()
                    .any(|other| !other.actor.same_owner(&author.actor)),
            }),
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

    pub fn unversioned(area: &Unversioned) -> Self {
        Self::plain(
            &area.label,
            format!(
                "{}{}",
                area.description,
                if area.is_kept { "" } else { "; not kept" }
            ),
        )
        // A directory that is still being written is the same fact while it grows.
        .with_key(&(&area.label, area.is_kept))
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self {
            note: note.into(),
            ..self
        }
    }

    /// For an entry whose sameness does not follow from its words or its work.
    pub fn with_key(self, key: &impl serde::Serialize) -> Self {
        Self {
            key: fingerprint(key),
            ..self
        }
    }

    /// Whether the two say the same thing, or speak of the same change.
    pub fn repeats(&self, other: &Self) -> bool {
        self.key == other.key || (self.change.is_some() && self.change == other.change)
    }
}
