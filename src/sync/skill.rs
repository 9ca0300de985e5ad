//! One of Claude Code's commands or skills as a Codex skill.

use anyhow::Result;

use super::files::file_name;
use super::front_matter::Document;
use super::losses::{Losses, request_about_tools};
use crate::util::fingerprint;
use crate::util::text::{is_listed, one_line, shorten};

// Codex refuses a skill with a longer name or description.
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1_024;

const YAML_WORDS: &str = "true false null yes no on off";

pub(super) const COMMAND_PREFIX: &str = "source-command-";
pub(super) const ONLY_USER_INVOKES: &str = "disable-model-invocation";

pub(super) struct Skill {
    pub name: String,
    /// Whether the model may use it without being told to.
    pub is_offered_to_model: bool,
    description: String,
    instructions: String,
}

impl Skill {
    /// `source_dir` is the directory of the document, from the project's root.
    pub fn from_claude(
        name: &str,
        source_dir: &str,
        mut document: Document,
        losses: &mut Losses,
    ) -> Self {
        let mut description = document.take_description(name.trim_start_matches(COMMAND_PREFIX));
        if let Some(occasion) = document.fields.remove("when_to_use") {
            description = format!("{description} {occasion}");
        }
        if description.len() > MAX_DESCRIPTION_BYTES {
            losses.dropped.push("the end of the description".into());
        }

        // Codex expands neither arguments nor commands, so the model is told what they mean.
        let mut instructions = explain_arguments(&mut document);
        instructions += &explain_variables(&document.body, source_dir);
        if document.body.contains("!`") || document.body.contains("```!") {
            instructions += "Where a command follows `!`, run it and use its output.\n\n";
            losses
                .dropped
                .push("!`command` (the model is asked to run it)".into());
        }
        instructions += &request_about_tools(&document);
        instructions += &document.body;

        let is_offered_to_model = !document.take_restriction(ONLY_USER_INVOKES);
        losses.add_unused_fields(&document);
        Self {
            name: skill_name(name),
            is_offered_to_model,
            description: shorten(&description, MAX_DESCRIPTION_BYTES),
            instructions,
        }
    }

    /// The text of `SKILL.md`, with the comment `mark` in its front matter.
    pub fn render(&self, mark: &str) -> Result<String> {
        let instructions = &self.instructions;

        // A JSON string is also a YAML string. Bare, a name such as `404` or `no` would not be one.
        let description = serde_json::to_string(&self.description)?;
        let is_plain =
            self.name.starts_with(char::is_alphabetic) && !is_listed(YAML_WORDS, &self.name);
        let name = if is_plain {
            self.name.clone()
        } else {
            serde_json::to_string(&self.name)?
        };
        Ok(format!(
            "---\n{mark}\nname: {name}\ndescription: {description}\n---\n\n{instructions}"
        ))
    }
}

/// A name that is too long is cut, and ends in a hash so that it stays unique.
fn skill_name(full_name: &str) -> String {
    let name = file_name(full_name);
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }

    let stem = full_name.strip_prefix(COMMAND_PREFIX).unwrap_or(full_name);
    let suffix = format!("-{:06x}", fingerprint(stem) >> 40);
    let kept = name.floor_char_boundary(MAX_NAME_BYTES - suffix.len());
    format!("{}{suffix}", &name[..kept])
}

/// A paragraph on `$ARGUMENTS`, or nothing if the document takes none.
fn explain_arguments(document: &mut Document) -> String {
    let hint = document.fields.remove("argument-hint");
    let names = document.fields.remove("arguments");
    let body = &document.body;
    let mut after_dollars = body.split('$').skip(1);
    let has_positions = after_dollars.any(|rest| {
        rest.starts_with(|c: char| c.is_ascii_digit()) || rest.starts_with("ARGUMENTS[")
    });
    if hint.is_none() && names.is_none() && !has_positions && !body.contains("$ARGUMENTS") {
        return String::new();
    }

    let mut text = String::from("`$ARGUMENTS` stands for what the user wrote with this skill.");
    if has_positions {
        text += " Its words count from zero: `$0` or `$ARGUMENTS[0]` is the first, `$1` is the \
                 second, and so on. Words in quotes count as one.";
    }
    if let Some(names) = names {
        let names = names.split([',', ' ']).filter(|name| !name.is_empty());
        let variables: Vec<String> = names.map(|name| format!("`${name}`")).collect();
        text += &format!(" Its words are, in order: {}.", variables.join(", "));
    }
    if let Some(hint) = hint {
        text += &format!(" Expected: {hint}");
    }
    text + "\n\n"
}

/// A paragraph on each of Claude Code's variables that `body` uses.
fn explain_variables(body: &str, source_dir: &str) -> String {
    let skill_dir = format!(
        "`{}` in the project's root",
        one_line(source_dir, usize::MAX)
    );
    let meanings = [
        ("CLAUDE_SKILL_DIR", skill_dir.as_str()),
        ("CLAUDE_PROJECT_DIR", "the project's root"),
        ("CLAUDE_SESSION_ID", "the shell's `$CODEX_SESSION_ID`"),
    ];

    let mut text = String::new();
    for (variable, meaning) in meanings {
        if body.contains(variable) {
            text += &format!("`${{{variable}}}` stands for {meaning}.\n\n");
        }
    }
    text
}
