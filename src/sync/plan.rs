//! Which generated files are to be written or removed, and doing so.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::agent::Agent;
use super::files::{
    CLAUDE_AGENTS, CLAUDE_COMMANDS, CODEX_AGENTS, CODEX_SKILLS, file_name, mark, markdown_files,
    relative, source_of, stem,
};
use super::front_matter::Document;
use super::skill::Skill;
use crate::install::exclude;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::file_draft::FileDraft;
use crate::util::path::{friendly, resolve};
use crate::worktree::Worktree;

/// Paths are from the worktree's root.
#[derive(Default, Serialize)]
pub struct SyncPlan {
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// For each source, what Codex has no equivalent of.
    pub dropped: BTreeMap<String, Vec<String>>,
    pub problems: Vec<String>,
    /// Every file that should exist, by its target.
    #[serde(skip)]
    wanted: BTreeMap<String, GeneratedFile>,
}

struct GeneratedFile {
    source: String,
    target: String,
    text: String,
    dropped: Vec<String>,
}

impl SyncPlan {
    pub fn new(root: &Path, settings: &Settings) -> Self {
        let mut plan = Self::default();
        let mut failed_sources = Vec::new();

        for dir in [CLAUDE_COMMANDS, CLAUDE_AGENTS] {
            for path in markdown_files(&root.join(dir)) {
                let generated = generate(root, dir, &path, settings);
                if let Err(error) = generated.and_then(|file| plan.add(root, file)) {
                    let source = relative(root, &path);
                    plan.problems.push(format!("{source}: {error:#}"));
                    failed_sources.push(source);
                }
            }
        }

        plan.removed = plan.left_over(root, &failed_sources);
        plan
    }

    fn add(&mut self, root: &Path, file: GeneratedFile) -> Result<()> {
        let target = &file.target;
        if let Some(other) = self.wanted.get(target) {
            bail!("{target} is already made from {}", other.source);
        }

        let path = root.join(target);
        ensure!(
            resolve(&path).starts_with(root) && !path.is_symlink(),
            "{target} is behind a link"
        );

        let current = disk::read_text(&path)?;
        if let Some(text) = &current {
            ensure!(
                source_of(text, &path).is_some(),
                "{target} was not generated, so it is left as it is"
            );
        }

        // Lines are compared, because git may have changed their endings.
        if current.is_none_or(|text| text.lines().ne(file.text.lines())) {
            self.written.push(target.clone());
        }
        if !file.dropped.is_empty() {
            self.dropped
                .insert(file.source.clone(), file.dropped.clone());
        }
        self.wanted.insert(target.clone(), file);
        Ok(())
    }

    /// The generated files that no source makes any more. A source that failed keeps its old file.
    fn left_over(&self, root: &Path, failed_sources: &[String]) -> Vec<String> {
        let skill_dirs = disk::list(&root.join(CODEX_SKILLS));
        let skills = skill_dirs.iter().map(|dir| dir.join("SKILL.md"));
        let agents = disk::list(&root.join(CODEX_AGENTS));

        let mut left_over = Vec::new();
        for path in skills.chain(agents) {
            let target = relative(root, &path);
            if self.wanted.contains_key(&target) || !resolve(&path).starts_with(root) {
                continue;
            }

            // A file that cannot be read is not known to be ours, so it stays.
            if let Ok(Some(text)) = disk::read_text(&path)
                && let Some(source) = source_of(&text, &path)
                && !failed_sources.iter().any(|failed| failed == source)
            {
                left_over.push(target);
            }
        }
        left_over
    }

    /// How many generated files there are once the plan is applied.
    pub fn generated(&self) -> usize {
        self.wanted.len()
    }

    /// Writes and removes the files. Unless they are to be tracked, it hides them from git.
    pub fn apply(&self, worktree: &Worktree, is_tracked: bool) -> Result<()> {
        for target in &self.written {
            let path = worktree.root.join(target);
            write_with_dirs(&path, &self.wanted[target].text)
                .with_context(|| format!("cannot write {}", friendly(&path)))?;
        }

        for target in &self.removed {
            let path = worktree.root.join(target);
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", friendly(&path)))?;
            if let Some(dir) = path.parent() {
                // This succeeds only if nothing else is in the directory.
                let _ = fs::remove_dir(dir);
            }
        }

        match worktree.repository() {
            Some(repository) => self.update_exclude(&repository.exclude_file(), is_tracked),
            None => Ok(()),
        }
    }

    fn update_exclude(&self, exclude_file: &Path, is_tracked: bool) -> Result<()> {
        let pattern = |target: &String| format!("/{target}");
        let mut hide: Vec<String> = self.wanted.keys().map(pattern).collect();
        let mut reveal: Vec<String> = self.removed.iter().map(pattern).collect();
        if is_tracked {
            reveal.append(&mut hide);
        }

        let mut draft = FileDraft::read(exclude_file)?;
        draft.edit(|text| Ok(exclude::update(text, &hide, &reveal)))?;
        draft.save()
    }
}

/// Converts the source at `path`. `dir` is the directory of commands or that of agents.
fn generate(root: &Path, dir: &str, path: &Path, settings: &Settings) -> Result<GeneratedFile> {
    // A cloned repository could link a private file into a generated one.
    ensure!(
        resolve(path).starts_with(root),
        "it is a link out of the project"
    );

    let source = relative(root, path);
    let stem = stem(&root.join(dir), path);
    let document = Document::read(path)?;
    let mut dropped = Vec::new();

    let target;
    let text;
    if dir == CLAUDE_COMMANDS {
        let skill = Skill::from_command(&stem, document, &mut dropped);
        target = format!("{CODEX_SKILLS}/{}/SKILL.md", skill.name);
        text = skill.render(&mark(&source, &target))?;
    } else {
        let agent = Agent::from_claude(&stem, document, settings, &mut dropped)?;
        let toml = toml_edit::ser::to_string(&agent)?;
        target = format!("{CODEX_AGENTS}/{}.toml", file_name(&agent.name));
        text = format!("{}\n{toml}", mark(&source, &target));
    }

    Ok(GeneratedFile {
        source,
        target,
        text,
        dropped,
    })
}

fn write_with_dirs(path: &Path, text: &str) -> io::Result<()> {
    if let Some(dir) = path.parent() {
        fs::create_dir_all(dir)?;
    }
    fs::write(path, text)
}
