//! `hookledger allow`.

use anyhow::{Result, bail};
use serde_json::json;

use super::console;
use super::invocation::Invocation;
use crate::guard::allow::{Denial, allow};
use crate::util::text::{escape_controls, one_line};

const SHOWN_CODE_BYTES: usize = 40;

/// Let a refused call through, for that agent and while the facts stay the same
#[derive(clap::Args)]
pub struct AllowArgs {
    /// The code in the refusal
    code: String,
}

impl AllowArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let denial = allow_in_any_project(invocation, self.code.trim())?;
        if invocation.json {
            return console::json(&json!({
                "session": denial.actor.session.id,
                "rule": denial.finding.rule,
                "finding": denial.finding.text,
            }));
        }
        let facts = escape_controls(denial.facts(), "\n");
        console::say(format!(
            "{facts}\nAllowed. Ask {} to try again.",
            denial.actor_name
        ))
    }
}

/// The person's terminal may be in any directory, so this project is only the first one tried.
fn allow_in_any_project(invocation: &Invocation, code: &str) -> Result<Denial> {
    let mut ledgers = vec![invocation.writable_project()?.ledger];
    ledgers.extend(invocation.writable_home().ledgers());

    // One ledger that fails must not hide a refusal in another.
    let mut failure = None;
    for ledger in ledgers.iter().filter(|ledger| ledger.exists()) {
        match allow(ledger, code) {
            Ok(Some(denial)) => return Ok(denial),
            Ok(None) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    let code = one_line(code, SHOWN_CODE_BYTES);
    match failure {
        Some(error) => Err(error.context(format!("no refusal with the code {code} was allowed"))),
        None => bail!("no refusal has the code {code}"),
    }
}
