//! `sweep`: `git add`, `commit` or `stash` would take in the lines of a peer that has been active
//! since this session began.

use crate::guard::facts::{Facts, Touch};
use crate::guard::finding::{Entry, Finding};
use crate::ledger::Author;
use crate::settings::Rule;
use crate::shell::How;
use crate::util::text::list;

const STAGE: &str = "`hookledger stage` stages only your own lines; then run `git commit` without -a and without paths.";
const SET_ASIDE: &str =
    "`hookledger undo` sets aside only your own last turn, and `hookledger redo` brings it back.";

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    // A peer's file that the command names is taken on purpose, but its lines in a shared one are not.
    let is_swept = |touch: &&Touch| {
        matches!(touch.how, How::Stage { .. } | How::Stash { .. })
            && (!touch.named || touch.is_shared_with(facts.actor))
    };
    let swept: Vec<&Touch> = facts.touches.iter().filter(is_swept).collect();

    let is_active = |author: &&Author| {
        facts
            .peer(author)
            .is_some_and(|peer| peer.is_live || peer.was_active_meanwhile)
    };
    let mut entries = Vec::new();
    let mut needs_user = false;
    for touch in &swept {
        for author in touch
            .other_owners(facts.actor)
            .into_iter()
            .filter(is_active)
        {
            entries.push(Entry::work("sweep", touch, author));
            needs_user |= facts.needs_user_for(author);
        }
    }

    let stashes = swept
        .iter()
        .any(|touch| matches!(touch.how, How::Stash { .. }));
    let verb = if stashes { "stash away" } else { "take in" };
    let headline = format!(
        "{} would {verb} lines that another session is working on:",
        facts.subject
    );
    let finding = Finding::new(Rule::Sweep, headline, entries)?;

    let own_files = facts.own_files();
    let has_own_lines = !own_files.is_empty() || facts.reaches_shared_file();
    let way_forward = if !has_own_lines {
        "None of these lines is yours.".to_owned()
    } else if !stashes && own_files.is_empty() {
        STAGE.to_owned()
    } else if !stashes {
        format!("Your own files: {}. {STAGE}", list(own_files, 12))
    } else if facts.reaches_shared_file() {
        SET_ASIDE.to_owned()
    } else {
        format!(
            "`git stash push -u -- FILE…` takes only your own files: {}.",
            list(own_files, 12)
        )
    };
    Some(
        finding
            .with_way_forward(way_forward)
            .needing_user_if(needs_user)
            .repeat_if("taking them all is what the user asked for"),
    )
}
