//! Putting contents back on disk, as a call that can itself be undone.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Wanted;
use crate::changes::{Closing, Observation, Overview, ScanScope};
use crate::host;
use crate::ledger::schema::{Call, Command};
use crate::ledger::{Access, Actor, Body, CallId, Outcome, Record, SessionId};
use crate::project::Project;
use crate::session::ActorNames;
use crate::shell::{Effects, Target};
use crate::util::path::{RepoPath, resolve};
use crate::util::time::Timestamp;
use crate::worktree::{Content, Store, Worktree, WorktreeId, same_content};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Restored,
    Removed,
    Unchanged,
    Failed,
}

#[derive(Serialize)]
pub struct RestoredFile {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub action: Action,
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

pub fn restore(project: &Project, wanted: Vec<Wanted>, dry_run: bool) -> Result<Restored> {
    let mut restored = Restored::default();
    let own_call = CallId(format!("restore-{}", Timestamp::now().0));
    // Inside the sandbox the ledger is read-only, and the hooks around this command keep the versions.
    let access = if !dry_run && project.ledger.accepts_writes() {
        Access::ReadWrite
    } else {
        Access::ReadOnly
    };
    for files in wanted.chunk_by(|one, other| one.worktree == other.worktree) {
        let worktree = Worktree::at(files[0].worktree.root()).in_project_of(&project.worktree);
        let project = Project::new(&project.home.with_access(access), worktree);
        let named = || files.iter().map(|file| file.path.clone()).collect();
        let mut observation = Observation::begin(
            &project,
            ScanScope {
                scan: true,
                named: named(),
                ..ScanScope::default()
            },
        )?;
        observation.record(None);
        let agent_call = agent_call(&observation);
        let call = describe_call(&project, files);
        let record = |body| Record {
            call: Some(own_call.clone()),
            ..Record::new(Timestamp::now(), SessionId::person().into(), body)
        };
        if agent_call.is_none() {
            observation.push(record(Body::Call(call.clone())));
        }
        let (overview, committed) = observation.finish();
        committed?;

        // Removals first: one may be in the way of a directory that another file needs.
        let (removals, writes): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| file.content.is_none());
        let mut results: Vec<RestoredFile> = removals
            .into_iter()
            .chain(writes)
            .map(|file| put_back(&overview, file, dry_run))
            .collect();
        results.sort_by(|one, other| one.path.cmp(&other.path));
        if !dry_run
            && results
                .iter()
                .any(|file| matches!(file.action, Action::Restored | Action::Removed))
        {
            let recorded = agent_call
                .clone()
                .or_else(|| project.ledger.is_writable().then(|| own_call.clone()));
            restored.undo = recorded.map(|call| call.short());
        }
        restored.files.extend(results);

        if agent_call.is_none() && project.ledger.is_writable() {
            let mut observation = Observation::begin(
                &project,
                ScanScope {
                    scan: true,
                    named: named(),
                    ..ScanScope::default()
                },
            )?;
            let person: Actor = SessionId::person().into();
            observation.record(Some(&Closing {
                actor: &person,
                id: &own_call,
                call: &call,
                wrote_all: false,
                effects: &Effects {
                    restores: true,
                    ..Effects::default()
                },
                in_place: &HashSet::new(),
            }));
            observation.push(record(Body::Command(Command {
                command: "hookledger restore".into(),
                outcome: Outcome::Passed,
                ..Command::default()
            })));
            observation.transaction.commit()?;
        }
    }
    Ok(restored)
}

/// The open call that this command is running in, if an agent runs it.
fn agent_call(observation: &Observation<'_>) -> Option<CallId> {
    let (actors, id) = (host::actors_from_env(), host::call_from_env());
    let own = || {
        observation.files.open_calls.iter().rev().filter(|open| {
            actors
                .iter()
                .any(|actor| actor.session == open.actor.session)
        })
    };
    own()
        .find(|open| Some(&open.id) == id.as_ref())
        .or_else(|| own().find(|open| open.call.command.is_some()))
        .map(|open| open.id.clone())
}

fn describe_call(project: &Project, files: &[Wanted]) -> Call {
    let worktree = project.worktree.id.clone();
    let writes = files
        .iter()
        .map(|file| Target::path(worktree.absolute(&file.path)))
        .collect();
    Call {
        worktree,
        command: None,
        writes,
        removes: Vec::new(),
        directories: Vec::new(),
        open_ended: false,
        commits: false,
    }
}

fn put_back(overview: &Overview<'_>, wanted: &Wanted, dry_run: bool) -> RestoredFile {
    let (project, path) = (overview.project, &wanted.path);
    let state = overview.seen.get(path);
    let current = state.and_then(|state| state.content);
    let mut notes = Vec::from_iter(
        wanted
            .also_staged
            .map(|staged| format!("its staged content is version {}", staged.short_id())),
    );
    let change = project.size_of_change(path, current, wanted.content);
    let mut attempt = || -> Result<Action> {
        if same_content(current, wanted.content) {
            return Ok(Action::Unchanged);
        }
        let bytes = wanted
            .content
            .map(|content| project.checked_out(path, &content))
            .transpose()?;
        let is_safe = |content: Content| {
            content.store == Store::Git
                || content
                    .version()
                    .is_some_and(|id| dry_run || project.versions.has(id))
        };
        ensure!(
            current.is_none_or(is_safe),
            "what it holds now could not be kept; move it away first"
        );
        if let Some(current) =
            current.filter(|_| wanted.left.is_none_or(|left| !same_content(left, current)))
        {
            let author = overview
                .files
                .uncommitted(&project.worktree.id, path)
                .and_then(|file| file.authors.last());
            let who = ActorNames::new(&overview.state, overview.now);
            notes.extend(match author {
                Some(author) => Some(format!(
                    "replaces later work ({}), which is kept as version {}",
                    who.describe(author),
                    current.short_id()
                )),
                None => wanted
                    .left
                    .map(|_| "replaces later work, which is committed".into()),
            });
        }
        let on_disk = path.under(&project.worktree.root);
        let dir = on_disk.parent().context("it is not a file")?;
        ensure!(
            resolve(dir) == dir && dir.starts_with(&project.worktree.root),
            "a directory above it is now a symlink"
        );
        match wanted.content.zip(bytes) {
            Some((content, bytes)) if !dry_run => write_file(&on_disk, dir, &content, &bytes)?,
            None if !dry_run => fs::remove_file(&on_disk)?,
            _ => {}
        }
        Ok(if wanted.content.is_some() {
            Action::Restored
        } else {
            Action::Removed
        })
    };
    let action = attempt().unwrap_or_else(|error| {
        notes = vec![format!("{error:#}")];
        Action::Failed
    });
    let change = if action == Action::Restored {
        change
    } else {
        String::new()
    };
    RestoredFile {
        worktree: wanted.worktree.clone(),
        path: path.clone(),
        action,
        change,
        notes,
    }
}

fn remove_empty_dirs(dir: &Path) -> std::io::Result<()> {
    for entry in fs::read_dir(dir)?
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
    {
        remove_empty_dirs(&entry.path())?;
    }
    fs::remove_dir(dir)
}

fn write_file(path: &Path, dir: &Path, content: &Content, bytes: &[u8]) -> Result<()> {
    fs::create_dir_all(dir).context("its directory cannot be made")?;
    if path.symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
        remove_empty_dirs(path).context("a directory is in its place")?;
    }
    let mut builder = tempfile::Builder::new();
    if content.is_symlink() {
        builder
            .make_in(dir, |link| {
                std::os::unix::fs::symlink(OsStr::from_bytes(bytes), link)
            })?
            .persist(path)?;
        return Ok(());
    }
    // Git knows only the executable bit, and leaves the rest to the umask.
    let like_git = Permissions::from_mode(if content.is_executable() {
        0o777
    } else {
        0o666
    });
    let mut file = builder.permissions(like_git).tempfile_in(dir)?;
    if content.store != Store::Git {
        file.as_file()
            .set_permissions(Permissions::from_mode(content.mode & 0o7777))?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
