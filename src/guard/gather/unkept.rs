//! What a call would delete that has no versions: ignored directories, other repositories'
//! history, and paths that a scan had to pass over.

use super::touches::reaches;
use crate::changes::Snapshot;
use crate::guard::unkept::Unkept;
use crate::ledger::Actor;
use crate::ledger::views::Session;
use crate::project::Project;
use crate::shell::{How, Write};
use crate::util::path::{RepoPath, is_temporary};
use crate::worktree::{Worktree, disposable};

/// The directories that a scan does not enter, and that `writes` would delete in whole or in part.
pub(super) fn dirs_at_risk(
    writes: &[Write],
    snapshot: &Snapshot<'_>,
    actor: &Actor,
) -> Vec<Unkept> {
    let worktree = &snapshot.project.worktree;
    let is_empty = |dir: &RepoPath| {
        dir.under(&worktree.root)
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
    };

    let mut dirs = Vec::new();
    for write in writes {
        let named = directory_deleted_by_name(write, worktree);
        for unentered in snapshot.scan.unentered.iter().map(|dir| &dir.path) {
            let deleted = if deletes_whole(write, snapshot, unentered) {
                unentered
            } else if let Some(named) = &named
                && named.is_in(unentered)
            {
                named
            } else {
                continue;
            };
            if let Some(dir) = unless_disposable(snapshot, actor, unentered, deleted)
                && !is_empty(deleted)
            {
                dirs.push(dir);
            }
        }
    }
    dirs
}

/// `deleted`, which is or lies in the directory `unentered`. `None` if it is build output, or if
/// the actor made it.
pub(super) fn unless_disposable(
    snapshot: &Snapshot<'_>,
    actor: &Actor,
    unentered: &RepoPath,
    deleted: &RepoPath,
) -> Option<Unkept> {
    let worktree = &snapshot.project.worktree;
    let mut steps = deleted.lineage().filter(|step| step.is_in(unentered));
    let is_build_output = steps.any(|step| disposable::is_build_dir(&step.under(&worktree.root)));
    if is_build_output
        || snapshot
            .files
            .is_in_directory_of(actor, &worktree.id, deleted)
    {
        return None;
    }
    let description = if unentered.name() == ".git" {
        "a nested repository's history"
    } else {
        "ignored by git"
    };
    Some(Unkept {
        path: deleted.clone(),
        description,
    })
}

fn directory_deleted_by_name(write: &Write, worktree: &Worktree) -> Option<RepoPath> {
    let root = write.path();
    let deletes_tree = write.how == How::Delete { recursive: true } && write.target.is_literal();
    if deletes_tree && root.is_dir() && !root.is_symlink() {
        worktree.relative(root)
    } else {
        None
    }
}

fn deletes_whole(write: &Write, snapshot: &Snapshot<'_>, dir: &RepoPath) -> bool {
    let deletes_such_dirs = match write.how {
        How::Delete { recursive } => recursive,
        How::Clean {
            directories,
            repositories,
            ..
        } if dir.name() == ".git" => directories && repositories,
        How::Clean {
            directories,
            ignored,
            ..
        } => directories && ignored && reaches(write, snapshot, dir),
        _ => false,
    };
    deletes_such_dirs
        && write
            .target
            .covers(&snapshot.project.worktree.id.absolute(dir), true)
}

/// The `.git` of `other`, if `writes` delete it and it is a project in its own right.
pub(super) fn other_history(
    writes: &[Write],
    other: &Worktree,
    session_project: &Project,
    actor: &Actor,
) -> Option<Unkept> {
    let own = &session_project.worktree;
    let head = other.root.join(".git/HEAD");
    let deletes_it = writes.iter().any(|write| {
        matches!(write.how, How::Delete { .. }) && write.reaches(&head.to_string_lossy())
    });
    let has_own_history = other.project_root != own.project_root && !other.is_linked();
    if !deletes_it || !has_own_history {
        return None;
    }

    // A repository inside the session's worktree is judged there, as one of its directories.
    let is_scratch_copy =
        is_temporary(&other.root) || was_made_during_session(other, session_project, actor);
    if other.root.starts_with(&own.root) || is_scratch_copy {
        return None;
    }
    Some(Unkept {
        path: ".git".into(),
        description: "another repository's history",
    })
}

/// False in doubt, so that the repository is protected.
fn was_made_during_session(other: &Worktree, session_project: &Project, actor: &Actor) -> bool {
    let Ok(created) = other
        .root
        .metadata()
        .and_then(|metadata| metadata.created())
    else {
        return false;
    };
    let Ok(state) = session_project.ledger.read() else {
        return false;
    };
    let session: Session = state.view(&actor.session);
    session.is_known() && session.started <= created.into()
}

/// How many of the paths that the scan passed over `writes` would remove.
pub(super) fn unscanned_at_risk(writes: &[Write], snapshot: &Snapshot<'_>) -> usize {
    let worktree = &snapshot.project.worktree;
    let may_be_tracked =
        |path: &RepoPath| worktree.committed(path).is_some() || path.under(&worktree.root).is_dir();
    let removes = |write: &Write, path: &RepoPath| match write.how {
        How::Delete { .. } | How::Clean { .. } => reaches(write, snapshot, path),
        How::Revert { .. } => reaches(write, snapshot, path) && may_be_tracked(path),
        _ => false,
    };

    // A file that the call names was looked at after all.
    let unscanned = snapshot
        .scan
        .unread
        .iter()
        .filter(|path| !snapshot.on_disk.contains_key(path));
    unscanned
        .filter(|path| writes.iter().any(|write| removes(write, path)))
        .count()
}
