//! A prompt: the user's request is recorded in their own words, and notes on it are recalled.

use anyhow::Result;

use super::context::Hook;
use super::delivery;
use super::program::Program;
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::notes::{self, Reminder};
use crate::util::redact::redact_and_shorten;

/// `hookledger-prompt`.
#[doc(hidden)]
pub const PROMPT: Program = Program {
    name: "prompt",
    events: &["UserPromptSubmit"],
    handle,
};

const MAX_PROMPT_BYTES: usize = 4_000;

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::Prompt(prompt) = &hook.event.kind else {
        return Ok(());
    };
    // A prompt that the host wrote itself still begins a turn, and is recorded without words.
    let text = redact_and_shorten(prompt.as_deref().unwrap_or_default(), MAX_PROMPT_BYTES);
    let project = &hook.project;

    let updated = hook.update(project, |transaction| {
        let participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return Vec::new();
        }
        let mut texts = delivery::waiting(hook, project, &participant, transaction);

        let notes = notes::for_prompt(project, transaction, &text);
        let reminder = Reminder::of(notes, transaction, &participant.actor);
        texts.extend(delivery::tell(
            reminder.text,
            reminder.told,
            &participant,
            transaction,
        ));

        transaction.push(participant.event_record(Body::Prompt { text: text.clone() }));
        texts
    });
    reply.context = updated.value;
    Ok(())
}
