//! Forgets a session, a project or a file for good. Each returns how many versions it removed.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::forgotten::Forgotten;
use super::session::PastSession;
use super::{export, summary};
use crate::changes::Files;
use crate::ledger::{Body, Home, Record, Rewrite, SessionId};
use crate::project::Project;
use crate::util::disk;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{Content, VersionId, forget_scans};

/// Removes a session with its subagents, and the versions that only it made. `indexed` are the
/// project's sessions.
pub fn session(project: &Project, id: &SessionId, indexed: &[PastSession]) -> Result<usize> {
    let home = &project.home;
    let mut forgotten = Forgotten::load(home)?;
    forgotten.sessions.insert(id.id.clone());
    forgotten.save(home)?;

    // A damaged summary must not keep the session from being forgotten.
    let summary: summary::Stored = disk::load_json(&summary::path(home, id)).unwrap_or_default();

    let covered = indexed.iter().filter(|session| forgotten.covers(session));
    let mut ids: Vec<&SessionId> = covered.map(PastSession::id).collect();
    ids.push(id);
    remove_derived(home, &project.worktree.project_root, &ids)?;

    if !project.ledger.exists() {
        return Ok(0);
    }
    remove_from_ledger(project, id, &summary.noted)
}

/// `summary_notes` are the texts of the notes that a model drew from the session.
fn remove_from_ledger(
    project: &Project,
    id: &SessionId,
    summary_notes: &[String],
) -> Result<usize> {
    let mut made = HashSet::new();
    let mut needed = HashSet::new();
    let mut worktrees = BTreeSet::from([project.worktree.id.clone()]);

    project.ledger.rewrite(|line| {
        let Some(record) = line.record() else {
            return Rewrite::Keep;
        };

        if record.actor.session != *id {
            needed.extend(versions_in(record).into_iter().map(|(_, version)| version));
            return match &record.body {
                Body::Note { note } if note.model_written && summary_notes.contains(&note.text) => {
                    Rewrite::Drop
                }
                _ => Rewrite::Keep,
            };
        }

        if let Body::Edit(edit) = &record.body {
            if let Some(version) = edit.after.and_then(|content| content.version()) {
                made.insert(version);
            }
            worktrees.insert(edit.worktree.clone());
        }
        rewrite_of_own(&record.body)
    })?;

    // Uncommitted work that is still in a worktree keeps its protection.
    let files: Files = project.ledger.read()?.view(&());
    for worktree in &worktrees {
        let uncommitted = files.all_uncommitted(worktree);
        needed.extend(uncommitted.filter_map(|(_, file)| file.content?.version()));
    }

    let mut removed = 0;
    for version in made.difference(&needed) {
        if project.versions.has(*version) {
            project.versions.remove(*version)?;
            removed += 1;
        }
    }
    Ok(removed)
}

/// What becomes of a record that the forgotten session made.
fn rewrite_of_own(body: &Body) -> Rewrite {
    match body {
        // These say how the worktree stands, and what others' work it held.
        Body::Edit(_)
        | Body::Committed { .. }
        | Body::Uncommitted { .. }
        | Body::Staged { .. }
        | Body::Head(_) => Rewrite::Disown,
        // These say how the shared lists stand.
        Body::Task { .. }
        | Body::TaskRemoved { .. }
        | Body::NoteRemoved { .. }
        | Body::Release { .. } => Rewrite::Disown,
        _ => Rewrite::Drop,
    }
}

/// Removes a project's ledger, versions, summaries and exports.
pub fn project(project: &Project, indexed: &[PastSession]) -> Result<usize> {
    let home = &project.home;
    let root = &project.worktree.project_root;
    let ids: Vec<&SessionId> = indexed.iter().map(PastSession::id).collect();

    // Once its directory is gone, a session may no longer be placed in this project, so each is
    // also listed by its id.
    let mut forgotten = Forgotten::load(home)?;
    forgotten
        .sessions
        .extend(ids.iter().map(|id| id.id.clone()));
    forgotten.projects.insert(root.clone(), Timestamp::now());
    forgotten.save(home)?;

    remove_derived(home, root, &ids)?;
    let versions = project.versions.all().len();
    for dir in [project.ledger.dir(), &export::default_dir(home, root)] {
        disk::if_present(fs::remove_dir_all(dir))?;
    }
    Ok(versions)
}

/// Removes every version of a file. The same bytes are never stored again.
pub fn file(project: &Project, path: &RepoPath, indexed: &[PastSession]) -> Result<usize> {
    let versions = versions_of(project, path)?;
    let is_indexed = indexed
        .iter()
        .flat_map(PastSession::files)
        .any(|file| RepoPath::from(file.as_str()).is_in(path));
    ensure!(
        is_indexed || !versions.is_empty(),
        "nothing is stored of {path}"
    );

    let root = project.worktree.project_root.clone();
    let mut forgotten = Forgotten::load(&project.home)?;
    forgotten.files.insert((root, path.clone()));
    forgotten.save(&project.home)?;

    let mut removed = 0;
    for version in versions {
        if project.versions.has(version) {
            removed += 1;
        }
        project.versions.forget(version)?;
    }
    forget_scans(project.ledger.dir())?;
    Ok(removed)
}

/// Every version that the journal has of `path`, or of a file below it.
fn versions_of(project: &Project, path: &RepoPath) -> Result<HashSet<VersionId>> {
    let mut versions = HashSet::new();
    project.ledger.read()?.search_backwards(
        |line| matches!(line.kind(), "edit" | "staged" | "uncommitted"),
        |record| {
            for (file, version) in versions_in(record) {
                if file.is_in(path) {
                    versions.insert(version);
                }
            }
            true
        },
    )?;
    Ok(versions)
}

/// The versions that a record refers to, each with its file.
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

/// Removes what was made from `sessions`: their summaries and exports, the story and the reports.
fn remove_derived(home: &Home, project: &Path, sessions: &[&SessionId]) -> Result<()> {
    let mut paths = vec![
        summary::story_path(home, project),
        export::report_path(home, Some(project)),
        export::report_path(home, None),
    ];
    paths.extend(sessions.iter().map(|session| summary::path(home, session)));
    paths.extend(export::saved(home, project, sessions));

    for path in paths {
        disk::if_present(fs::remove_file(path))?;
    }
    export::prune(&export::default_dir(home, project))
}
