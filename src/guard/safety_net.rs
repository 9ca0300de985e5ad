//! A known discard that cannot be judged or kept is refused, since a failure is no permission.

use std::path::Path;

use anyhow::{Result, bail};

use super::facts::{Facts, Touch, is_discard};
use crate::changes::Intent;
use crate::ledger::schema::VersionId;
use crate::project::Project;
use crate::settings::{Mode, Rule, Settings};
use crate::shell::{How, Write};
use crate::worktree::Hint;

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
    let root = Path::new(&write.target.root);
    is_discard(write.how)
        || (write.how == How::Overwrite && (root.starts_with("/dev") || root.exists()))
}

/// The versions that would be the only copies of their content once a call has run.
pub struct AtStake {
    pub has_versions: bool,
    /// Some of them are others' work, which the settings do not let go unkept.
    pub must_be_kept: bool,
}

/// Makes sure that what a call is about to destroy can be restored, even after a power cut.
/// This fails if that cannot be done for others' work.
pub fn secure_versions(
    project: &Project,
    facts: &Facts<'_>,
    settings: &Settings,
) -> Result<AtStake> {
    let others: Vec<&Touch> = facts.work_at_risk().iter().map(|work| work.touch).collect();
    let is_guarded = settings.mode(Rule::Irreversible, None) >= Mode::Confirm;
    let mut versions = Vec::new();

    // An agent that overwrites its own file is not worth the wait for the disk.
    let own = facts
        .touches
        .iter()
        .filter(|touch| touch.is_discard() && touch.others(facts.actor).next().is_none());
    for touch in own {
        if let Some(version) = version_of(touch) {
            if !project.versions.has(version) {
                keep_again(project, touch);
            }
            versions.push(version);
        }
    }

    let own_count = versions.len();
    for touch in others {
        let Some(version) = version_of(touch) else {
            continue;
        };
        if let Err(error) = ensure_intact(project, touch, version)
            && is_guarded
        {
            bail!("{} could not be kept: {error:#}", touch.path);
        }
        versions.push(version);
    }

    project.versions.sync(&versions);
    Ok(AtStake {
        has_versions: !versions.is_empty(),
        must_be_kept: is_guarded && versions.len() > own_count,
    })
}

fn version_of(touch: &Touch) -> Option<VersionId> {
    touch.content?.version()
}

/// A scan's cache does not notice that a version was deleted or damaged.
fn ensure_intact(project: &Project, touch: &Touch, version: VersionId) -> Result<()> {
    let versions = &project.versions;
    // `hookledger hook --explain` stores nothing, and a person may have had the content forgotten.
    if !project.ledger.is_writable() || versions.read(version).is_ok() {
        return Ok(());
    }
    versions.remove(version)?;
    keep_again(project, touch);
    versions.read(version).map(drop)
}

fn keep_again(project: &Project, touch: &Touch) {
    let worktree = &project.worktree;
    if !touch.staged_only {
        worktree.inspect(&touch.path, Hint::default(), &project.versions);
    } else if let Some(repository) = worktree.repository_of(&touch.path)
        && let Some(staged) = touch.content
    {
        project.versions.keep_staged(&repository, staged);
    }
}

/// The refusal of a call that the rules let through, but whose loss could not be undone.
pub fn refusal_if_unkept(intent: &Intent, cause: &str) -> String {
    format!(
        "hookledger: {} would discard others' uncommitted changes, and they could not be restored \
         afterwards:\n  {cause}\nTell the user; `hookledger doctor` says more.",
        intent.subject()
    )
}
