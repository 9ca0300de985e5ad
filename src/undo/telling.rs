//! What an agent is told when one of its turns has been taken back, or brought back.

use crate::changes::Turn;
use crate::ledger::Actor;
use crate::ledger::schema::{Message, Undo};
use crate::util::text::{count, list, quote};

const SHOWN_PATHS: usize = 8;
const SHOWN_PROMPT_BYTES: usize = 100;

/// One for each session among `turns`, but for the `runner`'s own. `who` names whoever ran it.
pub(super) fn messages(
    turns: &[Turn],
    undo: &Undo,
    who: &str,
    runner: Option<&Actor>,
) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for turn in turns {
        let is_told = messages.iter().any(|message| message.to == turn.actor);
        let has_run_it = runner.is_some_and(|runner| *runner == turn.actor);
        if is_told || has_run_it || undo.paths.is_empty() {
            continue;
        }

        let own_turns = turns
            .iter()
            .filter(|other| other.actor == turn.actor)
            .count();
        let prompt = quote(&turn.prompt, SHOWN_PROMPT_BYTES);
        let what = match own_turns {
            1 if turn.prompt.is_empty() => "a turn of yours".to_owned(),
            1 => format!("your turn {prompt}"),
            _ => format!("{} of yours, up to {prompt},", count(own_turns, "turn")),
        };
        let paths = list(&undo.paths, SHOWN_PATHS);
        let text = if undo.redoes.is_some() {
            format!(
                "{who} brought {what} back with `hookledger redo`. Its changes are in the files again: {paths}."
            )
        } else {
            format!(
                "{who} took back {what} with `hookledger undo`. Its changes are no longer in these files: {paths}. \
                 Read them again before you edit them, and make those changes again only if you are asked to."
            )
        };
        messages.push(Message {
            to: turn.actor.clone(),
            text,
            is_report: true,
        });
    }
    messages
}
