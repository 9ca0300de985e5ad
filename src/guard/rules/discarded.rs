//! `discarded`: a call did remove others' uncommitted work.
//!
//! This is what its own agent is told. `loss_report` tells the person and the authors.

use std::path::PathBuf;

use super::restore_hint;
use crate::guard::facts::Aftermath;
use crate::guard::finding::{Entry, Finding};
use crate::ledger::Author;
use crate::settings::Rule;

pub(super) fn judge(aftermath: &Aftermath<'_>) -> Option<Finding> {
    // An agent that discarded on purpose would only be tempted to put the work back.
    if aftermath.is_loss_deliberate {
        return None;
    }

    let lost = LostWork::of(aftermath);
    let what = if aftermath.lost_files.is_empty() {
        "files that git does not have, and"
    } else {
        "uncommitted changes"
    };
    let headline = format!(
        "{} removed {what} that this session did not make:",
        aftermath.subject
    );
    let way_back = lost.way_back(aftermath, aftermath.is_at_root);
    Some(Finding::new(Rule::Discarded, headline, lost.entries)?.with_way_forward(way_back))
}

#[derive(Default)]
pub(in crate::guard) struct LostWork {
    pub entries: Vec<Entry>,
    kept: Vec<PathBuf>,
    has_unkept: bool,
}

impl LostWork {
    pub fn of(aftermath: &Aftermath<'_>) -> Self {
        let mut work = Self::of_authors(aftermath, |_| true);
        let entries = aftermath.lost_unversioned.iter().map(|lost| {
            // Each loss is news, even of a file that was lost before, so the call is part of each key.
            Entry::unversioned(lost).with_key(&(aftermath.call, &lost.label))
        });
        work.entries.splice(..0, entries);
        for lost in &aftermath.lost_unversioned {
            work.add_file(lost.path.clone(), lost.is_kept);
        }
        work
    }

    pub fn of_authors(aftermath: &Aftermath<'_>, wanted: impl Fn(&Author) -> bool) -> Self {
        let mut work = Self::default();
        for lost in &aftermath.lost_files {
            let mut authors = lost.other_owners(aftermath.actor);
            authors.retain(|author| wanted(author));
            for author in &authors {
                let entry = Entry::work(&aftermath.call.0, lost, author);
                work.entries.push(if lost.is_kept {
                    entry
                } else {
                    entry.with_note("not kept")
                });
            }
            if !authors.is_empty() {
                work.add_file(lost.path.under(lost.worktree.root()), lost.is_kept);
            }
        }
        work
    }

    fn add_file(&mut self, path: PathBuf, is_kept: bool) {
        if is_kept {
            self.kept.push(path);
        } else {
            self.has_unkept = true;
        }
    }

    /// `is_at_root` if the reader's shell is in the worktree's root.
    pub fn way_back(&self, aftermath: &Aftermath<'_>, is_at_root: bool) -> String {
        let command = restore_hint::command(aftermath, is_at_root, &self.kept);
        if self.kept.is_empty() {
            "It cannot be restored.".into()
        } else if self.has_unkept {
            format!("{command} puts back what was kept.")
        } else {
            format!("They were kept: {command} puts them back.")
        }
    }
}
