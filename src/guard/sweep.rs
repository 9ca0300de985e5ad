//! `sweep`: `git add -A`, `commit -a` or `stash` would take in the files of a peer active since this session began.

use super::{Entry, Facts, Finding};
use crate::settings::Rule;
use crate::shell::How;
use crate::util::text::list;

pub(super) fn judge(facts: &Facts<'_>) -> Option<Finding> {
    let swept = || {
        facts.touches.iter().filter(|touch| {
            matches!(touch.how, How::Stage { .. } | How::Stash { .. }) && !touch.named
        })
    };
    let entries = swept().filter_map(|touch| {
        let is_active = |author: &&_| {
            facts
                .peer(author)
                .is_some_and(|(is_live, last_seen)| is_live || last_seen >= facts.session_began)
        };
        Some(Entry::work(
            "sweep",
            touch,
            touch.others(facts.actor).find(is_active)?,
        ))
    });
    let verb = if swept().any(|touch| matches!(touch.how, How::Stash { .. })) {
        "stash away"
    } else {
        "take in"
    };
    let finding = Finding::new(
        Rule::Sweep,
        format!(
            "{} would {verb} files that another session is working on:",
            facts.subject
        ),
        entries,
    )?;
    let way_forward = match facts.own_files() {
        own if own.is_empty() => "None of these files is yours alone.".to_owned(),
        own => format!("Naming your own files takes only those: {}.", list(own, 12)),
    };
    Some(
        finding
            .way_forward(way_forward)
            .unless("taking them all is what the user asked for"),
    )
}
