//! A person lets a denied call through.

use anyhow::Result;

use crate::ledger::schema::{FindingRecord, Verdict, allow_code};
use crate::ledger::{Actor, Body, Ledger, Record, SessionId, State, Transaction};
use crate::session::ActorNames;
use crate::util::time::Timestamp;

/// A denial is answered soon after it is made, so older findings are not searched.
const MAX_FINDINGS_SEARCHED: usize = 2_000;

/// A finding that denied a call, and whose call that was.
pub struct Denial {
    pub actor: Actor,
    pub actor_name: String,
    pub finding: FindingRecord,
}

impl Denial {
    /// The finding's text without its last line, which tells the agent to ask for this.
    pub fn facts(&self) -> &str {
        let text = &self.finding.text;
        text.rsplit_once('\n').map_or(text, |(facts, _)| facts)
    }
}

/// Allows the call that `ledger` denied with `code`. `None` if it has no such denial.
pub fn allow(ledger: &Ledger, code: &str) -> Result<Option<Denial>> {
    let work = |transaction: &mut Transaction<'_>| -> Result<Option<Denial>> {
        let now = Timestamp::now();
        let Some(denial) = find_denial(transaction, code, now)? else {
            return Ok(None);
        };
        let allowance = Body::Allow {
            to: denial.actor.clone(),
            key: denial.finding.key,
        };
        transaction.push(Record::new(now, SessionId::person().into(), allowance));
        Ok(Some(denial))
    };

    match ledger.update(work) {
        Ok(updated) => updated.or_fail()?.value,
        // While the journal cannot be read, the hooks keep their denials in the spool.
        Err(unreadable) => match ledger.update_without_history(work).or_fail()?.value? {
            Some(denial) => Ok(Some(denial)),
            None => Err(unreadable),
        },
    }
}

fn find_denial(state: &State, code: &str, now: Timestamp) -> Result<Option<Denial>> {
    let mut found = None;
    let mut searched = 0;
    state.search_backwards(
        |line| line.kind() == "finding",
        |record| {
            if let Body::Finding(finding) = &record.body
                && finding.verdict == Verdict::Denied
                && allow_code(finding.key).eq_ignore_ascii_case(code)
            {
                found = Some(Denial {
                    actor: record.actor.clone(),
                    actor_name: ActorNames::new(state, now).name(&record.actor),
                    finding: finding.clone(),
                });
            }
            searched += 1;
            found.is_none() && searched < MAX_FINDINGS_SEARCHED
        },
    )?;
    Ok(found)
}
