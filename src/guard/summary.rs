//! Facts, findings and decisions in one line each, for the trace.

use super::decision::{Decision, Ruling};
use super::facts::{Facts, Touch};
use super::finding::Finding;
use crate::ledger::schema::Verdict;
use crate::session::Context;
use crate::settings::Settings;
use crate::util::text::list;

const MAX_ITEMS: usize = 10;

impl Facts<'_> {
    pub fn summary(&self) -> String {
        let describe = |touch: &Touch| {
            let whose = match touch.others(self.actor).next() {
                Some(author) if author.uncertain => {
                    format!("{} or the user", author.actor.session.id)
                }
                Some(author) => author.actor.session.id.clone(),
                None => "own".into(),
            };
            format!("{} ({whose})", touch.path)
        };
        format!(
            "uncommitted files reached [{}], without versions [{}], commits lost {}, \
             others' claims {}",
            list(self.touches.iter().map(describe), MAX_ITEMS),
            list(self.unversioned.iter().map(|dir| &dir.label), MAX_ITEMS),
            self.history.orphans.len(),
            self.claims.len()
        )
    }
}

/// Each finding's rule, and the mode that the settings give it.
pub fn summarize_findings(findings: &[Finding], settings: &Settings) -> String {
    let describe = |finding: &Finding| {
        let mode = settings.mode(finding.rule, finding.declared_mode);
        format!("{} (mode {mode:?})", finding.rule).to_lowercase()
    };
    format!("[{}]", list(findings.iter().map(describe), MAX_ITEMS))
}

impl Decision {
    pub fn summary(&self, context: &Context) -> String {
        let rules =
            |rulings: &[Ruling]| list(rulings.iter().map(|ruling| ruling.finding.rule), MAX_ITEMS);
        let is_early_repeat = |ruling: &Ruling| {
            ruling.verdict == Verdict::Refused && context.refusal(ruling.key).is_some()
        };
        match self {
            Self::Refuse(rulings) if rulings.iter().any(is_early_repeat) => format!(
                "refuse, by [{}]; it was repeated before the model can have read the refusal",
                rules(rulings)
            ),
            Self::Refuse(rulings) => format!("refuse, by [{}]", rules(rulings)),
            Self::Run { confirmed, advice } => {
                let advised = list(advice.iter().map(|finding| finding.rule), MAX_ITEMS);
                format!("run; confirmed [{}], advised [{advised}]", rules(confirmed))
            }
        }
    }
}
