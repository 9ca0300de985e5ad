//! `stale`: someone else changed a file since this session read or wrote it.

use super::{Entry, Facts, Finding, Touch};
use crate::ledger::Author;
use crate::settings::Rule;
use crate::shell::How;

/// Shared with `overlap`, so that one change is reported by one of the two.
pub(super) const TOPIC: &str = "change";

pub(super) fn unseen_change<'a>(facts: &Facts<'_>, touch: &'a Touch) -> Option<&'a Author> {
    let touched = facts.context.last_touched(facts.file_key(&touch.path))?;
    // What changed during the actor's own long call is most likely its formatter's doing.
    let is_other = |author: &Author| {
        !author.actor.same_owner(facts.actor) || author.actor.is_sibling_of(facts.actor)
    };
    touch
        .authors
        .iter()
        .rev()
        .find(|author| is_other(author) && author.changed > touched)
}

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let written = facts
        .touches
        .iter()
        .filter(|touch| matches!(touch.how, How::Edit | How::Overwrite));
    let entries =
        written.filter_map(|touch| Some(Entry::work(TOPIC, touch, unseen_change(facts, touch)?)));
    let headline = format!(
        "{} touches files that someone else changed after this session last saw them:",
        facts.subject
    );
    Some(
        Finding::new(Rule::Stale, headline, entries)?
            .way_forward("Reading them again shows what is there now.")
            .unless("the change is still right"),
    )
}
