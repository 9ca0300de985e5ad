//! UserPromptSubmit: the user's request is recorded in their own words.

use anyhow::Result;

use super::{Hook, Program};
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::notes;
use crate::util::redact::redact_and_shorten;

pub const PROGRAM: Program = Program {
    name: "prompt",
    events: &["UserPromptSubmit"],
    handle,
};

const MAX_PROMPT_BYTES: usize = 4_000;

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::Prompt(prompt) = &hook.event.kind else {
        return Ok(());
    };
    let text = prompt
        .as_deref()
        .map(|text| redact_and_shorten(text, MAX_PROMPT_BYTES))
        .unwrap_or_default();
    let mut transaction = hook.project.ledger.begin()?;
    let visit = hook.visit(&hook.project, &mut transaction);
    if visit.is_repeat() {
        return Ok(());
    }
    visit.deliver(&mut transaction, reply);
    let found = notes::for_prompt(&hook.project, &transaction, &text);
    visit.recall(&mut transaction, found, reply);
    transaction.push(visit.event_record(Body::Prompt { text }));
    transaction.commit()
}
