//! `discarded`: a call did remove others' uncommitted work.

use super::{Entry, Finding, Touch};
use crate::base::text::shell_word;
use crate::ledger::{Actor, CallId};
use crate::settings::Rule;

/// Up to this many paths are spelled out, so that the rest of the call's work stays as it is.
const MAX_NAMED: usize = 5;

/// `lost` is what the files held before the call. `typed` gives a path as the agent would have to type it.
pub fn judge(
    actor: &Actor,
    subject: &str,
    call: &CallId,
    lost: &[Touch],
    typed: impl Fn(&Touch) -> String,
) -> Option<Finding> {
    let lost: Vec<_> = lost.iter().filter_map(|touch| Some((touch, touch.others(actor).next()?))).collect();
    let entries = lost.iter().map(|(touch, author)| Entry::work(&call.0, touch, author));
    let headline = format!("{subject} removed uncommitted changes that this session did not make:");
    let named = lost
        .iter()
        .filter(|_| lost.len() <= MAX_NAMED)
        .map(|(touch, _)| format!(" {}", shell_word(&typed(touch))));
    let command = format!("`hookledger restore --before {}{}`", call.short(), named.collect::<String>());
    let way_forward =
        match lost.iter().all(|(touch, _)| touch.content.is_none_or(|content| content.version().is_some())) {
            true => format!("They were kept: {command} puts them back."),
            false => format!("Not all could be kept. {command} puts back those that were."),
        };
    Some(Finding::new(Rule::Discarded, headline, entries)?.way_forward(way_forward))
}
