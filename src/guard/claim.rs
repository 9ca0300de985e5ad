//! `claim`: a write falls under another live session's claim.

use super::{Entry, Facts, Finding};
use crate::ledger::schema::Claim;
use crate::settings::Rule;
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::text::list;

/// Another owner's claim.
pub struct Held {
    pub claim: Claim,
    pub holder: crate::ledger::Actor,
    /// Whose it is, until when, and why.
    pub description: String,
}

pub fn entries<'a>(written: &'a [RepoPath], claims: &'a [Held]) -> impl Iterator<Item = Entry> {
    claims.iter().filter_map(|held| {
        let paths: Vec<&RepoPath> = written
            .iter()
            .filter(|path| held.claim.area.contains(path))
            .collect();
        let key = fingerprint(&("claim", &held.holder, &held.claim.area, &paths));
        (!paths.is_empty()).then(|| Entry {
            key,
            ..Entry::plain(list(paths, 3), &held.description)
        })
    })
}

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let finding = Finding::new(
        Rule::Claim,
        format!(
            "{} would write where someone else has a claim:",
            facts.subject
        ),
        entries(&facts.written, &facts.claims),
    )?;
    let way_forward = match facts
        .claims
        .iter()
        .any(|held| held.holder.session.is_agent())
    {
        true => {
            "Work elsewhere until it is released, or ask the holder with hookledger's `send` tool."
        }
        false => "Work elsewhere until it is released.",
    };
    Some(finding.way_forward(way_forward))
}
