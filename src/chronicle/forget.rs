//! Forgetting for good. The hosts' own transcripts stay, so what was forgotten is listed and not read again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{PastSession, export, summary};
use crate::ledger::Rewrite;
use crate::ledger::{Body, Home, Record, SessionId};
use crate::project::Project;
use crate::util::disk;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{Content, VersionId, forget_scans};

/// This is a stored format: fields are only ever added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Forgotten {
    sessions: BTreeSet<String>,
    /// Sessions that began before the moment.
    projects: BTreeMap<PathBuf, Timestamp>,
    /// Files whose diffs stay out of the index, each as a project and a path in it.
    files: BTreeSet<(PathBuf, RepoPath)>,
}

impl Forgotten {
    fn path(home: &Home) -> PathBuf {
        home.dir().join("forgotten.json")
    }

    pub fn load(home: &Home) -> Result<Self> {
        disk::load_json(&Self::path(home))
    }

    fn add<T>(home: &Home, change: impl FnOnce(&mut Self) -> T) -> Result<Self> {
        let mut forgotten = Self::load(home)?;
        change(&mut forgotten);
        disk::save_json(&Self::path(home), &forgotten).map(|()| forgotten)
    }

    pub fn covers_file(&self, session: &PastSession, file: &str) -> bool {
        let is_it = |(project, path): &(PathBuf, RepoPath)| {
            *project == session.place.project
                && RepoPath::from(session.relative(file).as_str()).is_in(path)
        };
        self.files.iter().any(is_it)
    }

    pub fn covers(&self, session: &PastSession) -> bool {
        let parent = session
            .info
            .parent
            .iter()
            .filter(|_| session.info.is_subagent);
        parent
            .chain([&session.id().id])
            .any(|id| self.sessions.contains(id))
            || self
                .projects
                .get(&session.place.project)
                .is_some_and(|until| session.info.started <= Some(*until))
    }
}

fn versions_in(record: &Record) -> Vec<(&RepoPath, VersionId)> {
    let (path, contents) = match &record.body {
        Body::Edit(edit) => (&edit.path, [edit.before, edit.after]),
        Body::Staged {
            path,
            content,
            dropped,
            ..
        } => (path, [*content, *dropped]),
        Body::Uncommitted { path, content, .. } => (path, [*content, None]),
        _ => return Vec::new(),
    };
    contents
        .iter()
        .flatten()
        .filter_map(Content::version)
        .map(|version| (path, version))
        .collect()
}

fn remove_derived<'a>(
    home: &Home,
    project: &Path,
    sessions: impl IntoIterator<Item = &'a SessionId>,
) -> Result<()> {
    let mut paths = vec![
        summary::story_path(home, project),
        export::report_path(home, Some(project)),
        export::report_path(home, None),
    ];
    let sessions = Vec::from_iter(sessions);
    paths.extend(sessions.iter().map(|session| summary::path(home, session)));
    paths.extend(export::saved(home, project, &sessions));
    paths
        .iter()
        .try_for_each(|path| disk::if_present(fs::remove_file(path)).map(drop))?;
    export::prune(&export::default_dir(home, project))
}

/// Removes a session with its subagents, and the versions that only it made. `indexed` are the project's sessions.
pub fn session(project: &Project, id: &SessionId, indexed: &[PastSession]) -> Result<usize> {
    let forgotten = Forgotten::add(&project.home, |forgotten| {
        forgotten.sessions.insert(id.id.clone())
    })?;
    let gone = indexed
        .iter()
        .filter(|session| forgotten.covers(session))
        .map(PastSession::id)
        .chain([id]);
    let noted = disk::load_json::<summary::Stored>(&summary::path(&project.home, id))
        .unwrap_or_default()
        .noted;
    remove_derived(&project.home, &project.worktree.project_root, gone)?;
    if !project.ledger.exists() {
        return Ok(0);
    }
    let (mut made, mut needed) = (Vec::new(), std::collections::HashSet::new());
    let mut worktrees = BTreeSet::from([project.worktree.id.clone()]);
    project.ledger.rewrite(|line| {
        let Some(record) = line.record() else {
            return Rewrite::Keep;
        };
        let is_its = record.actor.session == *id;
        match &record.body {
            Body::Edit(edit) if is_its => {
                made.extend(edit.after.and_then(|content| content.version()));
                worktrees.insert(edit.worktree.clone());
            }
            _ if !is_its => {
                needed.extend(versions_in(record).into_iter().map(|(_, version)| version))
            }
            _ => {}
        }
        match record.body {
            // These say how the worktree stands, and what others' work it held.
            Body::Edit(_)
            | Body::Committed { .. }
            | Body::Uncommitted { .. }
            | Body::Staged { .. }
            | Body::Head(_)
                if is_its =>
            {
                Rewrite::Disown
            }
            // And these how the shared lists stand.
            Body::Task { .. }
            | Body::TaskRemoved { .. }
            | Body::NoteRemoved { .. }
            | Body::Release { .. }
                if is_its =>
            {
                Rewrite::Disown
            }
            Body::Note { ref note } if note.model_written && noted.contains(&note.text) => {
                Rewrite::Drop
            }
            _ if is_its => Rewrite::Drop,
            _ => Rewrite::Keep,
        }
    })?;
    // Uncommitted work that is still in a worktree keeps its protection.
    let files: crate::changes::Files = project.ledger.read()?.view(&());
    let uncommitted = worktrees
        .iter()
        .flat_map(|worktree| files.all_uncommitted(worktree));
    needed.extend(uncommitted.filter_map(|(_, file)| file.content?.version()));
    made.retain(|version| needed.insert(*version) && project.versions.has(*version));
    made.iter()
        .try_for_each(|version| project.versions.remove(*version))?;
    Ok(made.len())
}

pub fn project(project: &Project, indexed: &[PastSession]) -> Result<usize> {
    let (home, root) = (&project.home, &project.worktree.project_root);
    Forgotten::add(home, |forgotten| {
        // Once its directory is gone, a session may no longer be placed in this project.
        forgotten
            .sessions
            .extend(indexed.iter().map(|session| session.id().id.clone()));
        forgotten.projects.insert(root.clone(), Timestamp::now())
    })?;
    remove_derived(home, root, indexed.iter().map(PastSession::id))?;
    let versions = project.versions.all().len();
    for dir in [project.ledger.dir(), &export::default_dir(home, root)] {
        disk::if_present(fs::remove_dir_all(dir))?;
    }
    Ok(versions)
}

/// Removes every version of a file. The same bytes are never stored again.
pub fn file(project: &Project, path: &RepoPath, indexed: &[PastSession]) -> Result<usize> {
    let mut versions = std::collections::HashSet::new();
    project.ledger.read()?.search_backwards(
        |line| matches!(line.kind(), "edit" | "staged" | "uncommitted"),
        |record| {
            versions.extend(
                versions_in(record)
                    .into_iter()
                    .filter(|(of, _)| of.is_in(path))
                    .map(|(_, version)| version),
            );
            true
        },
    )?;
    let is_indexed = indexed
        .iter()
        .flat_map(PastSession::files)
        .any(|file| RepoPath::from(file.as_str()).is_in(path));
    anyhow::ensure!(
        is_indexed || !versions.is_empty(),
        "nothing is stored of {path}"
    );
    Forgotten::add(&project.home, |forgotten| {
        forgotten
            .files
            .insert((project.worktree.project_root.clone(), path.clone()))
    })?;
    let stored = versions
        .iter()
        .filter(|version| project.versions.has(**version))
        .count();
    versions
        .into_iter()
        .try_for_each(|version| project.versions.forget(version))?;
    forget_scans(project.ledger.dir())?;
    Ok(stored)
}
