//! What a hook has to say, and the one JSON object that the host accepts for it.

use serde_json::{Map, Value, json};

use super::{Event, Kind};
use crate::util::redact::redact;
use crate::util::text::shorten;

/// Both hosts move longer context into a file, which the model may never open.
const MAX_CONTEXT_BYTES: usize = 9_500;

#[derive(Debug, Default)]
pub struct Reply {
    /// For the model.
    pub context: Vec<String>,
    /// Before a tool, why the call is refused. At the end of a turn, why it goes on.
    pub objections: Vec<String>,
    /// For the person; it costs no tokens.
    pub notices: Vec<String>,
}

impl Reply {
    /// `None` when there is nothing to say. An unexpected field would make the host drop it all.
    pub fn encode(&self, event: Option<&Event>) -> Option<String> {
        let text = |parts: &[String]| {
            (!parts.is_empty())
                .then(|| Value::from(shorten(&redact(&parts.join("\n\n")), MAX_CONTEXT_BYTES)))
        };
        let (mut object, mut specific) = (Map::new(), Map::new());
        object.extend(text(&self.notices).map(|notice| ("systemMessage".to_owned(), notice)));
        let context =
            |parts: &[String]| text(parts).map(|context| ("additionalContext".to_owned(), context));
        match (event.map(|event| &event.kind), text(&self.objections)) {
            (Some(Kind::PreTool(_)), Some(reason)) => {
                specific.insert("permissionDecision".into(), json!("deny"));
                specific.insert("permissionDecisionReason".into(), reason);
                // A script can catch a refusal, but not its context.
                specific.extend(context(&[&self.objections[..], &self.context[..]].concat()));
            }
            (
                Some(Kind::Stop {
                    continued: false, ..
                }),
                Some(reason),
            ) => {
                object.extend([
                    ("decision".to_owned(), json!("block")),
                    ("reason".to_owned(), reason),
                ]);
            }
            (Some(kind), _) if kind.takes_context() => specific.extend(context(&self.context)),
            // Claude Code hands this event's output to its summariser, and nobody sees the others'.
            (
                Some(Kind::PreCompact | Kind::SessionEnd { .. } | Kind::Interrupt | Kind::Other),
                _,
            ) => {
                return None;
            }
            _ => {}
        }
        if let Some(event) = event.filter(|_| !specific.is_empty()) {
            specific.insert("hookEventName".into(), json!(event.name));
            object.insert("hookSpecificOutput".into(), specific.into());
        }
        (!object.is_empty()).then(|| Value::from(object).to_string())
    }
}

impl Kind {
    pub fn takes_context(&self) -> bool {
        matches!(
            self,
            Self::SessionStart(_)
                | Self::SubagentStart { .. }
                | Self::Prompt(_)
                | Self::PreTool(_)
                | Self::PostTool(..)
        )
    }

    /// Whether the person would see a notice.
    pub fn takes_notice(&self) -> bool {
        self.takes_context() || matches!(self, Self::Stop { .. })
    }
}
