//! `sweep`: `git add -A`, `commit -a` or `stash` would take in the files of a peer that has been
//! active since this session began.

use crate::guard::facts::{Facts, Touch};
use crate::guard::finding::{Entry, Finding};
use crate::ledger::Author;
use crate::settings::Rule;
use crate::shell::How;
use crate::util::text::list;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    // A file that the command names is taken on purpose.
    let is_swept =
        |touch: &&Touch| matches!(touch.how, How::Stage { .. } | How::Stash { .. }) && !touch.named;
    let swept: Vec<&Touch> = facts.touches.iter().filter(is_swept).collect();

    let is_active = |author: &&Author| {
        facts
            .peer(author)
            .is_some_and(|peer| peer.is_live || peer.was_active_meanwhile)
    };
    let entries = swept.iter().filter_map(|touch| {
        let author = touch.others(facts.actor).find(is_active)?;
        Some(Entry::work("sweep", touch, author))
    });

    let stashes = swept
        .iter()
        .any(|touch| matches!(touch.how, How::Stash { .. }));
    let verb = if stashes { "stash away" } else { "take in" };
    let headline = format!(
        "{} would {verb} files that another session is working on:",
        facts.subject
    );
    let finding = Finding::new(Rule::Sweep, headline, entries)?;

    let own_files = facts.own_files();
    let way_forward = if own_files.is_empty() {
        "None of these files is yours alone.".to_owned()
    } else {
        format!(
            "Naming your own files takes only those: {}.",
            list(own_files, 12)
        )
    };
    Some(
        finding
            .with_way_forward(way_forward)
            .repeat_if("taking them all is what the user asked for"),
    )
}
