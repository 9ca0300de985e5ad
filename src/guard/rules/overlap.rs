//! `overlap`: a live peer or a sibling subagent has uncommitted edits in this file, here or in
//! another worktree.

use super::stale;
use crate::guard::facts::{Aftermath, Facts, Touch};
use crate::guard::finding::{Entry, Finding};
use crate::ledger::{Actor, Author};
use crate::settings::Rule;
use crate::shell::How;
use crate::util::path::friendly;

const SAME_WORKTREE: &str = "Reverting or committing such a file takes their lines too; \
    `hookledger undo` and `hookledger stage` take only yours. hookledger's `send` tool reaches them.";
const OTHER_WORKTREE: &str =
    "Nothing is lost, but the two changes may conflict when the branches are merged.";

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let here: Vec<Entry> = facts
        .touches
        .iter()
        .filter_map(|touch| entry_here(facts, touch))
        .collect();
    let elsewhere = facts
        .touches_elsewhere
        .iter()
        .filter_map(|touch| entry_elsewhere(facts, touch));
    let way_forward = if here.is_empty() {
        OTHER_WORKTREE
    } else {
        SAME_WORKTREE
    };

    let headline = format!(
        "{} touches files in which another agent has uncommitted changes:",
        facts.subject
    );
    let finding = Finding::new(Rule::Overlap, headline, here.into_iter().chain(elsewhere))?;
    Some(
        finding
            .with_way_forward(way_forward)
            .repeat_if("the change is still right"),
    )
}

/// For the files that a script changed, which its words did not name.
pub(super) fn judge_afterwards(aftermath: &Aftermath<'_>) -> Option<Finding> {
    let actor = aftermath.actor;
    let is_active = |author: &&Author| {
        let is_live_peer = || {
            !author.actor.same_owner(actor)
                && aftermath.live.iter().any(|live| author.is_certainly(live))
        };
        is_sibling(author, actor) || is_live_peer()
    };
    let entries = aftermath.shared_files.iter().filter_map(|touch| {
        Some(Entry::work(
            stale::TOPIC,
            touch,
            touch.authors.iter().rfind(is_active)?,
        ))
    });

    let headline = format!(
        "{} changed files in which another agent has uncommitted changes:",
        aftermath.subject
    );
    Some(Finding::new(Rule::Overlap, headline, entries)?.with_way_forward(SAME_WORKTREE))
}

fn is_sibling(author: &Author, actor: &Actor) -> bool {
    !author.uncertain && author.actor.is_sibling_of(actor)
}

fn entry_here(facts: &Facts<'_>, touch: &Touch) -> Option<Entry> {
    if !matches!(touch.how, How::Edit | How::Overwrite | How::MoveAway) {
        return None;
    }
    let entry = Entry::work(stale::TOPIC, touch, active_author(facts, touch)?);
    if stale::unseen_change(facts, touch).is_some() {
        return Some(entry.with_note("changed since you last saw it"));
    }
    Some(entry)
}

fn entry_elsewhere(facts: &Facts<'_>, touch: &Touch) -> Option<Entry> {
    let author = active_author(facts, touch)?;
    let note = format!("in the worktree {}", friendly(touch.worktree.root()));
    // Their next edit there makes nothing here out of date, so the key leaves out the time.
    let key = (&touch.worktree, &touch.path, &author.actor);
    Some(
        Entry::work(stale::TOPIC, touch, author)
            .with_note(note)
            .with_key(&key),
    )
}

/// The latest author of the file who is a live peer or a sibling subagent.
fn active_author<'a>(facts: &Facts<'_>, touch: &'a Touch) -> Option<&'a Author> {
    touch.authors.iter().rfind(|author| {
        is_sibling(author, facts.actor) || facts.peer(author).is_some_and(|peer| peer.is_live)
    })
}
