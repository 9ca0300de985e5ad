//! The shape of a settings file, and errors that point at the mistake.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Mode, Profile, Rule};
use crate::util::glob;
use crate::util::text::{line_and_column, one_line};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SettingsFile {
    pub profile: Option<Profile>,
    pub rules: BTreeMap<Rule, Mode>,
    pub check: Vec<Check>,
    pub path: Vec<PathEntry>,
    pub skip_projects: Vec<String>,
    pub briefing: Briefing,
    pub versions: VersionLimits,
    pub export: Export,
    pub consult: Model,
    pub summarize: Model,
    /// By a tier's name or a Claude model's.
    pub tiers: BTreeMap<String, Model>,
    /// By the project's path.
    pub project: BTreeMap<String, SettingsFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Briefing {
    pub max_bytes: Option<usize>,
    pub recovery_max_bytes: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VersionLimits {
    pub max_days: Option<u32>,
    pub max_mib: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    pub auto: bool,
}

/// What is not set is left to Codex.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub model: Option<String>,
    pub effort: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    pub run: String,
    /// The files that call for it; with none, all but documents do.
    #[serde(default)]
    pub paths: Vec<String>,
    /// In seconds.
    #[serde(default)]
    pub timeout: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathEntry {
    #[serde(rename = "match")]
    pub patterns: Vec<String>,
    #[serde(default)]
    pub mode: Option<Mode>,
    #[serde(default)]
    pub message: Option<String>,
    /// Files that must change along with it.
    #[serde(default)]
    pub requires: Vec<String>,
}

impl PathEntry {
    /// The mode before a write. An entry that only requires other files has none.
    pub fn write_mode(&self) -> Option<Mode> {
        self.mode
            .or(self.requires.is_empty().then_some(Mode::Confirm))
    }
}

impl SettingsFile {
    /// The error gives the line and the column, and the nearest valid name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let file: Self = toml_edit::de::from_str(text).map_err(|error| {
            let (line, column) = line_and_column(text, error.span().map_or(0, |span| span.start));
            format!(
                "{line}:{column}: {}",
                one_line(&with_suggestion(error.message()), 200)
            )
        })?;
        let bad_pattern = file
            .patterns()
            .find_map(|pattern| Some((pattern, glob::validate(pattern).err()?)));
        if let Some((pattern, error)) = bad_pattern {
            let (line, column) = line_and_column(text, text.find(pattern.as_str()).unwrap_or(0));
            return Err(format!("{line}:{column}: {error}"));
        }
        Ok(file)
    }

    fn patterns(&self) -> impl Iterator<Item = &String> {
        [self]
            .into_iter()
            .chain(self.project.values())
            .flat_map(|file| {
                let of_paths = file
                    .path
                    .iter()
                    .flat_map(|entry| entry.patterns.iter().chain(&entry.requires));
                file.check
                    .iter()
                    .flat_map(|check| &check.paths)
                    .chain(of_paths)
            })
    }

    /// Applies a `[project."…"]` section.
    pub(super) fn overlay(&mut self, section: Self) {
        self.profile = section.profile.or(self.profile);
        self.rules.extend(section.rules);
        self.check.extend(section.check);
        self.path.extend(section.path);
        self.tiers.extend(section.tiers);
        self.briefing.max_bytes = section.briefing.max_bytes.or(self.briefing.max_bytes);
        self.briefing.recovery_max_bytes = section
            .briefing
            .recovery_max_bytes
            .or(self.briefing.recovery_max_bytes);
    }

    /// The keys in use that count only in the user's own file.
    pub(super) fn personal_keys(&self) -> impl Iterator<Item = &'static str> {
        let unset = Self::default();
        let keys = [
            ("skip_projects", self.skip_projects != unset.skip_projects),
            ("briefing", self.briefing != unset.briefing),
            ("versions", self.versions != unset.versions),
            ("export", self.export != unset.export),
            ("consult", self.consult != unset.consult),
            ("summarize", self.summarize != unset.summarize),
            ("project", self.project != unset.project),
        ];
        keys.into_iter()
            .filter_map(|(key, is_set)| is_set.then_some(key))
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a guess at what was meant.
fn with_suggestion(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let wrong = names.next().filter(|_| message.starts_with("unknown"));
    let nearest = wrong.and_then(|wrong| {
        names.max_by_key(|name| (strsim::jaro_winkler(wrong, name) * 1e6) as u32)
    });
    match wrong.zip(nearest) {
        Some((wrong, nearest)) => format!("`{wrong}` is not valid here; did you mean `{nearest}`?"),
        None => message.to_owned(),
    }
}
