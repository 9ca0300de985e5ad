//! A whole restore: finding what is wanted, in the journal and in backups, and putting it back.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::backed_up::CallsFiles;
use super::call::RecordedCall;
use super::plan::Wanted;
use super::write::Restored;
use super::{from_backup, plan, write};
use crate::ledger::{CallId, State};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

const SHOWN_NAME_BYTES: usize = 80;

/// Puts the files at or below the absolute `paths` back as they were before a call. Without
/// `paths`, those that the call changed.
pub fn restore_before(
    project: &Project,
    state: &State,
    call_name: &str,
    paths: &[PathBuf],
    dry_run: bool,
) -> Result<Restored> {
    let call = RecordedCall::find(state, call_name)?;
    let session = call.as_ref().map(|call| &call.session);
    let held = CallsFiles::find(&project.home, call_name, session, paths)?;

    let mut wanted = match &call {
        Some(call) => plan::before_call(project, state, call, paths, &held)?,
        None if held.has_backup() => Vec::new(),
        None => {
            let name = one_line(call_name, SHOWN_NAME_BYTES);
            bail!("no call `{name}` is recorded in this project; `hookledger history` lists calls");
        }
    };
    // The backup has such a file because the journal's content is missing, or is not exact.
    wanted.retain(|file| !held.holds(&file.path.under(file.worktree.root())));

    // A file that the call made may be the only copy of one that it moved, and that was not kept.
    let is_unkept = |file: &Wanted| {
        file.content
            .is_some_and(|content| !project.can_read(&content))
    };
    if held.has_gaps() || wanted.iter().any(is_unkept) {
        wanted.retain(|file| file.content.is_some());
    }
    wanted.retain(|file| !held.lists(&file.path.under(file.worktree.root())) || !is_unkept(file));

    let own_id = new_call_id();
    let mut restored = write::restore(project, wanted, &own_id, dry_run)?;
    let from_backup = from_backup::restore(project, &held, &own_id, dry_run)?;
    restored.files.extend(from_backup.files);
    restored.undo = restored.undo.or(from_backup.undo);
    Ok(restored)
}

/// Puts one file back to the version whose id begins with `version`.
pub fn restore_version(
    project: &Project,
    state: &State,
    path: &RepoPath,
    version: &str,
    dry_run: bool,
) -> Result<Restored> {
    let wanted = plan::of_version(state, &project.worktree.id, path, version)?;
    write::restore(project, vec![wanted], &new_call_id(), dry_run)
}

/// A restore is a call too, so that it can itself be undone.
fn new_call_id() -> CallId {
    CallId(format!("restore-{}", Timestamp::now().0))
}
