//! One of Claude Code's agents as a Codex agent.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::files::file_name;
use super::front_matter::{Document, show_field};
use super::losses::{Losses, request_about_tools};
use crate::settings::Settings;

/// Claude Code takes a file with none of these for documentation.
const AGENT_FIELDS: [&str; 4] = ["name", "description", "tools", "model"];
/// The values of `effort` that Codex has too.
const EFFORTS: [&str; 4] = ["low", "medium", "high", "xhigh"];

/// A class of model, for which the settings can name one of Codex's.
struct BuiltInTier {
    name: &'static str,
    claude_model: &'static str,
    default_effort: &'static str,
}

static TIERS: [BuiltInTier; 3] = [
    BuiltInTier {
        name: "fast",
        claude_model: "haiku",
        default_effort: "low",
    },
    BuiltInTier {
        name: "powerful",
        claude_model: "sonnet",
        default_effort: "medium",
    },
    BuiltInTier {
        name: "reasoning",
        claude_model: "opus",
        default_effort: "high",
    },
];

/// The file of a Codex agent, with Codex's names for the fields.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub model: Option<String>,
    pub model_reasoning_effort: Option<String>,
    pub developer_instructions: String,
}

impl Agent {
    pub(super) fn is_defined_by(document: &Document) -> bool {
        AGENT_FIELDS
            .iter()
            .any(|field| document.fields.contains_key(*field))
    }

    pub(super) fn from_claude(
        stem: &str,
        mut document: Document,
        settings: &Settings,
        losses: &mut Losses,
    ) -> Result<Self> {
        ensure!(!document.body.trim().is_empty(), "it has no instructions");
        let name = document.fields.remove("name");
        let name = name.unwrap_or_else(|| stem.to_owned());
        ensure!(
            !file_name(&name).is_empty(),
            "its name has no letter or digit"
        );

        let mut agent = Self {
            description: document.take_description(&name),
            name,
            ..Self::default()
        };
        if let Some(model) = document.fields.remove("model") {
            agent.choose_model(&model.to_lowercase(), settings, &mut losses.dropped);
        }
        if let Some(effort) = document.fields.get("effort")
            && EFFORTS.contains(&effort.as_str())
        {
            agent.model_reasoning_effort = document.fields.remove("effort");
        }

        losses.add_unused_fields(&document);
        agent.developer_instructions = request_about_tools(&document) + &document.body;
        Ok(agent)
    }

    fn choose_model(&mut self, model: &str, settings: &Settings, dropped: &mut Vec<String>) {
        if model == "inherit" {
            return;
        }

        // The settings may name the model exactly, by its family, or by its tier.
        let tier = TIERS
            .iter()
            .find(|tier| model == tier.name || model.contains(tier.claude_model));
        let mut keys = vec![model];
        if let Some(tier) = tier {
            keys.extend([tier.claude_model, tier.name]);
            self.model_reasoning_effort = Some(tier.default_effort.to_owned());
        }

        if let Some(chosen) = keys.iter().find_map(|key| settings.tiers.get(*key)) {
            self.model.clone_from(&chosen.model);
            if chosen.effort.is_some() {
                self.model_reasoning_effort.clone_from(&chosen.effort);
            }
        } else if tier.is_none() {
            dropped.push(show_field("model", model));
        }
    }
}
