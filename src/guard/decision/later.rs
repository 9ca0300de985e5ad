//! What to say where there is no call to stop: after one has run, and at the end of a turn.

use std::collections::HashSet;

use crate::guard::facts::TurnFacts;
use crate::guard::finding::Finding;
use crate::guard::rules;
use crate::session::Context;
use crate::settings::{Mode, Rule, Settings};
use crate::util::text::list;

/// The advice to give. A call that has run cannot be refused, whatever a rule's mode.
pub fn decide_after_tool(
    mut findings: Vec<Finding>,
    context: &Context,
    settings: &Settings,
) -> Vec<Finding> {
    findings.retain(|finding| settings.mode(finding.rule, finding.declared_mode) != Mode::Off);
    only_news(findings, context)
}

/// Leaves out each entry that the actor was told before, or that an earlier finding has.
pub(super) fn only_news(mut advice: Vec<Finding>, context: &Context) -> Vec<Finding> {
    let mut said = HashSet::new();
    for finding in &mut advice {
        finding
            .entries
            .retain(|entry| !context.was_told(entry.key) && said.insert(entry.key));
    }
    advice.retain(|finding| !finding.entries.is_empty());
    advice
}

#[derive(Debug, Default)]
pub struct TurnDecision {
    /// The reasons why the turn must go on. With none, it ends.
    pub unmet: Vec<Finding>,
    /// Lines for the person.
    pub notices: Vec<String>,
}

/// A turn is made to go on only once, so after that `may_prolong` is false and the person is told.
pub fn decide_at_turn_end(
    turn: &TurnFacts<'_>,
    settings: &Settings,
    may_prolong: bool,
) -> TurnDecision {
    let prolongs = |mode: Mode| may_prolong && mode >= Mode::Confirm;
    let mut decision = TurnDecision::default();

    let mode = settings.mode_at_stop(Rule::Checks, None);
    if prolongs(mode)
        && let Some(finding) = rules::checks::judge_turn(turn)
    {
        decision.unmet.push(finding);
    } else if mode != Mode::Off
        && let Some(line) = rules::checks::line_for_person(turn)
    {
        decision.notices.push(line);
    }

    for finding in rules::path::judge_turn(turn) {
        let mode = settings.mode_at_stop(finding.rule, finding.declared_mode);
        if prolongs(mode) {
            decision.unmet.push(finding);
        } else if mode != Mode::Off {
            let labels = list(finding.entries.iter().map(|entry| &entry.label), 5);
            decision
                .notices
                .push(format!("hookledger: {} {labels}", finding.headline));
        }
    }
    decision
}
