//! One of Claude Code's commands as a Codex skill.

use anyhow::Result;

use super::files::file_name;
use super::front_matter::Document;
use crate::util::fingerprint;
use crate::util::text::shorten;

// Codex refuses a skill with a longer name or description.
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1_024;

pub(super) struct Skill {
    pub name: String,
    description: String,
    instructions: String,
}

impl Skill {
    /// `dropped` gets whatever has no equivalent in Codex.
    pub fn from_command(stem: &str, mut command: Document, dropped: &mut Vec<String>) -> Self {
        let mut description = command.take_description();
        if description.is_empty() {
            description = stem.to_owned();
        }
        if description.len() > MAX_DESCRIPTION_BYTES {
            dropped.push("the end of the description".into());
        }

        // Codex expands neither arguments nor commands, so the model is told what they mean.
        let mut instructions = explain_arguments(&mut command);
        if command.body.contains("!`") {
            instructions += "Where a command follows `!`, run it and use its output.\n\n";
            dropped.push("!`command` (the model is asked to run it)".into());
        }
        instructions += &command.body;

        dropped.extend(command.unused_fields());
        Self {
            name: skill_name(stem),
            description: shorten(&description, MAX_DESCRIPTION_BYTES),
            instructions,
        }
    }

    /// The text of `SKILL.md`, with the comment `mark` in its front matter.
    pub fn render(&self, mark: &str) -> Result<String> {
        let Self {
            name, instructions, ..
        } = self;

        // A JSON string is also a YAML string.
        let description = serde_json::to_string(&self.description)?;
        Ok(format!(
            "---\n{mark}\nname: {name}\ndescription: {description}\n---\n\n{instructions}"
        ))
    }
}

/// A name that is too long is cut, and ends in a hash so that it stays unique.
fn skill_name(stem: &str) -> String {
    let name = format!("source-command-{}", file_name(stem));
    if name.len() <= MAX_NAME_BYTES {
        return name;
    }

    let suffix = format!("-{:06x}", fingerprint(stem) >> 40);
    let kept = name.floor_char_boundary(MAX_NAME_BYTES - suffix.len());
    format!("{}{suffix}", &name[..kept])
}

/// A paragraph on `$ARGUMENTS`, or nothing if the command takes none.
fn explain_arguments(command: &mut Document) -> String {
    let expected = match command.fields.remove("argument-hint") {
        Some(hint) => format!(" Expected: {hint}"),
        None if command.body.contains("$ARGUMENTS") || command.body.contains("$1") => String::new(),
        None => return String::new(),
    };
    format!(
        "`$ARGUMENTS` stands for what the user wrote with this skill, \
         and `$1`, `$2` for its words.{expected}\n\n"
    )
}
