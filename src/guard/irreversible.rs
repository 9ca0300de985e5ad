//! `irreversible`: a call would do what no version can undo, or what only a person may.

use super::{Entry, Facts, Finding, Hazard};
use crate::settings::Rule;
use crate::util::text::count;
use crate::worktree::Store;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let hazards = facts.hazards.iter().map(|hazard| match hazard {
        Hazard::Wipe(what) => Entry::plain(format!("it would wipe {what}"), ""),
        Hazard::ForcePush(branch) => Entry::plain(
            format!("it would overwrite or delete {branch}, the default branch"),
            "",
        ),
        Hazard::Unread(paths) => Entry::plain(
            format!(
                "it reaches {} that a scan had no time or room to keep",
                count(*paths, "path")
            ),
            "",
        ),
        Hazard::PersonOnly(command) => {
            Entry::plain(format!("`hookledger {command}` is for a person to run"), "")
        }
    });
    let unsaved = facts.losses().filter(|(touch, _)| {
        touch
            .content
            .is_some_and(|content| content.store == Store::Nowhere)
    });
    let unsaved = unsaved
        .map(|(touch, author)| Entry::work("unsaved", touch, author).note("could not be kept"));
    let is_only_for_a_person = !facts.hazards.is_empty()
        && facts
            .hazards
            .iter()
            .all(|hazard| matches!(hazard, Hazard::PersonOnly(_)));
    let headline = format!(
        "{} {}:",
        facts.subject,
        if is_only_for_a_person {
            "is not an agent's decision"
        } else {
            "could not be undone"
        }
    );
    Finding::new(Rule::Irreversible, headline, hazards.chain(unsaved))
}
