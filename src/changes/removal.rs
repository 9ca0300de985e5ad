//! What became of the uncommitted content that an edit replaced.

use std::collections::HashMap;

use super::survey::Survey;
use crate::ledger::schema::{Content, Edit, ObjectId, Removal};
use crate::worktree::diff::{self, Loss};

/// A file that was renamed and changed at once is looked for among this many new ones.
const MAX_RENAME_CANDIDATES: usize = 8;

pub(super) struct Replaced {
    /// `None` if the edit built on the content.
    pub removal: Option<Removal>,
    /// For content that moved, the index of the edit in which it arrived.
    pub moved_to: Option<usize>,
    /// Some of it is still in the file.
    pub partly_remains: bool,
}

/// Follows content from one edit of a survey to another.
pub(super) struct ContentTracker<'a> {
    survey: &'a Survey<'a>,
    edits: &'a [Edit],
    /// The index of an edit that left each content in the worktree.
    by_content: HashMap<ObjectId, usize>,
    /// The indexes of the first edits that made a file.
    new_files: Vec<usize>,
}

impl<'a> ContentTracker<'a> {
    pub fn new(survey: &'a Survey<'a>, edits: &'a [Edit]) -> Self {
        let mut by_content = HashMap::new();
        let mut new_files = Vec::new();
        for (index, edit) in edits.iter().enumerate() {
            if let Some(content) = edit.after
                && !edit.clean
            {
                by_content.insert(content.blob, index);
                if edit.before.is_none() && new_files.len() < MAX_RENAME_CANDIDATES {
                    new_files.push(index);
                }
            }
        }
        Self {
            survey,
            edits,
            by_content,
            new_files,
        }
    }

    /// Where the file is still there, `threshold` is how much of the old content must be gone to
    /// count as removed. With `None`, the edit is taken to have built on it.
    pub fn follow(&self, edit: &Edit, threshold: Option<Loss>) -> Replaced {
        if let Some(removal) = self.survey.taken_by_git(&edit.path, edit.before) {
            return Replaced {
                removal: Some(removal),
                moved_to: None,
                partly_remains: false,
            };
        }
        let Some(loss) = self.significant_loss(edit, threshold) else {
            return Replaced {
                removal: None,
                moved_to: None,
                partly_remains: true,
            };
        };

        let moved_to = self
            .exact_copy(edit)
            .or_else(|| self.renamed_and_changed(edit));
        Replaced {
            removal: Some(if moved_to.is_some() {
                Removal::Moved
            } else {
                Removal::Discarded
            }),
            moved_to,
            partly_remains: loss < Loss::All || self.keeps_a_deletion(edit),
        }
    }

    fn significant_loss(&self, edit: &Edit, threshold: Option<Loss>) -> Option<Loss> {
        let was_reverted = edit.clean && !self.survey.was_committed(&edit.path);
        if edit.after.is_none() || was_reverted {
            return Some(Loss::All);
        }
        let threshold = threshold?;
        // The file is compared with its own new content.
        self.loss(edit, edit).filter(|loss| *loss >= threshold)
    }

    /// Someone whose added words are all gone, or who added none, may still have removed lines.
    fn keeps_a_deletion(&self, edit: &Edit) -> bool {
        let text = |content| self.survey.project.text(&edit.path, content);
        let compare = || {
            let base = text(self.survey.on_disk.get(&edit.path)?.base)?;
            Some(diff::keeps_a_deletion(
                &base,
                &text(edit.before)?,
                &text(edit.after)?,
            ))
        };
        edit.after.is_some() && !edit.clean && compare().unwrap_or(false)
    }

    fn exact_copy(&self, edit: &Edit) -> Option<usize> {
        let index = *self.by_content.get(&edit.before?.blob)?;
        (self.edits[index].path != edit.path).then_some(index)
    }

    fn renamed_and_changed(&self, deleted: &Edit) -> Option<usize> {
        if deleted.after.is_some()
            || self.new_files.is_empty()
            || !self.is_text(deleted, deleted.before)
        {
            return None;
        }
        self.new_files.iter().copied().find(|index| {
            let new = &self.edits[*index];
            self.is_text(new, new.after) && self.loss(deleted, new) == Some(Loss::None)
        })
    }

    fn is_text(&self, edit: &Edit, content: Option<Content>) -> bool {
        let bytes = self.survey.project.small_bytes(&edit.path, content);
        bytes.is_some_and(|bytes| !bytes.is_empty() && diff::is_text(&bytes))
    }

    /// How much of the work in `source`'s old content is missing from `result`'s new one.
    /// `None` if they are too large to compare, or were not kept.
    fn loss(&self, source: &Edit, result: &Edit) -> Option<Loss> {
        let project = self.survey.project;
        let base =
            project.small_bytes(&source.path, self.survey.on_disk.get(&source.path)?.base)?;
        let before = project.small_bytes(&source.path, source.before)?;
        let after = project.small_bytes(&result.path, result.after)?;
        Some(diff::loss(&base, &before, &after))
    }
}
