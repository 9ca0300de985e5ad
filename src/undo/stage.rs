//! Putting one owner's uncommitted lines into git's index, and nobody else's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::leftovers::Leftover;
use super::others::without_repeats;
use super::place_file::FileMode;
use super::revision::Revision;
use crate::changes::{
    Change, Detail, LineAuthors, LineChange, Overview, Reach, Timeline, Uncommitted,
};
use crate::ledger::{Actor, Author};
use crate::session::ActorNames;
use crate::util::lines;
use crate::util::path::RepoPath;
use crate::worktree::diff::{self, LineCounts};
use crate::worktree::{Content, StagedFile};

#[derive(Default, Serialize)]
pub struct Staged {
    pub files: Vec<StagedPart>,
    pub left: Vec<Leftover>,
}

#[derive(Serialize)]
pub struct StagedPart {
    pub path: RepoPath,
    pub deleted: bool,
    /// `None` for a binary file.
    pub lines: Option<LineCounts>,
    /// The others whose lines in this file are not staged.
    pub left_out: Vec<String>,
}

/// The agent that changed an uncommitted file last.
pub fn latest_author(overview: &Overview<'_>) -> Option<Actor> {
    let files = overview
        .files
        .all_uncommitted(&overview.project.worktree.id);
    let authors = files
        .filter(|(_, file)| !file.ignored)
        .flat_map(|(_, file)| &file.authors);
    let agents = authors.filter(|author| author.actor.session.is_agent() && !author.uncertain);
    agents
        .max_by_key(|author| author.changed)
        .map(|author| author.actor.main_agent())
}

/// With no `paths`, in all files.
pub fn stage(
    overview: &Overview<'_>,
    owner: &Actor,
    paths: &[RepoPath],
    dry_run: bool,
) -> Result<Staged> {
    let worktree = &overview.project.worktree;
    let stager = Stager::new(overview, owner, paths)?;

    let mut staged = Staged::default();
    let mut by_repository: BTreeMap<RepoPath, Vec<_>> = BTreeMap::new();
    for (path, file) in stager.files() {
        let repository = worktree
            .repository_of(path)
            .context("this project is not in git")?;
        if repository.is_in_conflict(path) {
            staged.left.push(Leftover::new(
                path,
                "it is in conflict; `git add` marks that resolved",
            ));
            continue;
        }

        let name = stager.name_in_index(path);
        let indexed = repository.indexed(name);
        match stager.own_part(path, file, indexed) {
            Ok(new) => {
                if let Some(mut part) = stager.describe(path, file, indexed, new.as_ref()) {
                    part.path = name.clone();
                    staged.files.push(part);
                    by_repository
                        .entry(repository.prefix.clone())
                        .or_default()
                        .push((name.clone(), new));
                }
            }
            Err(error) => staged.left.push(Leftover::new(path, format!("{error:#}"))),
        }
    }

    for (prefix, files) in by_repository {
        if !dry_run && let Some(repository) = worktree.repository_at(&prefix) {
            repository
                .stage(&files)
                .context("nothing was staged. As `git add` does, this needs to write in .git")?;
        }
    }
    Ok(staged)
}

struct Stager<'a> {
    overview: &'a Overview<'a>,
    owner: &'a Actor,
    paths: &'a [RepoPath],
    /// Of the files that cannot simply be staged whole.
    timeline: Timeline,
}

impl<'a> Stager<'a> {
    fn new(overview: &'a Overview<'a>, owner: &'a Actor, paths: &'a [RepoPath]) -> Result<Self> {
        let mut stager = Self {
            overview,
            owner,
            paths,
            timeline: Timeline::default(),
        };

        // A deleted or a new file may be half of a rename.
        let mut files = stager.files();
        files.retain(|(path, file)| {
            file.content.is_none()
                || stager.indexed(path).is_none()
                || !stager.is_all_own(path, file)
        });
        let traced: Vec<RepoPath> = files.into_iter().map(|(path, _)| path.clone()).collect();
        if !traced.is_empty() {
            stager.timeline = Timeline::of_files(
                overview.project,
                &overview.state,
                &traced,
                Reach::Uncommitted,
            )?;
        }
        Ok(stager)
    }

    /// A change that a person may have made counts only in a file that is named.
    fn is_own(&self, author: &Author, path: &RepoPath) -> bool {
        let is_named = || {
            self.paths
                .iter()
                .any(|named| !named.is_root() && path.is_in(named))
        };
        author.actor.same_owner(self.owner) && (!author.uncertain || is_named())
    }

    fn is_all_own(&self, path: &RepoPath, file: &Uncommitted) -> bool {
        file.authors.iter().all(|author| self.is_own(author, path))
    }

    /// The uncommitted files in which the owner has a part.
    fn files(&self) -> Vec<(&'a RepoPath, &'a Uncommitted)> {
        let is_own_rename = |change: &&Change| {
            change.old_path != change.path && self.is_own(&change.author, &change.path)
        };
        let renames = self.timeline.changes.iter().filter(is_own_rename);
        let renamed: BTreeSet<&RepoPath> = renames.map(|change| &change.path).collect();

        let is_wanted = |(path, file): &(&RepoPath, &Uncommitted)| {
            let has_part = file
                .authors
                .iter()
                .any(|author| author.actor.same_owner(self.owner));
            let is_asked_for =
                self.paths.is_empty() || self.paths.iter().any(|dir| path.is_in(dir));
            !file.ignored && is_asked_for && (has_part || renamed.contains(path))
        };
        let all = self
            .overview
            .files
            .all_uncommitted(&self.overview.project.worktree.id);
        all.filter(is_wanted).collect()
    }

    fn indexed(&self, path: &RepoPath) -> Option<Content> {
        self.overview
            .project
            .worktree
            .repository_of(path)?
            .indexed(path)
    }

    /// A rename that someone else made is not staged, so the owner's lines go under the old name.
    fn name_in_index<'s>(&'s self, path: &'s RepoPath) -> &'s RepoPath {
        let worktree = &self.overview.project.worktree;
        let mut renames = self.timeline.leading_to(Some(&worktree.id), path);
        renames.retain(|change| change.old_path != change.path);
        let Some(old_name) = renames.first().map(|change| &change.old_path) else {
            return path;
        };

        let is_others = !renames
            .iter()
            .any(|change| self.is_own(&change.author, path));
        let is_unstaged = self.indexed(path).is_none() && self.indexed(old_name).is_some();
        // A new file may have taken the old name.
        if is_others && is_unstaged && worktree.stat(old_name).is_none() {
            old_name
        } else {
            path
        }
    }

    /// What the index is to hold. `None` for nothing.
    fn own_part(
        &self,
        path: &RepoPath,
        file: &Uncommitted,
        indexed: Option<Content>,
    ) -> Result<Option<StagedFile>> {
        let project = self.overview.project;
        let is_own = |author: &Author| self.is_own(author, path);
        if !file.authors.iter().any(is_own)
            && file
                .authors
                .iter()
                .any(|author| author.actor.same_owner(self.owner))
        {
            bail!("the user may have changed it while a command ran; name it to stage it");
        }
        let Some(current) = Revision::on_disk(self.overview, path) else {
            return Ok(None);
        };
        let bytes = current.bytes(project)?;
        let mode = current.mode.in_git();
        if self.is_all_own(path, file) {
            return Ok(Some(StagedFile { bytes, mode }));
        }

        let changes = self.timeline.leading_to(Some(&project.worktree.id), path);
        let under_old_name = || self.indexed(&changes.first()?.old_path);
        let indexed = indexed.or_else(under_old_name);
        let is_text = diff::is_text(&bytes) && !current.mode.is_symlink();
        let (Some(older), true) = (project.text(path, indexed), is_text) else {
            bail!("others changed it too, and it is binary or too large to split");
        };

        let has_own_mode = changes
            .iter()
            .any(|change| is_own(&change.author) && changes_mode(change));
        let mode = match indexed {
            Some(indexed) if !has_own_mode => FileMode::of(&indexed).in_git(),
            _ => mode,
        };
        let authors = LineAuthors::trace(project, changes, &bytes, Detail::Owners);
        Ok(Some(StagedFile {
            bytes: with_own_lines(&older, &bytes, &authors, is_own),
            mode,
        }))
    }

    /// `None` if the index would stay as it is.
    fn describe(
        &self,
        path: &RepoPath,
        file: &Uncommitted,
        indexed: Option<Content>,
        new: Option<&StagedFile>,
    ) -> Option<StagedPart> {
        let old = self.overview.project.small_bytes(path, indexed);
        let is_unchanged = match (indexed, new) {
            (Some(indexed), Some(new)) => {
                indexed.mode == new.mode && old.as_ref() == Some(&new.bytes)
            }
            (None, Some(new)) => new.bytes.is_empty() && !self.is_all_own(path, file),
            (indexed, None) => indexed.is_none(),
        };
        if is_unchanged {
            return None;
        }

        let names = ActorNames::new(&self.overview.state, self.overview.now);
        let others = file
            .authors
            .iter()
            .filter(|author| !self.is_own(author, path));
        Some(StagedPart {
            path: path.clone(),
            deleted: new.is_none(),
            lines: old.and_then(|old| diff::count_lines(&old, new.map_or(&[], |new| &new.bytes))),
            left_out: without_repeats(others.map(|author| names.author_name(author))),
        })
    }
}

fn changes_mode(change: &Change) -> bool {
    let is_executable =
        |content: Option<Content>| content.is_some_and(|content| content.is_executable());
    is_executable(change.before) != is_executable(change.after)
}

/// The text `older`, with those of the changes up to `current` that are the owner's.
fn with_own_lines(
    older: &[u8],
    current: &[u8],
    authors: &LineAuthors<'_>,
    is_own: impl Fn(&Author) -> bool,
) -> Vec<u8> {
    let line_end = lines::line_end_of(older)
        .or(lines::line_end_of(current))
        .unwrap_or(b"\n");
    let terminated = lines::terminated(older, line_end);
    let is_own = |change: Option<&Change>| change.is_some_and(|change| is_own(&change.author));

    let mut text = Vec::new();
    let mut last_line_from = older;
    for line in authors.compared_with(&lines::split(&terminated)) {
        let (line, source) = match line {
            LineChange::Same(line) => (line, older),
            LineChange::Added(line, change) if is_own(change) => (line, current),
            LineChange::Removed(line, change) if !is_own(change) => (line, older),
            _ => continue,
        };
        text.extend_from_slice(line);
        last_line_from = source;
    }

    if lines::lacks_last_line_end(last_line_from) {
        lines::remove_last_line_end(&mut text);
    }
    text
}
