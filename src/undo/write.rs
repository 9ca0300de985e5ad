//! Putting contents back on disk, as a call that can itself be undone.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::place_file::place_file;
use super::plan::Wanted;
use crate::changes::{Files, FinishedCall, Overview, ScanScope, Snapshot, Surveyor};
use crate::host;
use crate::ledger::schema::{Call, Command, PathSet};
use crate::ledger::{Access, Body, CallId, Outcome, Record, SessionId};
use crate::project::Project;
use crate::session::ActorNames;
use crate::util::path::{RepoPath, resolve};
use crate::util::time::Timestamp;
use crate::worktree::{Content, Store, Worktree, WorktreeId, same_content};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RestoreAction {
    Restored,
    Removed,
    Unchanged,
    Failed,
}

#[derive(Serialize)]
pub struct RestoredFile {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub action: RestoreAction,
    pub change: String,
    /// Later work that was replaced, or why it failed.
    pub notes: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Restored {
    pub files: Vec<RestoredFile>,
    /// The call to give `restore --before` to undo this.
    pub undo: Option<String>,
}

/// `wanted` must have the files of one worktree together.
pub fn restore(
    project: &Project,
    wanted: Vec<Wanted>,
    own_id: &CallId,
    dry_run: bool,
) -> Result<Restored> {
    // Inside the sandbox the ledger is read-only, and the hooks around this command record it.
    let may_write = !dry_run && project.ledger.accepts_writes();
    let home = project.home.with_access(if may_write {
        Access::ReadWrite
    } else {
        Access::ReadOnly
    });

    let mut restored = Restored::default();
    for files in wanted.chunk_by(|one, other| one.worktree == other.worktree) {
        let worktree = Worktree::at(files[0].worktree.root()).in_project_of(&project.worktree);
        let project = Project::new(&home, worktree);
        let own_call = OwnCall {
            project: &project,
            id: own_id,
            files,
        };

        let (overview, agents_call) = own_call.begin()?;
        let results = put_all_back(&overview, files, dry_run);
        let recorded_as = match agents_call {
            Some(id) => Some(id),
            None if may_write => Some(own_call.end()?),
            None => None,
        };

        let has_changed = results.iter().any(|file| {
            matches!(
                file.action,
                RestoreAction::Restored | RestoreAction::Removed
            )
        });
        if has_changed && !dry_run {
            restored.undo = recorded_as.map(|call| call.short());
        }
        restored.files.extend(results);
    }
    Ok(restored)
}

/// A restore as a call in the ledger, for when a person runs it and no hook does that.
struct OwnCall<'a> {
    project: &'a Project,
    id: &'a CallId,
    files: &'a [Wanted],
}

impl<'a> OwnCall<'a> {
    /// Keeps what is on disk now. Returns that, and the agent's call if this runs in one.
    fn begin(&self) -> Result<(Overview<'a>, Option<CallId>)> {
        let ledger = &self.project.ledger;
        let mut surveyor = Surveyor::new(self.project);
        let updated = ledger.update(|transaction| {
            let survey = surveyor.survey(&self.scope(), transaction);
            let snapshot = Snapshot::take(survey, None, transaction, Timestamp::now());
            let agents_call = agents_call(&snapshot.files);
            if agents_call.is_none() {
                transaction.push(self.record(Body::Call(self.call())));
            }
            (snapshot, agents_call)
        })?;
        let ((snapshot, agents_call), state) = updated.or_fail()?.with_state(ledger)?;
        Ok((
            Overview::new(snapshot, state, Timestamp::now()),
            agents_call,
        ))
    }

    /// Records what was put back, and returns the id by which that can be undone.
    fn end(&self) -> Result<CallId> {
        let finished =
            FinishedCall::restore(SessionId::person().into(), self.id.clone(), self.call());
        let command = Command {
            command: "hookledger restore".into(),
            outcome: Outcome::Passed,
            ..Command::default()
        };
        let mut surveyor = Surveyor::new(self.project);
        let updated = self.project.ledger.update(|transaction| {
            let survey = surveyor.survey(&self.scope(), transaction);
            Snapshot::take(survey, Some(&finished), transaction, Timestamp::now());
            transaction.push(self.record(Body::Command(command.clone())));
        })?;
        updated.or_fail()?;
        Ok(self.id.clone())
    }

    fn scope(&self) -> ScanScope {
        let named = self.files.iter().map(|file| file.path.clone()).collect();
        ScanScope {
            named,
            ..ScanScope::whole_worktree()
        }
    }

    fn call(&self) -> Call {
        let worktree = &self.project.worktree.id;
        let as_set = |file: &Wanted| PathSet {
            root: worktree.absolute(&file.path),
            ..PathSet::default()
        };
        Call {
            worktree: worktree.clone(),
            command: None,
            writes: self.files.iter().map(as_set).collect(),
            removes: Vec::new(),
            directories: Vec::new(),
            open_ended: false,
            commits: false,
        }
    }

    fn record(&self, body: Body) -> Record {
        let record = Record::new(Timestamp::now(), SessionId::person().into(), body);
        Record {
            call: Some(self.id.clone()),
            ..record
        }
    }
}

/// The open call that this command is running in, if an agent runs it.
fn agents_call(files: &Files) -> Option<CallId> {
    let actors = host::actors_from_env();
    let mut theirs = Vec::from_iter(files.open_calls.iter().rev());
    theirs.retain(|open| {
        actors
            .iter()
            .any(|actor| actor.session == open.actor.session)
    });

    // Not every host tells a command the id of its call. The latest open command then stands in.
    let id = host::call_from_env();
    let named = theirs.iter().find(|open| Some(&open.id) == id.as_ref());
    let open = named.or_else(|| theirs.iter().find(|open| open.call.command.is_some()))?;
    Some(open.id.clone())
}

fn put_all_back(overview: &Overview<'_>, files: &[Wanted], dry_run: bool) -> Vec<RestoredFile> {
    // Removals go first: one may be in the way of a directory that another file needs. Then come
    // git's attributes, which say how the committed files beside them are written.
    let mut in_order = Vec::from_iter(files);
    in_order.sort_by_key(|file| (file.content.is_some(), file.path.name() != ".gitattributes"));

    let mut results: Vec<RestoredFile> = in_order
        .into_iter()
        .map(|file| put_back(overview, file, dry_run))
        .collect();
    results.sort_by(|one, other| one.path.cmp(&other.path));
    results
}

fn put_back(overview: &Overview<'_>, wanted: &Wanted, dry_run: bool) -> RestoredFile {
    let project = overview.project;
    let current = overview
        .on_disk
        .get(&wanted.path)
        .and_then(|state| state.content);
    let mut result = RestoredFile {
        worktree: wanted.worktree.clone(),
        path: wanted.path.clone(),
        action: RestoreAction::Unchanged,
        change: String::new(),
        notes: Vec::new(),
    };
    if let Some(staged) = wanted.also_staged {
        result.notes.push(format!(
            "its staged content is version {}",
            staged.short_id()
        ));
    }
    if is_already_there(project, wanted, current) {
        return result;
    }

    // This is measured first, since a dry run reads the current content from the file itself.
    let change = project.size_of_change(&wanted.path, current, wanted.content);
    match replace(project, wanted, current, dry_run) {
        Ok(()) if wanted.content.is_none() => result.action = RestoreAction::Removed,
        Ok(()) => {
            result.action = RestoreAction::Restored;
            result.change = change;
        }
        Err(error) => {
            result.action = RestoreAction::Failed;
            result.notes = vec![format!("{error:#}")];
            return result;
        }
    }
    if let Some(note) = current.and_then(|current| note_on_later_work(overview, wanted, current)) {
        result.notes.push(note);
    }
    result
}

/// Files that are the same to git may differ on disk, as in their line ends.
fn is_already_there(project: &Project, wanted: &Wanted, current: Option<Content>) -> bool {
    if !same_content(current, wanted.content) {
        return false;
    }

    let is_committed = current.is_some_and(|current| current.store == Store::Git);
    match wanted.content {
        Some(content) if is_committed && content.version().is_some() => {
            let on_disk = project.worktree.current_bytes(&wanted.path, content.size);
            on_disk.is_some_and(|bytes| content.is_version_of(&bytes))
        }
        _ => true,
    }
}

/// A dry run makes the same tests, and then changes nothing.
fn replace(
    project: &Project,
    wanted: &Wanted,
    current: Option<Content>,
    dry_run: bool,
) -> Result<()> {
    let new = match wanted.content {
        Some(content) => Some((content, project.checked_out(&wanted.path, &content)?)),
        None => None,
    };
    let is_kept = |content: Content| {
        content.store == Store::Git
            || content
                .version()
                .is_some_and(|id| dry_run || project.versions.has(id))
    };
    ensure!(
        current.is_none_or(is_kept),
        "what it holds now could not be kept; move it away first"
    );

    let root = &project.worktree.root;
    let on_disk = wanted.path.under(root);
    let dir = on_disk.parent().context("it is not a file")?;
    ensure!(
        resolve(dir) == dir && dir.starts_with(root),
        "a directory above it is now a symlink"
    );

    match new {
        _ if dry_run => Ok(()),
        Some((content, bytes)) => place_file(&on_disk, dir, &content, &bytes),
        None => Ok(fs::remove_file(&on_disk)?),
    }
}

/// `None` if the file is as the restored call left it.
fn note_on_later_work(
    overview: &Overview<'_>,
    wanted: &Wanted,
    current: Content,
) -> Option<String> {
    if wanted
        .left
        .is_some_and(|left| same_content(left, Some(current)))
    {
        return None;
    }
    let file = overview.files.uncommitted(&wanted.worktree, &wanted.path);
    match file.and_then(|file| file.authors.last()) {
        Some(author) => {
            let whose = ActorNames::new(&overview.state, overview.now).describe(author);
            Some(format!(
                "replaces later work ({whose}), which is kept as version {}",
                current.short_id()
            ))
        }
        None if wanted.left.is_some() => Some("replaces later work, which is committed".into()),
        None => None,
    }
}
