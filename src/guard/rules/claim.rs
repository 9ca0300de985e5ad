//! `claim`: a write falls under another live session's claim.

use super::restore_hint;
use crate::guard::facts::{Aftermath, Facts, HeldClaim};
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;
use crate::util::path::RepoPath;
use crate::util::spelling::Spelling;
use crate::util::text::list;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let headline = format!(
        "{} would write where someone else has a claim:",
        facts.subject
    );
    let finding = Finding::new(
        Rule::Claim,
        headline,
        entries(facts.written.as_ref()?, &facts.claims, facts.spelling),
    )?;

    let can_be_asked = facts
        .claims
        .iter()
        .any(|held| held.holder.session.is_agent());
    Some(finding.with_way_forward(if can_be_asked {
        "Work elsewhere until it is released, or ask the holder with hookledger's `send` tool."
    } else {
        "Work elsewhere until it is released."
    }))
}

/// A script may write under a claim without its command line saying so.
pub(super) fn judge_afterwards(aftermath: &Aftermath<'_>) -> Option<Finding> {
    let headline = format!(
        "{} wrote where someone else has a claim:",
        aftermath.subject
    );
    let finding = Finding::new(
        Rule::Claim,
        headline,
        entries(&aftermath.unforeseen, &aftermath.claims, aftermath.spelling),
    )?;

    let is_claimed = |path: &&RepoPath| {
        aftermath
            .claims
            .iter()
            .any(|held| aftermath.spelling.is_in(&held.claim.area, path))
    };
    let claimed: Vec<&RepoPath> = aftermath.unforeseen.iter().filter(is_claimed).collect();
    Some(finding.with_way_forward(restore_hint::if_unintended(aftermath, &claimed)))
}

/// One entry for each claim that holds any of `written`.
fn entries(written: &[RepoPath], claims: &[HeldClaim], spelling: Spelling) -> Vec<Entry> {
    let mut entries = Vec::new();
    for held in claims {
        let paths: Vec<&RepoPath> = written
            .iter()
            .filter(|path| spelling.is_in(&held.claim.area, path))
            .collect();
        if !paths.is_empty() {
            // The description counts down the time that is left, so it cannot be part of the key.
            let key = ("claim", &held.holder, &held.claim.area, &paths);
            entries.push(Entry::plain(list(&paths, 3), &held.description).with_key(&key));
        }
    }
    entries
}
