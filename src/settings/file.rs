//! The shape of a settings file, and how one is laid over another.
//!
//! The cache stores these types by the order of their fields. A change to them needs a new
//! `cache::FORMAT`.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::rule::{Mode, Profile, Rule};
use crate::util::{glob, is_default};

/// The entries of one settings file. `docs/settings.md` describes each key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct SettingsFile {
    pub profile: Option<Profile>,
    pub rules: BTreeMap<Rule, Mode>,
    pub check: Vec<Check>,
    pub path: Vec<PathEntry>,
    pub skip_projects: Vec<String>,
    pub briefing: BriefingLimits,
    pub versions: VersionLimits,
    pub export: Export,
    pub consult: Model,
    pub summarize: Model,
    /// By a tier's name or a Claude model's.
    pub tiers: BTreeMap<String, Model>,
    /// By the project's path.
    pub project: BTreeMap<String, SettingsFile>,
    pub log: Option<LogLevel>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct BriefingLimits {
    pub max_bytes: Option<usize>,
    pub recovery_max_bytes: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct VersionLimits {
    pub max_days: Option<u32>,
    pub max_mib: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "ExportAsWritten", into = "ExportAsWritten")]
pub struct Export {
    pub auto: bool,
    /// A written `auto = false` overrides the last good version, and a missing one does not.
    written: ExportAsWritten,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(super) struct ExportAsWritten {
    pub auto: Option<bool>,
}

impl From<ExportAsWritten> for Export {
    fn from(written: ExportAsWritten) -> Self {
        let auto = written.auto.unwrap_or(false);
        Self { auto, written }
    }
}

impl From<Export> for ExportAsWritten {
    fn from(export: Export) -> Self {
        export.written
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Off,
    Debug,
}

/// The model that Codex is asked with. What is not set is left to Codex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Model {
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// A `[[check]]` entry: a command that must pass before a turn is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Check {
    pub name: String,
    pub run: String,
    /// The files that call for it. With none, all but documents do.
    #[serde(default, deserialize_with = "valid_patterns")]
    pub paths: Vec<String>,
    /// In seconds.
    #[serde(default)]
    pub timeout: Option<u64>,
}

/// A `[[path]]` entry: files that need care.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct PathEntry {
    #[serde(rename = "match", deserialize_with = "valid_patterns")]
    pub patterns: Vec<String>,
    #[serde(default)]
    pub mode: Option<Mode>,
    #[serde(default)]
    pub message: Option<String>,
    /// Files that must change along with it.
    #[serde(default, deserialize_with = "valid_patterns")]
    pub requires: Vec<String>,
}

fn valid_patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    for pattern in &patterns {
        glob::validate(pattern).map_err(de::Error::custom)?;
    }
    Ok(patterns)
}

impl PathEntry {
    /// The mode before a write. An entry that only requires other files has none.
    pub fn write_mode(&self) -> Option<Mode> {
        if self.mode.is_none() && self.requires.is_empty() {
            return Some(Mode::Confirm);
        }
        self.mode
    }
}

impl SettingsFile {
    /// Applies a `[project."…"]` section. Only these keys count in one.
    pub(super) fn apply_section(&mut self, section: Self) {
        replace_if_set(&mut self.profile, section.profile);
        self.rules.extend(section.rules);
        self.check.extend(section.check);
        self.path.extend(section.path);
        self.tiers.extend(section.tiers);
        self.briefing.overlay(section.briefing);
    }

    /// Lays the valid entries of a faulty file over this one, its last good version.
    ///
    /// Whatever `newer` lacks may be lacking through a typo. So its values replace these, its
    /// lists are added to these, and nothing is taken away.
    pub(super) fn overlay(&mut self, newer: Self) {
        replace_if_set(&mut self.profile, newer.profile);
        replace_if_set(&mut self.log, newer.log);
        replace_if_set(&mut self.versions.max_days, newer.versions.max_days);
        replace_if_set(&mut self.versions.max_mib, newer.versions.max_mib);
        if newer.export.written.auto.is_some() {
            self.export = newer.export;
        }
        self.rules.extend(newer.rules);
        self.briefing.overlay(newer.briefing);
        self.consult.overlay(newer.consult);
        self.summarize.overlay(newer.summarize);

        extend_with_new(&mut self.check, newer.check);
        extend_with_new(&mut self.path, newer.path);
        extend_with_new(&mut self.skip_projects, newer.skip_projects);

        for (name, model) in newer.tiers {
            self.tiers.entry(name).or_default().overlay(model);
        }
        for (path, section) in newer.project {
            self.project.entry(path).or_default().overlay(section);
        }
    }

    /// The keys that this file sets and that count only in the user's own file.
    pub(super) fn user_only_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        let mut add_if = |is_set: bool, key: &str| {
            if is_set {
                keys.push(key.to_owned());
            }
        };

        add_if(!self.skip_projects.is_empty(), "skip_projects");
        add_if(!is_default(&self.briefing), "briefing");
        add_if(!is_default(&self.versions), "versions");
        add_if(self.export.auto, "export");
        add_if(!is_default(&self.consult), "consult");
        add_if(!is_default(&self.summarize), "summarize");
        add_if(!self.project.is_empty(), "project");
        add_if(self.log.is_some(), "log");
        keys
    }
}

impl BriefingLimits {
    fn overlay(&mut self, newer: Self) {
        replace_if_set(&mut self.max_bytes, newer.max_bytes);
        replace_if_set(&mut self.recovery_max_bytes, newer.recovery_max_bytes);
    }
}

impl Model {
    fn overlay(&mut self, newer: Self) {
        replace_if_set(&mut self.model, newer.model);
        replace_if_set(&mut self.effort, newer.effort);
    }
}

fn replace_if_set<T>(value: &mut Option<T>, newer: Option<T>) {
    if newer.is_some() {
        *value = newer;
    }
}

/// Appends those of `more` that `items` lacks.
pub(super) fn extend_with_new<T: PartialEq>(items: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
}
