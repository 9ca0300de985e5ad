//! `history`: commits or stashes that this session did not make would become unreachable.

use super::{Entry, Facts, Finding};
use crate::settings::Rule;
use crate::util::text::quote;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let first = facts.orphans.first()?;
    let entries = facts.orphans.iter().map(|orphan| Entry {
        author: orphan.maker.clone(),
        ..Entry::plain(
            format!("{} {}", orphan.id.short(), quote(&orphan.subject, 60)),
            if orphan.holds_others_work {
                "yours, but made of others' uncommitted changes"
            } else {
                ""
            },
        )
    });
    let (what, way_forward) = match (first.is_stash, first.is_applied) {
        (true, true) => (
            "take a stash that this session did not make",
            "All worktrees share one stash; `git stash list` shows it.".into(),
        ),
        (true, false) => (
            "drop stashed work that this session did not make",
            format!(
                "`git stash apply {}` brings it back until git prunes it.",
                first.id.short()
            ),
        ),
        _ => (
            "leave committed work that this session did not do on no branch",
            format!("`git branch NAME {}` keeps them.", first.id.short()),
        ),
    };
    Some(
        Finding::new(
            Rule::History,
            format!("{} would {what}:", facts.subject),
            entries,
        )?
        .way_forward(way_forward),
    )
}
