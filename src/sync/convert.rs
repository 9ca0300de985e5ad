//! The files for Codex that one of Claude Code's files gives.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::agent::Agent;
use super::files::{
    CLAUDE_AGENTS, CLAUDE_COMMANDS, CLAUDE_SKILLS, CODEX_AGENTS, CODEX_SKILLS, POLICY_DIR,
    POLICY_FILE, SKILL_FILE, file_name, mark, markdown_files, relative, skill_files, source_of,
    stem, visible_entries,
};
use super::front_matter::{Document, show_field};
use super::losses::Losses;
use super::skill::{COMMAND_PREFIX, ONLY_USER_INVOKES, Skill};
use crate::settings::Settings;
use crate::util::disk;
use crate::util::path::resolve;
use crate::util::text::without_bom;

/// These appear when a skill's scripts are run, and are not part of it.
const CACHE_DIRS: [&str; 2] = ["__pycache__", "node_modules"];

#[derive(Clone, Copy)]
enum Kind {
    Command,
    Skill,
    Agent,
}

pub(super) struct Source<'a> {
    root: &'a Path,
    kind: Kind,
    pub path: PathBuf,
    /// The path from the project's root.
    pub name: String,
}

pub(super) enum Content {
    Text(String),
    /// A symbolic link to this path.
    Link(PathBuf),
}

pub(super) struct GeneratedFile {
    /// From the project's root.
    pub target: String,
    pub content: Content,
}

#[derive(Default)]
pub(super) struct Conversion {
    pub files: Vec<GeneratedFile>,
    pub losses: Losses,
    /// Why the source needs no files, if that is so.
    pub skipped_because: Option<&'static str>,
}

impl Conversion {
    fn skipped(reason: &'static str) -> Self {
        Self {
            skipped_because: Some(reason),
            ..Self::default()
        }
    }

    fn add_text(&mut self, target: String, text: String) {
        let content = Content::Text(text);
        self.files.push(GeneratedFile { target, content });
    }
}

pub(super) fn sources(root: &Path) -> Vec<Source<'_>> {
    let mut sources = Vec::new();
    for (kind, paths) in [
        (Kind::Command, markdown_files(&root.join(CLAUDE_COMMANDS))),
        (Kind::Skill, skill_files(&root.join(CLAUDE_SKILLS))),
        (Kind::Agent, markdown_files(&root.join(CLAUDE_AGENTS))),
    ] {
        for path in paths {
            let name = relative(root, &path);
            sources.push(Source {
                root,
                kind,
                path,
                name,
            });
        }
    }

    // Of a file and a link to it, the file is the one to name as the source.
    sources.sort_by_key(|source| resolve(&source.path) != source.path);
    sources
}

impl Source<'_> {
    pub fn convert(&self, settings: &Settings) -> Result<Conversion> {
        // A cloned repository could link a private file into a generated one.
        let is_inside = self.is_in_project(&self.path);
        if !is_inside && matches!(self.kind, Kind::Skill) {
            return Ok(Conversion::skipped("it is a link out of the project"));
        }
        ensure!(is_inside, "it is a link out of the project");

        let document = Document::read(&self.path);
        let is_readme = self
            .path
            .file_stem()
            .unwrap_or_default()
            .eq_ignore_ascii_case("readme");
        if is_readme && !document.as_ref().is_ok_and(Agent::is_defined_by) {
            return Ok(Conversion::skipped("it is documentation"));
        }

        match self.kind {
            Kind::Command => {
                let stem = stem(&self.root.join(CLAUDE_COMMANDS), &self.path);
                self.as_skill(&format!("{COMMAND_PREFIX}{stem}"), document?)
            }
            Kind::Skill => self.skill(document?),
            Kind::Agent => self.agent(document?, settings),
        }
    }

    fn is_in_project(&self, path: &Path) -> bool {
        resolve(path).starts_with(self.root)
    }

    fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(self.root)
    }

    fn agent(&self, document: Document, settings: &Settings) -> Result<Conversion> {
        if !Agent::is_defined_by(&document) {
            return Ok(Conversion::skipped("it has no agent's front matter"));
        }

        let mut conversion = Conversion::default();
        let stem = stem(&self.root.join(CLAUDE_AGENTS), &self.path);
        let agent = Agent::from_claude(&stem, document, settings, &mut conversion.losses)?;

        let target = format!("{CODEX_AGENTS}/{}.toml", file_name(&agent.name));
        let toml = toml_edit::ser::to_string(&agent)?;
        let text = format!("{}\n{toml}", mark(&self.name, &target));
        conversion.add_text(target, text);
        Ok(conversion)
    }

    fn skill(&self, mut document: Document) -> Result<Conversion> {
        let dir_name = relative(&self.root.join(CLAUDE_SKILLS), self.dir());
        let name = document.fields.remove("name").unwrap_or(dir_name.clone());
        ensure!(
            !file_name(&name).is_empty(),
            "its name has no letter or digit"
        );

        if let Some(dir) = self.dir_in_codex(&[&dir_name, &file_name(&name)])? {
            let mut conversion = Conversion::skipped("Codex has this skill already");
            let is_offered = read_policy(&dir)?["policy"]["allow_implicit_invocation"] != false;
            if document.take_restriction(ONLY_USER_INVOKES) && is_offered {
                conversion
                    .losses
                    .unenforced
                    .push(show_field(ONLY_USER_INVOKES, "true"));
            }
            return Ok(conversion);
        }
        self.as_skill(&name, document)
    }

    /// Where Codex finds this skill without our help: through a link, or as someone's own copy.
    /// With two skills of one name, Codex would use neither.
    fn dir_in_codex(&self, names: &[&str]) -> Result<Option<PathBuf>> {
        let codex_skills = self.root.join(CODEX_SKILLS);
        for dir in disk::list(&codex_skills) {
            let file = dir.join(SKILL_FILE);
            if resolve(&file) == resolve(&self.path) {
                return Ok(Some(dir));
            }

            if names.contains(&relative(&codex_skills, &dir).as_str())
                && let Some(text) = disk::read_text(&file)?
                && source_of(&text, &file).is_none()
            {
                return Ok(Some(dir));
            }
        }
        Ok(None)
    }

    fn as_skill(&self, name: &str, document: Document) -> Result<Conversion> {
        let mut conversion = Conversion::default();
        let source_dir = relative(self.root, self.dir());
        let skill = Skill::from_claude(name, &source_dir, document, &mut conversion.losses);
        let target_dir = format!("{CODEX_SKILLS}/{}", skill.name);

        let mut policy = json!({});
        if matches!(self.kind, Kind::Skill) {
            conversion.files = self.links_to_other_files(&target_dir);
            if self.is_in_project(&self.dir().join(POLICY_FILE)) {
                policy = read_policy(self.dir())?;
            }
        }
        if !skill.is_offered_to_model {
            ensure!(
                policy["policy"].is_null() || policy["policy"].is_object(),
                "the `policy` in {POLICY_FILE} is not a map"
            );
            policy["policy"]["allow_implicit_invocation"] = false.into();
        }

        if policy != json!({}) {
            let target = format!("{target_dir}/{POLICY_FILE}");
            let yaml = serde_saphyr::to_string(&policy)?;
            let text = format!("{}\n{yaml}", mark(&self.name, &target));
            conversion.add_text(target, text);
        }

        // This comes last, so that Codex never finds the skill without its policy.
        let target = format!("{target_dir}/{SKILL_FILE}");
        let text = skill.render(&mark(&self.name, &target))?;
        conversion.add_text(target, text);
        Ok(conversion)
    }

    /// A skill names its scripts and references by their paths from its own directory.
    fn links_to_other_files(&self, target_dir: &str) -> Vec<GeneratedFile> {
        let dir = self.dir();
        let mut entries = visible_entries(dir);
        entries.append(&mut visible_entries(&dir.join(POLICY_DIR)));

        let mut links = Vec::new();
        for path in entries {
            let name = relative(dir, &path);
            let is_generated = path == self.path || name == POLICY_DIR || name == POLICY_FILE;
            let is_cache = CACHE_DIRS.contains(&name.as_str());
            if is_generated
                || is_cache
                || name.contains(char::is_control)
                || !self.is_in_project(&path)
            {
                continue;
            }

            let target = format!("{target_dir}/{name}");
            let to_root = "../".repeat(target.matches('/').count());
            let content = Content::Link(Path::new(&to_root).join(relative(self.root, &path)));
            links.push(GeneratedFile { target, content });
        }
        links
    }
}

/// The settings for Codex in a skill's directory, as an object.
fn read_policy(skill_dir: &Path) -> Result<Value> {
    if !skill_dir.join(POLICY_DIR).is_dir() {
        return Ok(json!({}));
    }

    let text = disk::read_text(&skill_dir.join(POLICY_FILE))?.unwrap_or_default();
    let fields: Option<Map<String, Value>> = serde_saphyr::from_str(without_bom(&text))
        .with_context(|| format!("its {POLICY_FILE} is not valid"))?;
    Ok(fields.unwrap_or_default().into())
}
