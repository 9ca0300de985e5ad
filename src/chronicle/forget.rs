//! Forgets a session, a project or a file for good.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::forgotten::Forgotten;
use super::session::PastSession;
use super::{export, summary};
use crate::changes::Files;
use crate::ledger::schema::FindingRecord;
use crate::ledger::{Body, Home, Record, Rewrite, SessionId, State};
use crate::project::Project;
use crate::session::ActorNames;
use crate::util::path::{RepoPath, friendly};
use crate::util::time::Timestamp;
use crate::util::{disk, log_file};
use crate::worktree::backup::Backups;
use crate::worktree::{Content, VersionId, WorktreeId, forget_scans};

#[derive(Default)]
pub struct Removed {
    pub versions: usize,
    /// Other uncommitted files that have the bytes of a forgotten file. Their versions stay.
    pub kept_for: BTreeSet<RepoPath>,
}

impl Removed {
    fn versions(versions: usize) -> Self {
        Self {
            versions,
            ..Self::default()
        }
    }
}

/// Removes a session with its subagents, its backups, and the versions that only it made.
/// `indexed` are the
/// project's sessions.
pub fn session(project: &Project, id: &SessionId, indexed: &[PastSession]) -> Result<Removed> {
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
        return Ok(Removed::default());
    }
    for backup in project.backups.all() {
        if backup.summary.actor.session == *id {
            backup.remove()?;
        }
    }
    remove_from_ledger(project, id, &summary.noted).map(Removed::versions)
}

/// `summary_notes` are the texts of the notes that a model drew from the session.
fn remove_from_ledger(
    project: &Project,
    id: &SessionId,
    summary_notes: &[String],
) -> Result<usize> {
    let name = ActorNames::new(&project.ledger.read()?, Timestamp::now()).session_name(id);
    let mut made = HashSet::new();
    let mut needed = HashSet::new();

    project.ledger.rewrite(|line| {
        let Some(record) = line.record() else {
            return Rewrite::Keep;
        };

        if record.actor.session != *id {
            needed.extend(versions_in(record).into_iter().map(|found| found.version));
            return match &record.body {
                Body::Note { note } if note.model_written && summary_notes.contains(&note.text) => {
                    Rewrite::Drop
                }
                // What we told it, or told others about it, may quote its prompt.
                Body::Message(message)
                    if message.is_report
                        && (message.to.session == *id || message.text.contains(&name)) =>
                {
                    Rewrite::Drop
                }
                Body::Finding(finding) if finding.text.contains(&name) => {
                    Rewrite::Replace(Box::new(with_headline_only(record, finding)))
                }
                _ => Rewrite::Keep,
            };
        }

        if let Body::Edit(edit) = &record.body
            && let Some(version) = edit.after.and_then(|content| content.version())
        {
            made.insert(version);
        }
        rewrite_of_own(&record.body)
    })?;

    // Uncommitted work that is still in a worktree keeps its protection.
    let state = project.ledger.read()?;
    let files: Files = state.view(&());
    state.ensure_complete()?;
    for worktree in files.worktrees.values() {
        needed.extend(worktree.versions().map(|(_, version)| version));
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

/// Below its headline, a finding quotes what the authors of the work were asked to do.
fn with_headline_only(record: &Record, finding: &FindingRecord) -> Record {
    let headline = finding.text.lines().next().unwrap_or_default();
    let finding = FindingRecord {
        text: headline.to_owned(),
        ..finding.clone()
    };
    Record {
        body: Body::Finding(finding),
        ..record.clone()
    }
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
pub fn project(project: &Project, indexed: &[PastSession]) -> Result<Removed> {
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
    Ok(Removed::versions(versions))
}

/// Removes every version of a file. Those bytes are never stored for that file again.
pub fn file(project: &Project, path: &RepoPath, indexed: &[PastSession]) -> Result<Removed> {
    let state = project.ledger.read()?;
    let mut versions = versions_of(&state, path)?;
    versions.extend(project.versions.of_clean_files(&path.under(project.root())));
    let needed = uncommitted_beside(project, &state, path)?;
    let is_indexed = indexed
        .iter()
        .flat_map(PastSession::files)
        .any(|file| RepoPath::from(file.as_str()).is_in(path));
    let backed_up = drop_from_backups(&project.home, &path.under(project.root()))?;
    ensure!(
        is_indexed || backed_up > 0 || !versions.is_empty(),
        "nothing is stored of {path}"
    );

    let root = project.worktree.project_root.clone();
    let mut forgotten = Forgotten::load(&project.home)?;
    forgotten.files.insert((root, path.clone()));
    forgotten.save(&project.home)?;

    let mut removed = Removed::versions(backed_up);
    for (version, file) in versions {
        project.versions.mark_forgotten(version, &file)?;
        if let Some(others) = needed.get(&version) {
            removed.kept_for.extend(others.iter().cloned());
        } else if project.versions.has(version) {
            project.versions.remove(version)?;
            removed.versions += 1;
        }
    }
    // A file that no hook has recorded yet may have these bytes too, and must be kept anew.
    forget_scans(project.ledger.dir())?;
    Ok(removed)
}

/// Removes a file that lies outside the project, which only backups can hold.
pub fn outside_file(home: &Home, path: &Path) -> Result<Removed> {
    let backed_up = drop_from_backups(home, path)?;
    ensure!(backed_up > 0, "nothing is stored of {}", friendly(path));
    Ok(Removed::versions(backed_up))
}

/// Returns how many files at or below the absolute `path` were dropped.
fn drop_from_backups(home: &Home, path: &Path) -> Result<usize> {
    let mut dropped = 0;
    for ledger in home.ledgers() {
        for mut backup in Backups::in_project(ledger.dir()).all() {
            let before = backup.summary.file_count;
            let remaining = backup.drop_files(|_, file| file.path().starts_with(path))?;
            dropped += before - remaining.iter().filter(|file| !file.is_dir()).count();
        }
    }
    Ok(dropped)
}

/// Every version that the journal has of `path` or of a file below it, with that file on disk.
fn versions_of(state: &State, path: &RepoPath) -> Result<HashSet<(VersionId, PathBuf)>> {
    let mut versions = HashSet::new();
    state.search_backwards(
        |line| matches!(line.kind(), "edit" | "staged" | "uncommitted"),
        |record| {
            for found in versions_in(record) {
                if found.path.is_in(path) {
                    versions.insert((found.version, found.path.under(found.worktree.root())));
                }
            }
            true
        },
    )?;
    Ok(versions)
}

/// The versions of all uncommitted and staged work but that at `path`, each with its files.
/// A file that was itself forgotten earlier has no claim to its version.
fn uncommitted_beside(
    project: &Project,
    state: &State,
    path: &RepoPath,
) -> Result<HashMap<VersionId, Vec<RepoPath>>> {
    let files: Files = state.view(&());
    state.ensure_complete()?;

    let mut versions: HashMap<VersionId, Vec<RepoPath>> = HashMap::new();
    for (id, worktree) in &files.worktrees {
        for (file, version) in worktree.versions() {
            let is_forgotten = || {
                project
                    .versions
                    .is_forgotten(version, &file.under(id.root()))
            };
            if !file.is_in(path) && !is_forgotten() {
                versions.entry(version).or_default().push(file.clone());
            }
        }
    }
    Ok(versions)
}

struct RecordedVersion<'a> {
    worktree: &'a WorktreeId,
    path: &'a RepoPath,
    version: VersionId,
}

fn versions_in(record: &Record) -> Vec<RecordedVersion<'_>> {
    let (worktree, path, contents) = match &record.body {
        Body::Edit(edit) => (&edit.worktree, &edit.path, [edit.before, edit.after]),
        Body::Staged {
            worktree,
            path,
            content,
            dropped,
        } => (worktree, path, [*content, *dropped]),
        Body::Uncommitted {
            worktree,
            path,
            content,
            ..
        } => (worktree, path, [*content, None]),
        _ => return Vec::new(),
    };
    let versions = contents.iter().flatten().filter_map(Content::version);
    versions
        .map(|version| RecordedVersion {
            worktree,
            path,
            version,
        })
        .collect()
}

/// Removes what was made from `sessions`: their summaries and exports, the story and the reports.
fn remove_derived(home: &Home, project: &Path, sessions: &[&SessionId]) -> Result<()> {
    let mut paths = vec![
        summary::story_path(home, project),
        export::report_path(home, Some(project)),
        export::report_path(home, None),
        // The trace quotes commands and briefings.
        home.trace_log(),
        log_file::older(&home.trace_log()),
    ];
    paths.extend(sessions.iter().map(|session| summary::path(home, session)));
    paths.extend(export::saved(home, project, sessions));

    for path in paths {
        disk::if_present(fs::remove_file(path))?;
    }
    export::prune(&export::default_dir(home, project))
}
