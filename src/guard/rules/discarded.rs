//! `discarded`: a call did remove others' uncommitted work.

use std::path::PathBuf;

use super::restore_hint;
use crate::guard::facts::Aftermath;
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;

pub(super) fn judge(aftermath: &Aftermath<'_>) -> Option<Finding> {
    // Each loss is news, even of a file that was lost before, so the call is part of each key.
    let call = aftermath.call;
    let mut entries = Vec::new();
    let mut kept: Vec<PathBuf> = Vec::new();
    for lost in &aftermath.lost_unversioned {
        entries.push(Entry::unversioned(lost).with_key(&(call, &lost.label)));
        if lost.is_kept {
            kept.push(lost.path.clone());
        }
    }

    for lost in &aftermath.lost_files {
        let Some(author) = lost.others(aftermath.actor).next() else {
            continue;
        };
        let entry = Entry::work(&call.0, lost, author);
        entries.push(if lost.is_kept {
            entry
        } else {
            entry.with_note("not kept")
        });
        if lost.is_kept {
            kept.push(lost.path.under(lost.worktree.root()));
        }
    }

    let command = restore_hint::command(aftermath, &kept);
    let way_forward = if kept.is_empty() {
        "It cannot be restored.".into()
    } else if kept.len() == entries.len() {
        format!("They were kept: {command} puts them back.")
    } else {
        format!("{command} puts back what was kept.")
    };
    let what = if entries.len() == aftermath.lost_unversioned.len() {
        "files that git does not have, and"
    } else {
        "uncommitted changes"
    };
    let headline = format!(
        "{} removed {what} that this session did not make:",
        aftermath.subject
    );
    Some(Finding::new(Rule::Discarded, headline, entries)?.with_way_forward(way_forward))
}
