//! What a hook has to say, before it is put into any host's form.

use crate::util::redact::redact;
use crate::util::text::shorten;

/// A hook's answer to an event. An empty one lets the agent go on, and prints nothing.
#[derive(Debug, Default)]
pub struct Reply {
    /// Paragraphs for the model.
    pub context: Vec<String>,
    /// Before a tool, the reasons to refuse the call. At the end of a turn, the reasons to go on.
    pub objections: Vec<String>,
    /// Before a tool, what the host is to ask the person, where [`Event::can_ask`](super::Event::can_ask).
    pub questions: Vec<String>,
    /// Paragraphs for the person, which cost no tokens.
    pub notices: Vec<String>,
}

/// The paragraphs as one redacted text, or `None` if there are none.
pub(super) fn join_redacted(paragraphs: &[String], max_bytes: usize) -> Option<String> {
    if paragraphs.is_empty() {
        return None;
    }
    let text = paragraphs.join("\n\n");
    Some(shorten(&redact(&text), max_bytes))
}
