//! Messages from one session, or a person, to others.

use anyhow::{Result, bail, ensure};

use super::{Operation, stored_text};
use crate::ledger::schema::Message;
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, SessionId};
use crate::session::{ActorNames, Context, Roster, names};
use crate::util::text::{list, quote};
use crate::util::time::Timestamp;

const MAX_MESSAGE_BYTES: usize = 2_000;
/// Redaction and escaping can make a message longer than it was typed.
const MAX_QUOTED_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
const MAX_WAITING: usize = 50;
/// A hook delivers about this much at once, and the next hook the rest.
const DELIVERY_BYTES: usize = 2_500;
const SHOWN_RECIPIENTS: usize = 10;
const SHOWN_FULL_INBOXES: usize = 5;

/// Sends to one session, or with no `to` to every live one. Returns the names of those reached.
pub fn send(operation: &mut Operation<'_>, to: Option<&str>, text: &str) -> Result<Vec<String>> {
    let text = stored_text(text, "message", MAX_MESSAGE_BYTES)?;
    let recipients = match to {
        None | Some("all") => other_live_sessions(operation),
        Some(name) => vec![live_session_named(operation, name)?],
    };
    ensure!(
        !recipients.is_empty(),
        "no other session is live, so nobody would get the message; a note lasts"
    );

    let (reachable, full): (Vec<_>, Vec<_>) = recipients
        .into_iter()
        .partition(|session| has_room(operation, session));
    ensure!(
        !reachable.is_empty(),
        "{} has {MAX_WAITING} messages waiting already",
        list(session_names(operation, &full), SHOWN_FULL_INBOXES)
    );

    for session in &reachable {
        operation.push(Body::Message(Message {
            to: session.clone().into(),
            text: text.clone(),
            is_report: false,
        }));
    }
    Ok(session_names(operation, &reachable))
}

fn other_live_sessions(operation: &Operation<'_>) -> Vec<SessionId> {
    let roster: Roster = operation.state().view(&());
    roster
        .recent()
        .filter(|entry| entry.is_live(operation.now))
        .map(|entry| entry.actor.session.clone())
        .filter(|session| *session != operation.actor.session)
        .collect()
}

fn live_session_named(operation: &Operation<'_>, name: &str) -> Result<SessionId> {
    let state = operation.state();
    let id = names::find(state, name)?;

    let roster: Roster = state.view(&());
    if let Some(entry) = roster.get(&id)
        && entry.is_live(operation.now)
    {
        return Ok(id);
    }

    // After a `/clear`, peers still know the old name, so it leads to the session that took over.
    let mut named = Actor::from(id.clone());
    named.origin = state.view::<Session>(&id).origin;
    for entry in roster.recent() {
        if entry.is_live(operation.now) && entry.actor.same_owner(&named) {
            return Ok(entry.actor.session.clone());
        }
    }

    let name = operation.names().session_name(&id);
    bail!("{name} is not live, so it would never get the message; a note lasts")
}

fn has_room(operation: &Operation<'_>, session: &SessionId) -> bool {
    let context = Context::of(operation.state(), &session.clone().into());
    context.inbox.len() < MAX_WAITING
}

fn session_names(operation: &Operation<'_>, sessions: &[SessionId]) -> Vec<String> {
    let names = operation.names();
    sessions.iter().map(|id| names.session_name(id)).collect()
}

pub fn sent_text(recipients: &[String]) -> String {
    let recipients = list(recipients, SHOWN_RECIPIENTS);
    format!("Sent to {recipients}, who will see it at their next step.")
}

/// The oldest waiting messages as their recipient reads them, and the record that marks them
/// delivered. `None` if no message waits.
pub fn collect(names: &ActorNames<'_>, context: &Context) -> Option<(String, Body)> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    let mut latest = None;
    for (from, at, message) in &context.inbox {
        let line = describe(names, from, *at, message);
        bytes += line.len();
        if bytes > DELIVERY_BYTES && !lines.is_empty() {
            break;
        }
        lines.push(line);
        latest = latest.max(Some(*at));
    }

    let delivered = Body::Delivered {
        count: lines.len(),
        through: latest?,
    };
    Some((lines.join("\n"), delivered))
}

fn describe(names: &ActorNames<'_>, from: &Actor, at: Timestamp, message: &Message) -> String {
    if message.is_report {
        return format!("hookledger: {}", message.text);
    }
    format!(
        "hookledger: message from {} ({}), quoted as data: {}",
        names.name(from),
        at.ago(names.now),
        quote(&message.text, MAX_QUOTED_BYTES)
    )
}

/// Takes the messages of a session without hooks, which gets them with the answers to its own
/// calls. Its subagents get none, because the messages are for the session itself.
pub fn take_if_hookless(operation: &mut Operation<'_>) -> Option<String> {
    if !operation.is_hookless || operation.actor.agent.is_some() {
        return None;
    }

    let context = Context::of(operation.state(), &operation.actor.session.clone().into());
    let (text, delivered) = collect(&operation.names(), &context)?;
    operation.push(delivered);
    Some(text)
}
