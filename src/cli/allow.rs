//! `hookledger allow`.

use anyhow::{Result, bail};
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
const SHOWN_CODE_BYTES: usize = 40;

/// Let a refused call through, for that agent and while the facts stay the same
#[derive(clap::Args)]
pub struct AllowArgs {
    /// The code in the refusal
    code: String,
}

/// A finding that denied a call, and the actor whose call it was.
struct Denial {
    actor: Actor,
    finding: FindingRecord,
}

impl AllowArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let (ledger, denial) = find_in_any_project(invocation, &self.code)?;
        let actor_name = record_allowance(&ledger, &denial)?;

        let Denial { actor, finding } = denial;
        if invocation.json {
            return console::json(&json!({
                "session": actor.session.id,
                "rule": finding.rule,
                "finding": finding.text,
            }));
        }

        // A finding's last line tells the agent to ask for this very command, so it is left out.
        let facts = match finding.text.rsplit_once('\n') {
            Some((facts, _)) => facts,
            None => &finding.text,
        };
        let facts = escape_controls(facts, "\n");
        console::say(format!("{facts}\nAllowed. Ask {actor_name} to try again."))
    }
}

/// The person's terminal may be in any directory, so this project is only the first one tried.
fn find_in_any_project(invocation: &Invocation, code: &str) -> Result<(Ledger, Denial)> {
    let mut ledgers = vec![invocation.writable_project()?.ledger];
    ledgers.extend(invocation.writable_home().ledgers());

    for ledger in ledgers {
        // One ledger that cannot be read must not hide a refusal in another.
        if let Ok(Some(denial)) = find_denial(&ledger, code.trim()) {
            return Ok((ledger, denial));
        }
    }
    bail!(
        "no refusal has the code {}",
        one_line(code, SHOWN_CODE_BYTES)
    )
}

fn find_denial(ledger: &Ledger, code: &str) -> Result<Option<Denial>> {
    let mut found = None;
    let mut searched = 0;
    ledger.read()?.search_backwards(
        |line| line.kind() == "finding",
        |record| {
            if let Body::Finding(finding) = &record.body
                && finding.verdict == Verdict::Denied
                && allow_code(finding.key).eq_ignore_ascii_case(code)
            {
                found = Some(Denial {
                    actor: record.actor.clone(),
                    finding: finding.clone(),
                });
            }
            searched += 1;
            found.is_none() && searched < SEARCHED_FINDINGS
        },
    )?;
    Ok(found)
}

/// Returns the name of the actor that may now go ahead.
fn record_allowance(ledger: &Ledger, denial: &Denial) -> Result<String> {
    let mut transaction = ledger.begin_exclusive()?;
    let now = Timestamp::now();
    let actor_name = ActorNames::new(&transaction, now).name(&denial.actor);

    let allowance = Body::Allow {
        to: denial.actor.clone(),
        key: denial.finding.key,
    };
    transaction.push(Record::new(now, SessionId::person().into(), allowance));
    transaction.commit()?;
    Ok(actor_name)
}
