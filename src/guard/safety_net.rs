//! A known discard that cannot be judged or kept is refused, since a failure is no permission.

use std::collections::BTreeSet;

use super::facts::{Facts, Touch, is_discard};
use crate::changes::Intent;
use crate::ledger::schema::VersionId;
use crate::project::Project;
use crate::settings::{Mode, Rule, Settings};
use crate::shell::{How, Write};

/// The refusal to give if the hook never reaches a decision. `None` for a call that is not known
/// to destroy anything, and where the user's settings refuse no such call.
///
/// This rests on the call's words alone, so it is ready before anything slow has begun.
pub fn refusal_if_unjudged(intent: &Intent, settings: &Settings) -> Option<String> {
    let effects = &intent.effects;
    let refuses = |rule: Rule| settings.mode(rule, None) >= Mode::Confirm;
    let destroys_files = effects.writes.iter().any(destroys);
    let rewrites_history = !effects.history.is_empty();
    let may_be_irreversible = destroys_files || rewrites_history || effects.person_only.is_some();

    let is_refused = (destroys_files && refuses(Rule::Discard))
        || (rewrites_history && refuses(Rule::History))
        || (may_be_irreversible && refuses(Rule::Irreversible));
    is_refused.then(|| {
        format!(
            "hookledger: {} may destroy work, and the hook did not finish checking whose.\n\
             Try it again. If it is refused again, tell the user; `hookledger doctor` says more.",
            intent.subject()
        )
    })
}

fn destroys(write: &Write) -> bool {
    let path = write.path();
    // A disk need not be visible from where the hook runs, so any device counts as being there.
    let replaces_something = || path.starts_with("/dev") || path.exists();
    is_discard(write.how) || (write.how == How::Overwrite && replaces_something())
}

/// Whose work would exist only as versions once a call has run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtStake {
    Nothing,
    OwnWork,
    OthersWork,
}

/// Waits until the versions of what a call is about to destroy would survive a power cut.
pub fn flush_versions(project: &Project, facts: &Facts<'_>) -> AtStake {
    let version_of = |touch: &Touch| touch.content?.version();
    let others = facts.work_at_risk();
    // An agent that overwrites its own file is not worth the wait for the disk.
    let discarded = facts.touches.iter().filter(|touch| touch.is_discard());
    let destroyed = discarded.chain(others.iter().map(|work| work.touch));
    let versions: BTreeSet<VersionId> = destroyed.filter_map(version_of).collect();
    if versions.is_empty() {
        return AtStake::Nothing;
    }

    project.versions.sync(&Vec::from_iter(versions));
    if others.is_empty() {
        AtStake::OwnWork
    } else {
        AtStake::OthersWork
    }
}

/// The refusal of a call that the rules let through, if its records could not be stored. Without
/// them, `restore` would not find the versions.
pub fn refusal_if_unrecorded(
    intent: &Intent,
    at_stake: AtStake,
    settings: &Settings,
) -> Option<String> {
    let is_refused =
        at_stake == AtStake::OthersWork && settings.mode(Rule::Irreversible, None) >= Mode::Confirm;
    is_refused.then(|| {
        format!(
            "hookledger: {} would discard others' uncommitted changes. The ledger cannot be \
             written, so they could not be restored.\n\
             Tell the user; `hookledger doctor` says more.",
            intent.subject()
        )
    })
}

/// Added to a refusal that could not be stored.
pub const CANNOT_BE_OVERRIDDEN: &str = "hookledger: this refusal could not be recorded, so neither \
    repeating the call nor `hookledger allow` lets it through. Tell the user; `hookledger doctor` \
    says more.";

/// Takes the place of the `restore` command in advice about a call that could not be stored.
pub const CANNOT_BE_RESTORED: &str = "hookledger: this call could not be recorded, so `restore \
    --before` cannot take it back. `hookledger history FILE` lists any versions that were kept \
    earlier. Tell the user.";
