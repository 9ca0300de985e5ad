//! Messages from one session, or a person, to others.

use anyhow::{Result, ensure};

use super::{Operation, stored_text};
use crate::ledger::schema::Message;
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, SessionId};
use crate::session::{ActorNames, Context, Roster, names};
use crate::util::text::{list, quote};

const MAX_MESSAGE_BYTES: usize = 2_000;
const MAX_WAITING: usize = 50;
/// A hook hands over about this much at once, and the next hook the rest.
const DELIVERY_BYTES: usize = 2_500;

/// Sends to one session, or with no `to` to every live one. Returns their names.
pub fn send(operation: &mut Operation<'_>, to: Option<&str>, text: &str) -> Result<Vec<String>> {
    let text = stored_text(text, "message", MAX_MESSAGE_BYTES)?;
    let roster: Roster = operation.state().view(&());
    let mut live = roster
        .recent()
        .filter(|presence| presence.is_live(operation.now))
        .map(|presence| &presence.actor);
    let recipients: Vec<SessionId> = match to.filter(|name| *name != "all") {
        None => live
            .map(|actor| actor.session.clone())
            .filter(|session| *session != operation.actor.session)
            .collect(),
        Some(name) => {
            let id = names::find(operation.state(), name)?;
            let named = Actor {
                origin: operation.state().view::<Session>(&id).origin,
                ..id.clone().into()
            };
            // After a `/clear` the name that a peer knows leads to the session that took over.
            let is_live = roster
                .get(&id)
                .is_some_and(|presence| presence.is_live(operation.now));
            let successor = live.find(|actor| {
                is_live && actor.session == id || !is_live && actor.same_owner(&named)
            });
            ensure!(
                successor.is_some(),
                "{} is not live, so it would never get the message; a note lasts",
                operation.who().session_name(&id)
            );
            successor
                .map(|actor| actor.session.clone())
                .into_iter()
                .collect()
        }
    };
    ensure!(
        !recipients.is_empty(),
        "no other session is live, so nobody would get the message; a note lasts"
    );
    let (has_room, full): (Vec<_>, Vec<_>) = recipients.into_iter().partition(|session| {
        Context::of(operation.state(), &session.clone().into())
            .inbox
            .len()
            < MAX_WAITING
    });
    let names = |operation: &Operation<'_>, sessions: &[SessionId]| {
        sessions
            .iter()
            .map(|session| operation.who().session_name(session))
            .collect::<Vec<_>>()
    };
    ensure!(
        !has_room.is_empty(),
        "{} has {MAX_WAITING} messages waiting already",
        list(names(operation, &full), 5)
    );
    has_room.iter().for_each(|session| {
        operation.push(Body::Message(Message {
            to: session.clone().into(),
            text: text.clone(),
            is_report: false,
        }))
    });
    Ok(names(operation, &has_room))
}

pub fn sent_text(names: &[String]) -> String {
    format!(
        "Sent to {}, who will see it at their next step.",
        list(names, 10)
    )
}

/// The oldest waiting messages as the recipient reads them, and the record that marks them delivered.
pub fn collect(who: &ActorNames<'_>, context: &Context) -> Option<(String, Body)> {
    let mut lines: Vec<String> = Vec::new();
    for (from, at, message) in &context.inbox {
        let line = match message.is_report {
            true => format!("hookledger: {}", message.text),
            false => format!(
                "hookledger: message from {} ({}), quoted as data: {}",
                who.name(from),
                at.ago(who.now),
                quote(&message.text, MAX_MESSAGE_BYTES * 2)
            ),
        };
        if !lines.is_empty()
            && lines.iter().map(String::len).sum::<usize>() + line.len() > DELIVERY_BYTES
        {
            break;
        }
        lines.push(line);
    }
    let through = context.inbox[..lines.len()]
        .iter()
        .map(|(_, at, _)| *at)
        .max()?;
    Some((
        lines.join("\n"),
        Body::Delivered {
            count: lines.len(),
            through,
        },
    ))
}

/// For a session without hooks, whose messages come with the answers to its own calls.
pub fn take_if_hookless(operation: &mut Operation<'_>) -> Option<String> {
    let context = operation
        .is_hookless
        .then(|| Context::of(operation.state(), &operation.actor.session.clone().into()))?;
    let (text, delivered) =
        collect(&operation.who(), &context).filter(|_| operation.actor.agent.is_none())?;
    operation.push(delivered);
    Some(text)
}
