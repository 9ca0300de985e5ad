//! `history`: commits or stashes that this session did not make would become unreachable.

use crate::guard::facts::{Facts, Orphan, OrphanKind};
use crate::guard::finding::{Entry, Finding};
use crate::settings::Rule;
use crate::util::text::quote;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    if let Some(failure) = &facts.history.failure {
        return cannot_tell(facts, failure);
    }

    let is_own = |orphan: &Orphan| {
        orphan
            .maker
            .as_ref()
            .is_some_and(|maker| maker.is_certainly(facts.actor))
    };
    let has_left = |orphan: &Orphan| {
        orphan
            .maker
            .as_ref()
            .is_some_and(|maker| facts.has_left(maker))
    };
    let is_lost = |orphan: &&Orphan| match orphan.kind {
        OrphanKind::AmendedCommit if has_left(orphan) => false,
        _ => !is_own(orphan) || orphan.loses_others_work,
    };
    let lost: Vec<&Orphan> = facts.history.orphans.iter().filter(is_lost).collect();
    let entries = lost.iter().map(|orphan| {
        let label = format!("{} {}", orphan.id.short(), quote(&orphan.subject, 60));
        if is_own(orphan) {
            Entry::plain(label, "yours, but made of others' uncommitted changes")
        } else {
            Entry {
                author: orphan.maker.clone(),
                ..Entry::plain(label, "")
            }
        }
    });

    let first = lost.first()?;
    let id = first.id.short();
    let (action, way_forward) = match first.kind {
        OrphanKind::PoppedStash => (
            "take a stash that this session did not make",
            "All worktrees share one stash; `git stash list` shows it.".into(),
        ),
        OrphanKind::DroppedStash => (
            "drop stashed work that this session did not make",
            format!("`git stash apply {id}` brings it back until git prunes it."),
        ),
        OrphanKind::AmendedCommit => (
            "fold changes into a commit that this session did not make",
            "A new commit leaves it as it is.".into(),
        ),
        OrphanKind::Commit => (
            "leave committed work that this session did not do on no branch",
            format!("`git branch NAME {id}` keeps them."),
        ),
    };
    let mut headline = format!("{} would {action}:", facts.subject);
    let mut way_forward: String = way_forward;
    if let Some(position) = facts.history.own_stash
        && matches!(
            first.kind,
            OrphanKind::PoppedStash | OrphanKind::DroppedStash
        )
    {
        way_forward = format!("Your own is `stash@{{{position}}}`. {way_forward}");
    }
    if let Some(doubt) = &facts.history.doubt {
        headline = format!("{} would {action}, {doubt}:", facts.subject);
        way_forward = format!("{} {way_forward}", doubt.remedy());
    }
    let finding = Finding::new(Rule::History, headline, entries)?.with_way_forward(way_forward);
    Some(finding.needing_user_if(!lost.iter().all(|orphan| has_left(orphan))))
}

fn cannot_tell(facts: &Facts<'_>, failure: &str) -> Option<Finding> {
    let headline = format!(
        "{} may make commits unreachable, and git could not say which:",
        facts.subject
    );
    // The words of a failure can differ between attempts, and a repeat must still count.
    let entry = Entry::plain(failure, "").with_key(&"git failed");
    let finding = Finding::new(Rule::History, headline, [entry])?
        .with_way_forward("`git log` and `git stash list` show what is there.")
        .repeat_if("nobody else's work would be lost");
    Some(finding)
}
