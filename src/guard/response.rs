//! From a decision to the reply that states it and the records that remember it.

use super::decision::{Decision, Ruling, TurnDecision};
use super::finding::Finding;
use super::wording::Wording;
use crate::host::{Event, Reply};
use crate::ledger::Body;
use crate::ledger::schema::{FindingRecord, Verdict, allow_code};
use crate::settings::Rule;
use crate::util::fingerprint;

/// Of a finding with more entries than this, only these are remembered as told.
const MAX_TOLD_ENTRIES: usize = 500;

#[derive(Default)]
pub struct Response {
    pub reply: Reply,
    pub records: Vec<Body>,
    pub promises: Promises,
}

/// The sentences of a reply that hold only if its records are stored: how to confirm a call, or
/// how to take one back.
#[derive(Default)]
pub struct Promises(Vec<String>);

impl Promises {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, promise: String) {
        self.0.push(promise);
    }

    pub fn withdraw_from(&self, texts: &mut [String]) {
        for text in texts {
            for promise in &self.0 {
                if let Some(rest) = text.strip_suffix(promise) {
                    *text = rest.trim_end().to_owned();
                }
            }
        }
    }
}

impl Response {
    /// `is_shell` chooses between "the same command" and "the same edit".
    pub fn before_tool(
        decision: &Decision,
        wording: &Wording<'_>,
        event: &Event,
        is_shell: bool,
    ) -> Self {
        let mut response = Self::default();
        match decision {
            Decision::Refuse(rulings) => {
                for ruling in rulings {
                    let promise = how_to_override(ruling, is_shell);
                    let text = wording.refusal(&ruling.finding, &promise);
                    response.promises.add(promise.trim_start().to_owned());
                    response.record_ruling(ruling, &text, event);
                    response.reply.objections.push(text);
                }
            }
            Decision::Run { confirmed, advice } => {
                for ruling in confirmed {
                    let finding = &ruling.finding;
                    let text = wording.finding(finding);
                    response.record_ruling(ruling, &text, event);
                    if ruling.verdict == Verdict::Asked {
                        let headline = format!("hookledger: {}", finding.headline);
                        response.reply.questions.push(wording.text(
                            &headline,
                            &finding.entries,
                            "",
                        ));
                        response
                            .reply
                            .context
                            .push(format!("{text}\nThe user has been asked."));
                    }
                }
                response.add_advice(advice, wording);
            }
        }
        response
    }

    pub fn after_tool(advice: &[Finding], wording: &Wording<'_>) -> Self {
        let mut response = Self::default();
        response.add_advice(advice, wording);
        // After a call, all ways forward but that of `overlap` are a `restore` of that call.
        let restoring = advice
            .iter()
            .filter(|finding| finding.rule != Rule::Overlap);
        let ways_forward = restoring.map(|finding| finding.way_forward.clone());
        response.promises.0.extend(ways_forward);
        response
    }

    pub fn at_turn_end(decision: &TurnDecision, wording: &Wording<'_>) -> Self {
        let mut response = Self::default();
        for finding in &decision.unmet {
            let text = wording.finding(finding);
            response.records.push(Body::Finding(finding_record(
                finding,
                Verdict::Prolonged,
                0,
                &text,
            )));
            response.reply.objections.push(text);
        }
        response.reply.notices = decision.notices.clone();
        response
    }

    fn record_ruling(&mut self, ruling: &Ruling, text: &str, event: &Event) {
        if !ruling.is_recorded {
            self.records.push(Body::Finding(FindingRecord {
                // A model request after this point shows that the refusal was read.
                transcript_length: event.transcript_length(),
                ..finding_record(&ruling.finding, ruling.verdict, ruling.key, text)
            }));
        }
    }

    fn add_advice(&mut self, advice: &[Finding], wording: &Wording<'_>) {
        for finding in advice {
            let text = wording.finding(finding);
            let keys: Vec<u64> = finding
                .entries
                .iter()
                .map(|entry| entry.key)
                .take(MAX_TOLD_ENTRIES)
                .collect();
            let record = finding_record(finding, Verdict::Advised, fingerprint(&keys), &text);
            self.records.push(Body::Finding(record));
            self.records.push(Body::Told { keys });
            self.reply.context.push(text);
        }
    }
}

fn finding_record(finding: &Finding, verdict: Verdict, key: u64, text: &str) -> FindingRecord {
    FindingRecord {
        rule: finding.rule.to_string(),
        verdict,
        key,
        text: text.into(),
        transcript_length: None,
    }
}

fn how_to_override(ruling: &Ruling, is_shell: bool) -> String {
    if ruling.verdict == Verdict::Denied {
        let code = allow_code(ruling.key);
        return format!(
            "Only the user can let this through, by running `hookledger allow {code}` in their \
             own terminal."
        );
    }
    let again = if is_shell {
        "run the same command again"
    } else {
        "make the same edit again"
    };
    let repeat = format!("If {}, {again}.", ruling.finding.repeat_condition);
    if ruling.finding.needs_user {
        format!("\nThis work is the user's or a live session's, so ask the user first. {repeat}")
    } else {
        repeat
    }
}
