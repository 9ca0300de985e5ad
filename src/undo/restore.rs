//! A whole restore: finding what is wanted, in the journal and in backups, and putting it back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::backed_up::CallsFiles;
use super::own_call::new_call_id;
use super::restore_call::RecordedCall;
use super::restore_plan::{Wanted, Way};
use super::restore_write::Restored;
use super::{from_backup, restore_merge, restore_plan, restore_write};
use crate::changes::Overview;
use crate::ledger::schema::WorktreeId;
use crate::project::Project;
use crate::util::lines::OnConflict;
use crate::util::path::RepoPath;
use crate::util::text::one_line;

const SHOWN_NAME_BYTES: usize = 80;

#[derive(Clone, Copy, Default)]
pub struct RestoreOptions {
    /// Files go back as they were, without anyone's later lines.
    pub whole: bool,
    /// Without one, a file with a conflict is not restored.
    pub on_conflict: Option<OnConflict>,
    pub dry_run: bool,
}

/// Takes back what a call did to the files at or below the absolute `paths`, or else to all.
pub fn restore_before(
    overview: &Overview<'_>,
    call_name: &str,
    paths: &[PathBuf],
    options: RestoreOptions,
) -> Result<Restored> {
    let project = overview.project;
    let call = RecordedCall::find(&overview.state, call_name)?;
    let session = call.as_ref().map(|call| &call.session);
    let mut held = CallsFiles::find(&project.home, call_name, session, paths)?;

    let mut wanted = match &call {
        Some(call) => {
            restore_plan::before_call(project, &overview.state, call, paths, &held, options.whole)?
        }
        None if held.has_backup() => Vec::new(),
        None => {
            let name = one_line(call_name, SHOWN_NAME_BYTES);
            bail!(
                "no call `{name}` is recorded in this project; `hookledger restore` lists the latest"
            );
        }
    };
    if !options.whole
        && let Some(call) = &call
    {
        keep_later_lines(overview, call, options.on_conflict, &mut wanted)?;
    }
    share_with_backup(project, &mut wanted, &mut held);

    let own_id = new_call_id("restore");
    let mut restored = restore_write::restore(project, wanted, &own_id, options.dry_run)?;
    let from_backup = from_backup::restore(project, &held, &own_id, options.dry_run)?;
    restored.files.extend(from_backup.files);
    restored.undo = restored.undo.or(from_backup.undo);
    Ok(restored)
}

fn keep_later_lines(
    overview: &Overview<'_>,
    call: &RecordedCall,
    on_conflict: Option<OnConflict>,
    wanted: &mut Vec<Wanted>,
) -> Result<()> {
    let project = overview.project;
    let worktrees: BTreeSet<WorktreeId> = wanted.iter().map(|file| file.worktree.clone()).collect();
    for worktree in worktrees {
        if worktree == project.worktree.id {
            restore_merge::keep(overview, call, on_conflict, wanted)?;
        } else if worktree.root().exists() {
            let other = project.open_other(worktree.root());
            restore_merge::keep(&Overview::take(&other)?, call, on_conflict, wanted)?;
        }
    }
    wanted.sort_by(|one, other| one.worktree.cmp(&other.worktree));
    Ok(())
}

/// Decides which of the two puts back a file that both the journal and the backup have.
fn share_with_backup(project: &Project, wanted: &mut Vec<Wanted>, held: &mut CallsFiles) {
    let on_disk = |file: &Wanted| file.path.under(file.worktree.root());
    let is_unkept = |file: &Wanted| {
        file.content
            .is_some_and(|content| !project.can_read(&content))
    };

    // The backup has such a file because the journal's content is missing or is not exact. But it
    // could only put it back whole.
    wanted.retain(|file| match file.way {
        Way::Whole => !held.holds(&on_disk(file)),
        _ => {
            held.take_mode_of(&on_disk(file));
            true
        }
    });

    // A file that the call made may be the only copy of one that it moved, and that was not kept.
    if held.has_gaps() || wanted.iter().any(is_unkept) {
        let is_removal =
            |file: &&mut Wanted| matches!(file.way, Way::Whole) && file.content.is_none();
        for file in wanted.iter_mut().filter(is_removal) {
            file.way = Way::LeftAlone("it may be the only copy of a file that was not kept".into());
        }
    }
    wanted.retain(|file| !(is_unkept(file) && held.lists(&on_disk(file))));
}

/// Puts one file back, whole, to the version whose id begins with `version`.
pub fn restore_version(
    overview: &Overview<'_>,
    path: &RepoPath,
    version: &str,
    dry_run: bool,
) -> Result<Restored> {
    let project = overview.project;
    let wanted = restore_plan::of_version(&overview.state, &project.worktree.id, path, version)?;
    restore_write::restore(project, vec![wanted], &new_call_id("restore"), dry_run)
}
