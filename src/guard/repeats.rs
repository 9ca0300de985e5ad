//! Whether a call repeats one that was refused, and whether the model had read the refusal.
//!
//! A script can catch a refusal and retry without the model ever seeing it. So a repeat counts
//! only after a new model request, which the host's transcript shows.

use std::collections::HashMap;
use std::time::Duration;

use crate::guard::facts::Facts;
use crate::guard::finding::Finding;
use crate::host::Event;
use crate::session::Refusal;
use crate::util::fingerprint;
use crate::util::time::Timestamp;

/// Where no transcript tells, a repeat this long after a refusal is taken to have read it.
const READING_TIME: Duration = Duration::from_secs(1);

/// A refusal is for one actor, one rule, one call's text and one set of facts.
pub(super) fn refusal_key(finding: &Finding, facts: &Facts<'_>) -> u64 {
    let entries: Vec<u64> = finding.entries.iter().map(|entry| entry.key).collect();
    fingerprint(&(facts.actor, finding.rule, facts.identity, entries))
}

/// By a refusal's key, whether the transcript shows a model request since it. A refusal of which
/// no transcript tells is absent.
#[derive(Debug, Default)]
pub struct Repeats(pub(super) HashMap<u64, bool>);

impl Repeats {
    /// This reads the transcript, but only if the call was refused before.
    pub fn look_up(findings: &[Finding], facts: &Facts<'_>, event: &Event) -> Self {
        let mut repeats = HashMap::new();
        for finding in findings {
            if let Some(refusal) = facts.context.refusal(refusal_key(finding, facts))
                && !refusal.confirmed
                && !refusal.allowed
                && let Some(is_new) = event.has_new_request(
                    refusal.call.as_ref(),
                    refusal.transcript_length,
                    facts.call,
                )
            {
                repeats.insert(refusal.key, is_new);
            }
        }
        Self(repeats)
    }

    pub(super) fn was_read(&self, refusal: &Refusal, now: Timestamp) -> bool {
        // The distance is taken either way round, in case the clock was set back.
        let elapsed = now.since(refusal.at).max(refusal.at.since(now));
        self.0
            .get(&refusal.key)
            .copied()
            .unwrap_or(elapsed >= READING_TIME)
    }
}
