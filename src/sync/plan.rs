//! Which generated files are to be written or removed, and doing so.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::convert::{Content, Conversion, GeneratedFile, Source, sources};
use super::files::{
    CLAUDE_SKILLS, CODEX_AGENTS, CODEX_SKILLS, POLICY_DIR, SKILL_FILE, relative, source_of,
};
use crate::install::exclude;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::file_draft::FileDraft;
use crate::util::path::{friendly, resolve, resolve_parent};
use crate::worktree::Worktree;

/// Paths are from the worktree's root.
#[derive(Default, Serialize)]
pub struct SyncPlan {
    pub written: Vec<String>,
    pub removed: Vec<String>,
    /// For each source, what Codex has no equivalent of.
    pub dropped: BTreeMap<String, Vec<String>>,
    /// For each source, the restrictions that do not hold in Codex.
    pub unenforced: BTreeMap<String, Vec<String>>,
    /// For each source that needs no file, the reason.
    pub skipped: BTreeMap<String, &'static str>,
    pub problems: Vec<String>,
    /// Every file that should exist, by its target.
    #[serde(skip)]
    wanted: BTreeMap<String, WantedFile>,
}

struct WantedFile {
    source: String,
    /// The file that the source is, or is a link to.
    resolved_source: PathBuf,
    content: Content,
}

impl SyncPlan {
    pub fn new(root: &Path, settings: &Settings) -> Self {
        let mut plan = Self::default();
        let mut failed_sources = Vec::new();

        for source in sources(root) {
            let conversion = source.convert(settings);
            if let Err(error) = conversion.and_then(|files| plan.add(root, &source, files)) {
                plan.problems.push(format!("{}: {error:#}", source.name));
                failed_sources.push(source.name);
            }
        }

        plan.removed = plan.left_over(root, &failed_sources);
        plan
    }

    /// Adds all of a source's files, or none of them.
    fn add(&mut self, root: &Path, source: &Source<'_>, conversion: Conversion) -> Result<()> {
        let resolved_source = resolve(&source.path);

        let mut out_of_date = Vec::new();
        for file in &conversion.files {
            let target = &file.target;
            if let Some(other) = self.wanted.get(target) {
                let is_same_file = other.resolved_source == resolved_source;
                ensure!(
                    is_same_file,
                    "{target} is already made from {}",
                    other.source
                );
                return Ok(());
            }
            if !is_current(root, file)? {
                out_of_date.push(target.clone());
            }
        }

        self.written.append(&mut out_of_date);
        for file in conversion.files {
            let wanted = WantedFile {
                source: source.name.clone(),
                resolved_source: resolved_source.clone(),
                content: file.content,
            };
            self.wanted.insert(file.target, wanted);
        }

        let losses = conversion.losses;
        if !losses.dropped.is_empty() {
            self.dropped.insert(source.name.clone(), losses.dropped);
        }
        if !losses.unenforced.is_empty() {
            self.unenforced
                .insert(source.name.clone(), losses.unenforced);
        }
        if let Some(reason) = conversion.skipped_because {
            self.skipped.insert(source.name.clone(), reason);
        }
        Ok(())
    }

    /// The generated files that no source makes any more. A source that failed keeps its old files.
    fn left_over(&self, root: &Path, failed_sources: &[String]) -> Vec<String> {
        let mut candidates = Vec::new();
        for dir in disk::list(&root.join(CODEX_SKILLS)) {
            candidates.append(&mut disk::list(&dir));
            candidates.append(&mut disk::list(&dir.join(POLICY_DIR)));
        }
        candidates.append(&mut disk::list(&root.join(CODEX_AGENTS)));

        let mut left_over = Vec::new();
        for path in candidates {
            let target = relative(root, &path);
            if !self.wanted.contains_key(&target)
                && resolve_parent(&path).starts_with(root)
                && let Some(source) = generated_from(&path)
                && !failed_sources.contains(&source)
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
            write_with_dirs(&path, &self.wanted[target].content)
                .with_context(|| format!("cannot write {}", friendly(&path)))?;
        }

        for target in &self.removed {
            let path = worktree.root.join(target);
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", friendly(&path)))?;

            // These succeed only if nothing else is in the directory.
            let dir = path.parent().unwrap_or(&path);
            let _ = fs::remove_dir(dir);
            if target.starts_with(CODEX_SKILLS) && dir.ends_with(POLICY_DIR) {
                let _ = fs::remove_dir(dir.parent().unwrap_or(dir));
            }
        }

        match worktree.repository() {
            Some(repository) => self.update_exclude(&repository.exclude_file(), is_tracked),
            None => Ok(()),
        }
    }

    fn update_exclude(&self, exclude_file: &Path, is_tracked: bool) -> Result<()> {
        let pattern = |target: &String| exact_pattern(target);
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

/// Whether `file` is there as it should be. It is an error if it may not be written.
fn is_current(root: &Path, file: &GeneratedFile) -> Result<bool> {
    let target = &file.target;
    let path = root.join(target);
    ensure!(
        resolve_parent(&path).starts_with(root),
        "{target} is behind a link"
    );

    if disk::if_present(path.symlink_metadata())?.is_none() {
        return Ok(false);
    }
    match &file.content {
        Content::Link(wanted) if fs::read_link(&path).is_ok_and(|link| link == *wanted) => Ok(true),
        Content::Text(_) if path.is_symlink() => bail!("{target} is behind a link"),
        _ if generated_from(&path).is_none() => {
            bail!("{target} was not generated, so it is left as it is")
        }
        Content::Link(_) => Ok(false),
        Content::Text(wanted) => {
            // Lines are compared, because git may have changed their endings.
            let text = disk::read_text(&path)?.unwrap_or_default();
            Ok(text.lines().eq(wanted.lines()))
        }
    }
}

/// The source of a generated file or link. One that cannot be read is not known to be ours.
fn generated_from(path: &Path) -> Option<String> {
    let Ok(link) = fs::read_link(path) else {
        let text = disk::read_text(path).ok()??;
        return source_of(&text, path).map(String::from);
    };

    // A link has no mark. It is ours if it leads from a generated skill into Claude Code's skills.
    let leads_to_skills = link
        .to_str()?
        .trim_start_matches("../")
        .starts_with(CLAUDE_SKILLS);
    let mut skill_files = path
        .ancestors()
        .skip(1)
        .take(2)
        .map(|dir| dir.join(SKILL_FILE));
    let skill_file = skill_files.find(|file| file.is_file() && !file.is_symlink())?;
    if leads_to_skills {
        generated_from(&skill_file)
    } else {
        None
    }
}

/// The pattern for git's exclude file that matches `target` alone.
fn exact_pattern(target: &str) -> String {
    let mut pattern = String::from("/");
    for character in target.chars() {
        if "*?[\\ ".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

fn write_with_dirs(path: &Path, content: &Content) -> io::Result<()> {
    if let Some(dir) = path.parent() {
        fs::create_dir_all(dir)?;
    }

    match content {
        Content::Text(text) => fs::write(path, text),
        Content::Link(link) => {
            disk::if_present(fs::remove_file(path))?;
            symlink(link, path)
        }
    }
}
