//! Messages from one session, or a person, to others.

use anyhow::{Result, ensure};

use super::{Desk, stored_text};
use crate::base::text::{list, quote};
use crate::briefing::Who;
use crate::ledger::shared::Message;
use crate::ledger::views::{Context, Roster, Session};
use crate::ledger::{Actor, Body, SessionId, names};

const MAX_MESSAGE_BYTES: usize = 2_000;
const MAX_WAITING: usize = 50;
/// A hook hands over about this much at once, and the next hook the rest.
const DELIVERY_BYTES: usize = 2_500;

/// Sends to one session, or with no `to` to every live one. Returns their names.
pub fn send(desk: &mut Desk<'_>, to: Option<&str>, text: &str) -> Result<Vec<String>> {
    let text = stored_text(text, "message", MAX_MESSAGE_BYTES)?;
    let roster: Roster = desk.state().view(&());
    let mut live = roster
        .recent()
        .filter(|presence| presence.is_live(desk.now))
        .map(|presence| &presence.actor);
    let recipients: Vec<SessionId> = match to.filter(|name| *name != "all") {
        None => live
            .map(|actor| actor.session.clone())
            .filter(|session| *session != desk.actor.session)
            .collect(),
        Some(name) => {
            let id = names::find(desk.state(), name)?;
            let named = Actor {
                origin: desk.state().view::<Session>(&id).origin,
                ..id.clone().into()
            };
            // After a `/clear` the name that a peer knows leads to the session that took over.
            let is_live = roster
                .get(&id)
                .is_some_and(|presence| presence.is_live(desk.now));
            let successor = live.find(|actor| {
                is_live && actor.session == id || !is_live && actor.same_owner(&named)
            });
            ensure!(
                successor.is_some(),
                "{} is not live, so it would never get the message; a note lasts",
                desk.who().session_name(&id)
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
        Context::of(desk.state(), &session.clone().into())
            .inbox
            .len()
            < MAX_WAITING
    });
    let names = |desk: &Desk<'_>, sessions: &[SessionId]| {
        sessions
            .iter()
            .map(|session| desk.who().session_name(session))
            .collect::<Vec<_>>()
    };
    ensure!(
        !has_room.is_empty(),
        "{} has {MAX_WAITING} messages waiting already",
        list(names(desk, &full), 5)
    );
    has_room.iter().for_each(|session| {
        desk.push(Body::Message(Message {
            to: session.clone().into(),
            text: text.clone(),
            is_report: false,
        }))
    });
    Ok(names(desk, &has_room))
}

pub fn sent_text(names: &[String]) -> String {
    format!(
        "Sent to {}, who will see it at their next step.",
        list(names, 10)
    )
}

/// The oldest waiting messages as the recipient reads them, and the record that marks them delivered.
pub fn collect(who: &Who<'_>, context: &Context) -> Option<(String, Body)> {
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
pub fn take_if_hookless(desk: &mut Desk<'_>) -> Option<String> {
    let context = desk
        .is_hookless
        .then(|| Context::of(desk.state(), &desk.actor.session.clone().into()))?;
    let (text, delivered) =
        collect(&desk.who(), &context).filter(|_| desk.actor.agent.is_none())?;
    desk.push(delivered);
    Some(text)
}
