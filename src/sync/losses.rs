//! What a conversion cannot carry over to Codex.

use super::front_matter::{Document, show_field};
use crate::util::text::is_listed;

/// The fields by which Claude Code limits what an agent or a skill can do. Codex enforces none of
/// them. It reads a `sandbox_mode` in an agent's file, but gives the agent the session's sandbox.
const RESTRICTIONS: &str =
    "tools disallowedTools disallowed-tools permissionMode maxTurns hooks isolation";
/// With these values, such a field restricts nothing.
const UNRESTRICTED: &str = "* acceptEdits bypassPermissions";

/// Each entry is worded for the person.
#[derive(Default)]
pub(super) struct Losses {
    /// Everything that Codex has no equivalent of.
    pub dropped: Vec<String>,
    /// Those of them without which Codex allows more than Claude Code does.
    pub unenforced: Vec<String>,
}

impl Losses {
    /// Adds the fields that the conversion did not take from `document`.
    pub fn add_unused_fields(&mut self, document: &Document) {
        for (key, value) in &document.fields {
            let field = show_field(key, value);
            if is_listed(RESTRICTIONS, key) && !is_listed(UNRESTRICTED, value) {
                self.unenforced.push(field.clone());
            }
            self.dropped.push(field);
        }
    }
}

/// Paragraphs that ask the model to keep to the document's tools, since nothing makes it.
pub(super) fn request_about_tools(document: &Document) -> String {
    let mut text = String::new();
    for (key, value) in &document.fields {
        match key.as_str() {
            "tools" if !is_listed(UNRESTRICTED, value) => {
                text += &format!("Do only what these tools of Claude Code can do: {value}.\n\n");
            }
            "disallowedTools" | "disallowed-tools" => {
                text += &format!("Do nothing that needs these tools of Claude Code: {value}.\n\n");
            }
            "permissionMode" if value == "plan" => text += "Change no files.\n\n",
            _ => {}
        }
    }
    text
}
