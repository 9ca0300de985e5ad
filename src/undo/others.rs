//! Naming the others whose lines a file has: those that stay, and those that are in the way.

use serde::Serialize;

use super::merge_file::Conflict;
use super::revert::RevertedFile;
use crate::changes::{Change, Detail, LineAuthors, Overview};
use crate::ledger::Author;
use crate::session::ActorNames;
use crate::util::path::RepoPath;

/// Lines that someone changed after the change that is to be taken back.
#[derive(Serialize)]
pub struct NamedConflict {
    pub path: RepoPath,
    /// `None` if it is the whole file.
    pub line: Option<usize>,
    /// It is empty where git brought the later change.
    pub authors: Vec<String>,
    /// The name that the file would get, if another file has it. No choice of a side helps then.
    pub taken_name: Option<RepoPath>,
}

impl NamedConflict {
    /// Such as `changed since by the user`.
    pub fn cause(&self) -> String {
        if let Some(name) = &self.taken_name {
            format!("another file now has the name {name}; move that away first")
        } else if self.authors.is_empty() {
            "changed since by git, as in a pull or a switch".into()
        } else {
            format!("changed since by {}", self.authors.join("; "))
        }
    }

    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path),
            None => self.path.to_string(),
        }
    }
}

impl RevertedFile<'_> {
    /// The changes that came after the first one that is taken back, and that stay.
    fn later_changes(&self) -> impl Iterator<Item = &Change> {
        let later = self.steps.iter().filter(|step| !step.is_taken);
        later
            .map(|step| step.change)
            .filter(|change| !change.is_restore)
    }

    /// The others who have work in the file, which stays.
    pub fn kept_authors(&self, overview: &Overview<'_>, names: &ActorNames<'_>) -> Vec<String> {
        if self.result.is_none() {
            return Vec::new();
        }
        let file = overview
            .files
            .uncommitted(&overview.project.worktree.id, &self.current_path);
        let mut authors: Vec<&Author> = match file {
            Some(file) => file.authors.iter().collect(),
            None => self.later_changes().map(|change| &change.author).collect(),
        };

        authors.retain(|author| {
            let is_own = |taken: &Change| taken.author.actor.same_owner(&author.actor);
            !self.taken().any(is_own)
        });
        without_repeats(authors.into_iter().map(|author| names.author_name(author)))
    }

    pub fn named_conflicts(
        &self,
        overview: &Overview<'_>,
        names: &ActorNames<'_>,
    ) -> Vec<NamedConflict> {
        if self.conflicts.is_empty() {
            return Vec::new();
        }
        let project = overview.project;
        let current = self
            .current
            .as_ref()
            .and_then(|current| current.bytes(project).ok());
        let changes = self.steps.iter().map(|step| step.change).collect();
        let lines = LineAuthors::trace(
            project,
            changes,
            &current.unwrap_or_default(),
            Detail::Turns,
        );

        let name = |conflict: &Conflict| {
            let (line, changes): (_, Vec<&Change>) = match conflict {
                Conflict::WholeFile => (None, self.later_changes().collect()),
                Conflict::NameTaken(_) => (None, Vec::new()),
                Conflict::Lines(conflict) => {
                    let texts = if conflict.current.is_empty() {
                        &conflict.base
                    } else {
                        &conflict.current
                    };
                    let changes = texts.iter().filter_map(|text| lines.owner_of(text));
                    (Some(conflict.line), changes.collect())
                }
            };
            NamedConflict {
                path: self.current_path.clone(),
                line,
                taken_name: match conflict {
                    Conflict::NameTaken(name) => Some(name.clone()),
                    _ => None,
                },
                authors: without_repeats(
                    changes
                        .iter()
                        .map(|change| names.author_name(&change.author)),
                ),
            }
        };
        self.conflicts.iter().map(name).collect()
    }
}

pub(super) fn without_repeats(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut distinct = Vec::new();
    for name in names {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct
}
