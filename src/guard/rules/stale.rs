//! `stale`: someone else changed a file since this session read or wrote it.

use crate::guard::facts::{Facts, Touch};
use crate::guard::finding::{Entry, Finding};
use crate::ledger::Author;
use crate::settings::Rule;
use crate::shell::How;

/// `overlap` uses the same topic, so that one change is reported by only one of the two.
pub(super) const TOPIC: &str = "change";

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
    let finding = Finding::new(Rule::Stale, headline, entries)?
        .with_way_forward("Reading them again shows what is there now.")
        .repeat_if("the change is still right");
    Some(finding)
}

/// Who changed the file after the actor last saw it. `None` too if the actor never has.
pub(super) fn unseen_change<'a>(facts: &Facts<'_>, touch: &'a Touch) -> Option<&'a Author> {
    let last_seen = facts
        .context
        .last_touched(facts.worktree.file_key(&touch.path))?;
    // An uncertain change during the actor's own long call is most likely its formatter's, so
    // here it counts as the actor's own.
    let is_other = |author: &Author| {
        !author.actor.same_owner(facts.actor) || author.actor.is_sibling_of(facts.actor)
    };
    touch
        .authors
        .iter()
        .rfind(|author| is_other(author) && author.changed > last_seen)
}
