//! Whether a call may run.

use super::later::only_news;
use crate::guard::facts::Facts;
use crate::guard::finding::Finding;
use crate::guard::repeats::{Repeats, refusal_key};
use crate::ledger::schema::Verdict;
use crate::session::Refusal;
use crate::settings::{Mode, Rule, Settings};
use crate::util::time::Timestamp;

#[derive(Debug)]
pub enum Decision {
    /// For these reasons. Any advice waits for a call that runs.
    Refuse(Vec<Ruling>),
    Run {
        /// Findings that the agent has confirmed, or that a person has allowed or is being asked about.
        confirmed: Vec<Ruling>,
        advice: Vec<Finding>,
    },
}

/// The verdict on one finding that can stop a call.
#[derive(Debug)]
pub struct Ruling {
    pub finding: Finding,
    pub verdict: Verdict,
    /// See [`FindingRecord::key`](crate::ledger::schema::FindingRecord::key).
    pub key: u64,
    /// The journal says this already, as when a host sends one call twice.
    pub is_recorded: bool,
}

impl Decision {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refuse(_))
    }
}

pub fn decide(
    findings: Vec<Finding>,
    facts: &Facts<'_>,
    repeats: &Repeats,
    settings: &Settings,
    now: Timestamp,
) -> Decision {
    let mode_of = |finding: &Finding| settings.mode(finding.rule, finding.declared_mode);

    let mut rulings = Vec::new();
    let mut advice = Vec::new();
    for finding in join_discard_to_denial(findings, settings) {
        match mode_of(&finding) {
            Mode::Off => {}
            Mode::Advise => advice.push(finding),
            mode => rulings.push(rule_on(finding, mode, facts, repeats, now)),
        }
    }

    let (mut confirmed, mut refused): (Vec<Ruling>, Vec<Ruling>) = rulings
        .into_iter()
        .partition(|ruling| ruling.verdict == Verdict::Confirmed);
    let can_be_asked = refused
        .iter()
        .all(|ruling| ruling.verdict == Verdict::Refused);
    if facts.can_ask && can_be_asked && refused.iter().any(|ruling| ruling.finding.needs_user) {
        // If the person agrees, the call runs with no further hook, so it counts as running.
        confirmed.extend(refused.drain(..).map(|ruling| Ruling {
            verdict: Verdict::Asked,
            ..ruling
        }));
    }
    if !refused.is_empty() {
        return Decision::Refuse(refused);
    }

    // The agent has just read about these changes in the refusal that it is now confirming.
    let said = || confirmed.iter().flat_map(|ruling| &ruling.finding.entries);
    for finding in &mut advice {
        finding
            .entries
            .retain(|entry| !said().any(|other| entry.repeats(other)));
    }
    Decision::Run {
        advice: only_news(advice, facts.context),
        confirmed,
    }
}

/// A call that is denied as irreversible needs no confirmation for its discard as well. The files
/// become part of the denial, so that the person sees them, and allows the loss of no others.
fn join_discard_to_denial(mut findings: Vec<Finding>, settings: &Settings) -> Vec<Finding> {
    let position_of = |rule: Rule, least: Mode| {
        findings.iter().position(|finding| {
            finding.rule == rule && settings.mode(rule, finding.declared_mode) >= least
        })
    };
    if let Some(denial) = position_of(Rule::Irreversible, Mode::Deny)
        && let Some(discard) = position_of(Rule::Discard, Mode::Confirm)
    {
        let mut files = std::mem::take(&mut findings[discard].entries);
        let denied = &mut findings[denial].entries;
        files.retain(|file| !denied.iter().any(|entry| entry.repeats(file)));
        denied.append(&mut files);
        findings.remove(discard);
    }
    findings
}

fn rule_on(
    finding: Finding,
    mode: Mode,
    facts: &Facts<'_>,
    repeats: &Repeats,
    now: Timestamp,
) -> Ruling {
    let key = refusal_key(&finding, facts);
    let earlier = facts.context.refusal(key);
    let verdict = match earlier {
        Some(refusal) if refusal.allowed => Verdict::Confirmed,
        _ if mode == Mode::Deny => Verdict::Denied,
        // A confirmation lasts, since a host that escalates its sandbox sends the call once more.
        Some(refusal) if refusal.confirmed || repeats.was_read(refusal, now) => Verdict::Confirmed,
        _ => Verdict::Refused,
    };
    let says_the_same = |refusal: &Refusal| match verdict {
        Verdict::Confirmed => refusal.confirmed,
        _ => refusal.call.as_ref() == Some(facts.call),
    };
    Ruling {
        finding,
        verdict,
        key,
        is_recorded: earlier.is_some_and(says_the_same),
    }
}
