//! Putting a restore's files on disk one by one, as a call that can itself be undone.

use std::fs;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::displaced_work::LaterWork;
use super::own_call::{OwnCall, agents_call};
use super::place_file::{place_file, safe_dir_of};
use super::restore_plan::{Wanted, Way};
use super::revision::{Revision, Source, count_lines, have_same_bytes};
use crate::changes::Overview;
use crate::ledger::{Access, CallId, Outcome};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::text::size;
use crate::worktree::diff::LineCounts;
use crate::worktree::{Content, Store, Worktree, WorktreeId};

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
    /// Whose later work was kept or replaced, or why it was not restored.
    pub notes: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Restored {
    pub files: Vec<RestoredFile>,
    /// The call to give `restore --before` to undo this.
    pub undo: Option<String>,
}

impl RestoredFile {
    fn has_changed(&self) -> bool {
        matches!(
            self.action,
            RestoreAction::Restored | RestoreAction::Removed
        )
    }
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
            command: "hookledger restore",
            paths: files.iter().map(|file| file.path.clone()).collect(),
        };

        let overview = own_call.begin()?;
        let later_work = LaterWork::replaced_by(&overview, files)?;
        let results = put_all_back(&overview, files, &later_work, dry_run);
        let changed: Vec<&RepoPath> = results
            .iter()
            .filter(|file| file.has_changed())
            .map(|file| &file.path)
            .collect();

        let mut recorded_as = agents_call(&overview.files);
        if recorded_as.is_none() && may_write {
            own_call.end(
                Outcome::Passed,
                &later_work.messages(&overview, &changed, own_id),
            )?;
            recorded_as = Some(own_id.clone());
        }
        if !changed.is_empty() && !dry_run {
            restored.undo = recorded_as.map(|call| call.short());
        }
        restored.files.extend(results);
    }
    Ok(restored)
}

fn put_all_back(
    overview: &Overview<'_>,
    files: &[Wanted],
    later_work: &LaterWork,
    dry_run: bool,
) -> Vec<RestoredFile> {
    // Removals go first: one may be in the way of a directory that another file needs. Then come
    // git's attributes, which say how the committed files beside them are written.
    let mut in_order = Vec::from_iter(files);
    in_order.sort_by_key(|file| (!file.is_removal(), file.path.name() != ".gitattributes"));

    let mut results = Vec::new();
    for file in in_order {
        let mut result = put_back(overview, file, dry_run);
        if result.has_changed() {
            result.notes.extend(later_work.note(overview, &file.path));
        }
        results.push(result);
    }
    results.sort_by(|one, other| one.path.cmp(&other.path));
    results
}

fn put_back(overview: &Overview<'_>, wanted: &Wanted, dry_run: bool) -> RestoredFile {
    let project = overview.project;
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

    let current = Revision::on_disk(overview, &wanted.path);
    let new = match &wanted.way {
        Way::Whole => whole(wanted, current.as_ref()),
        Way::Merged {
            result: merged,
            notes,
        } => {
            result.notes.extend_from_slice(notes);
            merged.clone()
        }
        Way::LeftAlone(why) => {
            result.notes.push(why.clone());
            return result;
        }
        Way::Impossible(why) => {
            result.action = RestoreAction::Failed;
            result.notes.push(why.clone());
            return result;
        }
    };
    if is_already_there(project, current.as_ref(), new.as_ref()) {
        return result;
    }

    // This is measured first, since the current content is read from the file itself.
    let change = size_of_change(project, current.as_ref(), new.as_ref());
    match replace(
        project,
        &wanted.path,
        current.as_ref(),
        new.as_ref(),
        dry_run,
    ) {
        Ok(()) if new.is_none() => result.action = RestoreAction::Removed,
        Ok(()) => {
            result.action = RestoreAction::Restored;
            result.change = change;
        }
        Err(error) => {
            result.action = RestoreAction::Failed;
            result.notes = vec![format!("{error:#}")];
        }
    }
    result
}

/// A committed content says little of permissions, so the file keeps what it has of those.
fn whole(wanted: &Wanted, current: Option<&Revision>) -> Option<Revision> {
    let mut whole = Revision::kept(&wanted.path, wanted.content)?;
    if let Some(current) = current {
        whole.mode = current.mode.changed_to(whole.mode);
    }
    Some(whole)
}

/// Such as "+41 -3", or a size where lines cannot be counted.
pub fn size_of_change(
    project: &Project,
    current: Option<&Revision>,
    new: Option<&Revision>,
) -> String {
    let has_other_mode = current
        .zip(new)
        .is_some_and(|(current, new)| !current.mode.is_same_as(new.mode));
    match (
        count_lines(project, current, new),
        new.and_then(Revision::content),
    ) {
        (Some(counts), _) if counts == LineCounts::default() && has_other_mode => "its mode".into(),
        (Some(counts), _) => counts.to_string(),
        (None, Some(content)) if content.size > 0 => size(content.size),
        (None, _) => String::new(),
    }
}

fn is_already_there(project: &Project, current: Option<&Revision>, new: Option<&Revision>) -> bool {
    let (Some(current), Some(new)) = (current, new) else {
        return have_same_bytes(current, new);
    };
    if !current.has_bytes_of(new) || !current.mode.is_same_as(new.mode) {
        return false;
    }

    // Files that are the same to git may differ on disk, as in their line ends.
    let is_committed = current
        .content()
        .is_some_and(|content| content.store == Store::Git);
    match &new.source {
        Source::Kept(_, content) if is_committed && content.version().is_some() => current
            .bytes(project)
            .is_ok_and(|bytes| content.is_version_of(&bytes)),
        _ => true,
    }
}

/// A dry run makes the same tests, and then changes nothing.
fn replace(
    project: &Project,
    path: &RepoPath,
    current: Option<&Revision>,
    new: Option<&Revision>,
    dry_run: bool,
) -> Result<()> {
    let new = match new {
        Some(new) => Some((new.mode, new.bytes(project)?)),
        None => None,
    };
    let is_kept =
        |content: Content| project.can_read(&content) || (dry_run && content.version().is_some());
    ensure!(
        current.and_then(Revision::content).is_none_or(is_kept),
        "what it holds now could not be kept; move it away first"
    );

    let on_disk = path.under(project.root());
    let dir = safe_dir_of(&on_disk, project.root())?;
    match new {
        _ if dry_run => Ok(()),
        Some((mode, bytes)) => place_file(&on_disk, dir, mode, &bytes),
        None => Ok(fs::remove_file(&on_disk)?),
    }
}
