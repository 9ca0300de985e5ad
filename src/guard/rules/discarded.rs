//! `discarded`: a call did remove others' uncommitted work.

use super::restore_hint;
use crate::guard::facts::Aftermath;
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;

pub(super) fn judge(aftermath: &Aftermath<'_>) -> Option<Finding> {
    // Each loss is news, even of a file that was lost before, so the call is part of each key.
    let call = aftermath.call;
    let mut entries: Vec<Entry> = aftermath
        .lost_unkept
        .iter()
        .map(|dir| Entry::unkept(dir).with_key(&(call, &dir.path)))
        .collect();

    let mut files = Vec::new();
    let mut kept = 0;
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
        files.push((&lost.worktree, &lost.path));
        kept += usize::from(lost.is_kept);
    }

    let command = restore_hint::command(aftermath, &files);
    let way_forward = if kept == 0 {
        "It cannot be restored.".into()
    } else if kept == entries.len() {
        format!("They were kept: {command} puts them back.")
    } else {
        format!("{command} puts back what was kept.")
    };
    let headline = format!(
        "{} removed uncommitted changes that this session did not make:",
        aftermath.subject
    );
    Some(Finding::new(Rule::Discarded, headline, entries)?.with_way_forward(way_forward))
}
