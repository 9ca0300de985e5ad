//! `discard`: a call would revert or delete uncommitted work by others, or overwrite such work unseen.

use super::{Entry, Facts, Finding};
use crate::settings::Rule;
use crate::shell::How;
use crate::util::text::list;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let files = facts
        .losses()
        .map(|(touch, author)| Entry::work("discard", touch, author));
    let dirs = facts.unkept_dirs.iter().map(Entry::unkept);
    let only_overwrites = facts.unkept_dirs.is_empty()
        && facts.losses().all(|(touch, _)| touch.how == How::Overwrite);
    if only_overwrites {
        let headline = format!(
            "{} would overwrite uncommitted changes that this session has not read:",
            facts.subject
        );
        let finding = Finding::new(Rule::Discard, headline, files)?;
        return Some(
            finding
                .way_forward("Reading the file first, or editing it in place, keeps them.")
                .unless("replacing them is what the user asked for"),
        );
    }
    let is_unsure = facts.unkept_dirs.is_empty()
        && facts
            .losses()
            .all(|(_, author)| author.actor.same_owner(facts.actor));
    let whose = if is_unsure {
        "may not have made"
    } else {
        "did not make"
    };
    let headline = format!(
        "{} would discard uncommitted changes that this session {whose}:",
        facts.subject
    );
    let finding = Finding::new(Rule::Discard, headline, dirs.chain(files))?;
    Some(match facts.own_files() {
        own if own.is_empty() => finding.unless("discarding them is what the user asked for"),
        own => finding
            .way_forward(format!("Your own files: {}.", list(own, 8)))
            .unless("discarding the others is what the user asked for"),
    })
}
