use anyhow::{Context, Result};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use crate::ledger::schema::{FindingRecord, Verdict, allow_code};
use crate::ledger::{Actor, Body, Ledger, Record, SessionId};
use crate::session::ActorNames;
use crate::util::text::{escape_controls, one_line};
use crate::util::time::Timestamp;

/// A refusal is answered soon after it is made, so older ones are not searched for.
const SEARCHED_FINDINGS: usize = 2_000;

/// Let a refused call through, for that agent and while the facts stay the same
#[derive(clap::Args)]
pub struct Args {
    /// The code in the refusal
    code: String,
}

impl Args {
    fn find_in(&self, ledger: &Ledger) -> Option<(Actor, FindingRecord)> {
        let (mut found, mut searched) = (None, 0);
        let search = ledger.read().ok()?.search_backwards(
            |line| line.kind() == "finding",
            |record| {
                if let Body::Finding(finding) = &record.body
                    && finding.verdict == Verdict::Denied
                    && allow_code(finding.key).eq_ignore_ascii_case(self.code.trim())
                {
                    found = Some((record.actor.clone(), finding.clone()));
                }
                searched += 1;
                found.is_none() && searched < SEARCHED_FINDINGS
            },
        );
        search.ok().and(found)
    }

    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        // The person's other terminal may be in any directory.
        let mut ledgers = [invocation.writable_project()?.ledger]
            .into_iter()
            .chain(invocation.writable_home().ledgers());
        let found = ledgers.find_map(|ledger| Some((self.find_in(&ledger)?, ledger)));
        let ((actor, finding), ledger) = found
            .with_context(|| format!("no refusal has the code {}", one_line(&self.code, 40)))?;
        let (mut transaction, now) = (ledger.begin_exclusive()?, Timestamp::now());
        let name = ActorNames::new(&transaction, now).name(&actor);
        transaction.push(Record::new(
            now,
            SessionId::person().into(),
            Body::Allow {
                to: actor.clone(),
                key: finding.key,
            },
        ));
        transaction.commit()?;
        if invocation.json {
            return console::json(
                &json!({"session": actor.session.id, "rule": finding.rule, "finding": finding.text}),
            );
        }
        let facts = finding
            .text
            .rsplit_once('\n')
            .map_or(&*finding.text, |(facts, _)| facts);
        console::say(format!(
            "{}\nAllowed. Ask {name} to try again.",
            escape_controls(facts, "\n")
        ))
    }
}
