//! A reply as the one JSON object that the hosts accept.
//!
//! A host drops the whole object if it has a field that the event does not allow.

use serde_json::{Map, Value, json};

use crate::host::reply::join_redacted;
use crate::host::{Event, Kind, Reply};

/// The hosts move longer context into a file, which the model may never open.
const MAX_TEXT_BYTES: usize = 9_500;

pub(in crate::host) fn encode(reply: &Reply, event: Option<&Event>) -> Option<String> {
    // Nobody sees the output of these events, and Claude Code hands PreCompact's to its summariser.
    if event.is_some_and(|event| !event.kind.takes_notice()) {
        return None;
    }

    let mut object = Map::new();
    if let Some(notice) = text(&reply.notices) {
        object.insert("systemMessage".into(), notice.into());
    }

    if let Some(event) = event {
        if let Some(reason) = reason_to_go_on(reply, event) {
            object.insert("decision".into(), "block".into());
            object.insert("reason".into(), reason.into());
        }
        let decision = refusal(reply, event).or_else(|| question(reply, event));
        if let Some(mut output) = decision.or_else(|| context(reply, event)) {
            output["hookEventName"] = event.name.as_str().into();
            object.insert("hookSpecificOutput".into(), output);
        }
    }

    if object.is_empty() {
        return None;
    }
    Some(Value::Object(object).to_string())
}

/// A refusal with all that there is to say in its reason, for a host that takes no context with it.
pub(in crate::host) fn encode_bare_refusal(reply: &Reply) -> Option<String> {
    let output = json!({
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": objections_and_context(reply)?,
    });
    Some(json!({"hookSpecificOutput": output}).to_string())
}

fn objections_and_context(reply: &Reply) -> Option<String> {
    text(&[reply.objections.as_slice(), reply.context.as_slice()].concat())
}

fn text(paragraphs: &[String]) -> Option<String> {
    join_redacted(paragraphs, MAX_TEXT_BYTES)
}

/// A turn is made to go on only once, so that it cannot loop.
fn reason_to_go_on(reply: &Reply, event: &Event) -> Option<String> {
    match event.kind {
        Kind::Stop { continued, .. } if !continued => text(&reply.objections),
        _ => None,
    }
}

fn refusal(reply: &Reply, event: &Event) -> Option<Value> {
    if !matches!(event.kind, Kind::PreTool(_)) {
        return None;
    }
    let reason = text(&reply.objections)?;

    // A script can catch a refusal unread, so the reason goes to the model as context too.
    Some(json!({
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
        "additionalContext": objections_and_context(reply),
    }))
}

fn question(reply: &Reply, event: &Event) -> Option<Value> {
    if !event.can_ask || !matches!(event.kind, Kind::PreTool(_)) {
        return None;
    }
    Some(json!({
        "permissionDecision": "ask",
        "permissionDecisionReason": text(&reply.questions)?,
        "additionalContext": text(&reply.context).unwrap_or_default(),
    }))
}

fn context(reply: &Reply, event: &Event) -> Option<Value> {
    if !event.kind.takes_context() {
        return None;
    }
    let context = text(&reply.context)?;
    Some(json!({"additionalContext": context}))
}
