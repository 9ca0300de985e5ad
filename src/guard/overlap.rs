//! `overlap`: a live peer or a sibling subagent has uncommitted edits in this file, here or in another worktree.

use super::stale::{TOPIC, unseen_change};
use super::{Entry, Facts, Finding, Touch};
use crate::ledger::Author;
use crate::settings::Rule;
use crate::shell::How;
use crate::util::path::friendly;

fn colleague<'a>(facts: &Facts<'_>, touch: &'a Touch) -> Option<&'a Author> {
    touch.authors.iter().rev().find(|author| {
        (!author.uncertain && author.actor.is_sibling_of(facts.actor))
            || facts.peer(author).is_some_and(|(is_live, _)| is_live)
    })
}

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let changes = |touch: &&Touch| matches!(touch.how, How::Edit | How::Overwrite | How::MoveAway);
    let here = facts.touches.iter().filter(changes).filter_map(|touch| {
        let entry = Entry::work(TOPIC, touch, colleague(facts, touch)?);
        Some(if unseen_change(facts, touch).is_some() {
            entry.note("changed since you last saw it")
        } else {
            entry
        })
    });
    // Nothing here goes out of date when they edit again, so once for each colleague is enough.
    let elsewhere = facts.elsewhere.iter().filter_map(|touch| {
        let author = colleague(facts, touch)?;
        let entry = Entry::work(TOPIC, touch, author).note(format!(
            "in the worktree {}",
            friendly(touch.worktree.root())
        ));
        Some(Entry {
            key: crate::util::fingerprint(&(&touch.worktree, &touch.path, &author.actor)),
            ..entry
        })
    });
    let here: Vec<Entry> = here.collect();
    let way_forward = match here.is_empty() {
        true => "Nothing is lost, but the two changes may conflict when the branches are merged.",
        false => {
            "Reverting or committing such a file takes their changes too. hookledger's `send` tool reaches them."
        }
    };
    let headline = format!(
        "{} touches files in which another agent has uncommitted changes:",
        facts.subject
    );
    Some(
        Finding::new(Rule::Overlap, headline, here.into_iter().chain(elsewhere))?
            .way_forward(way_forward)
            .unless("the change is still right"),
    )
}
