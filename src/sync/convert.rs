//! One of Claude Code's commands as a Codex skill, and one of its agents as a Codex agent.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::front_matter::Document;
use crate::settings::Settings;
use crate::util::text::{one_line, shorten};

/// Codex refuses longer ones.
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1_024;
/// Each tier, the Claude model that stands for it, and its effort when settings give none.
const TIERS: [(&str, &str, &str); 3] = [
    ("fast", "haiku", "low"),
    ("powerful", "sonnet", "medium"),
    ("reasoning", "opus", "high"),
];
const WRITING_TOOLS: [&str; 6] = ["Edit", "MultiEdit", "Write", "NotebookEdit", "Bash", "*"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub model: Option<String>,
    pub model_reasoning_effort: Option<String>,
    pub sandbox_mode: Option<String>,
    pub developer_instructions: String,
}

pub(super) fn file_name(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

fn description(document: &mut Document) -> String {
    let first_line = || {
        one_line(
            document
                .body
                .lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches('#'),
            200,
        )
    };
    document
        .fields
        .remove("description")
        .unwrap_or_else(first_line)
}

fn leftovers(document: &Document) -> impl Iterator<Item = String> {
    document
        .fields
        .iter()
        .map(|(key, value)| format!("{key}: {}", one_line(value, 60)))
}

/// The skill's name, and its text after the opening `---`. `dropped` gets what has no equivalent.
pub(super) fn skill(
    stem: &str,
    mut document: Document,
    dropped: &mut Vec<String>,
) -> Result<(String, String)> {
    let full_name = format!("source-command-{}", file_name(stem));
    let name = match full_name.len() > MAX_NAME_BYTES {
        true => format!(
            "{}-{:06x}",
            &full_name[..full_name.floor_char_boundary(MAX_NAME_BYTES - 7)],
            crate::util::fingerprint(stem) >> 40
        ),
        false => full_name,
    };
    let description = Some(description(&mut document))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| stem.into());
    dropped.extend(
        (description.len() > MAX_DESCRIPTION_BYTES).then(|| "the end of the description".into()),
    );
    let hint = document
        .fields
        .remove("argument-hint")
        .map(|hint| format!(" Expected: {hint}"));
    let body = &document.body;
    let mut notes = String::new();
    if hint.is_some() || body.contains("$ARGUMENTS") || body.contains("$1") {
        notes += &format!(
            "`$ARGUMENTS` stands for what the user wrote with this skill, and `$1`, `$2` for its words.{}\n\n",
            hint.unwrap_or_default()
        );
    }
    if body.contains("!`") {
        notes += "Where a command follows `!`, run it and use its output.\n\n";
        dropped.push("!`command` (the model is asked to run it)".into());
    }
    dropped.extend(leftovers(&document));
    let description = serde_json::to_string(&shorten(&description, MAX_DESCRIPTION_BYTES))?;
    let text = format!("name: {name}\ndescription: {description}\n---\n\n{notes}{body}");
    Ok((name, text))
}

pub(super) fn agent(
    stem: &str,
    mut document: Document,
    settings: &Settings,
    dropped: &mut Vec<String>,
) -> Result<Agent> {
    ensure!(!document.body.trim().is_empty(), "it has no instructions");
    let name = document
        .fields
        .remove("name")
        .unwrap_or_else(|| stem.into());
    ensure!(
        !file_name(&name).is_empty(),
        "its name has no letter or digit"
    );
    let mut agent = Agent {
        name,
        description: description(&mut document),
        ..Agent::default()
    };
    if let Some(model) = document
        .fields
        .remove("model")
        .map(|model| model.to_lowercase())
        .filter(|model| model != "inherit")
    {
        let tier = TIERS
            .iter()
            .find(|(tier, claude, _)| model == *tier || model.contains(claude));
        let keys = [model.as_str()]
            .into_iter()
            .chain(tier.iter().flat_map(|(tier, claude, _)| [*claude, *tier]));
        let chosen = keys.filter_map(|key| settings.tiers.get(key)).next();
        dropped.extend(
            (tier.is_none() && chosen.is_none())
                .then(|| format!("model: {}", one_line(&model, 60))),
        );
        agent.model = chosen.and_then(|chosen| chosen.model.clone());
        agent.model_reasoning_effort = chosen
            .and_then(|chosen| chosen.effort.clone())
            .or(tier.map(|(_, _, effort)| effort.to_string()));
    }
    let only_reads = |tools: &&String| {
        !tools
            .split([',', ' ', '('])
            .any(|tool| WRITING_TOOLS.contains(&tool))
    };
    agent.sandbox_mode = document
        .fields
        .get("tools")
        .filter(only_reads)
        .map(|_| "read-only".into());
    dropped.extend(leftovers(&document));
    Ok(Agent {
        developer_instructions: document.body,
        ..agent
    })
}
