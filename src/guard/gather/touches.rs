//! Which uncommitted files a call's writes would do something to.

use std::collections::HashMap;
use std::path::Path;

use super::ownership::authors_that_count;
use crate::changes::{Snapshot, Uncommitted};
use crate::guard::facts::{Touch, UNKNOWN_TIME};
use crate::ledger::schema::{Content, WorktreeId};
use crate::ledger::{Access, Actor, Author, SessionId};
use crate::shell::{How, Status, Write};
use crate::util::path::{RepoPath, below};
use crate::worktree::{Hint, Worktree};

/// In the snapshot's own worktree.
pub(super) fn here(writes: &[Write], snapshot: &Snapshot<'_>, actor: &Actor) -> Vec<Touch> {
    let worktree = &snapshot.project.worktree.id;
    let Some(files) = snapshot.files.worktrees.get(worktree) else {
        return Vec::new();
    };
    let staged = snapshot
        .scan
        .repositories
        .iter()
        .flat_map(|scanned| &scanned.staged);
    let staged: HashMap<&RepoPath, Content> =
        staged.map(|(path, content)| (path, *content)).collect();
    let in_index = |path: &RepoPath| {
        staged
            .get(path)
            .copied()
            .or_else(|| snapshot.on_disk.get(path)?.base)
    };

    let mut touches = Vec::new();
    for write in writes {
        // A target above the worktree, as in `rm -rf ..`, starts at the worktree's root.
        let root = worktree.root().to_string_lossy();
        let start = RepoPath::from(below(&root, &write.target.root).unwrap_or_default());
        let touch = |path: &RepoPath, content: Option<Content>, authors: Vec<Author>| Touch {
            worktree: worktree.clone(),
            path: path.clone(),
            how: write.how,
            content,
            authors,
            staged_only: false,
            named: write.target.is_literal() && *path == start,
        };

        // The paths are sorted, so those that begin like the target stand together.
        let from_start = files.uncommitted.range(start.clone()..);
        for (path, file) in
            from_start.take_while(|(path, _)| path.as_str().starts_with(start.as_str()))
        {
            if reaches(write, snapshot, path)
                && affects(write, snapshot, path, file, in_index(path))
            {
                touches.push(touch(
                    path,
                    file.content,
                    authors_that_count(snapshot, actor, path, file),
                ));
            }
        }

        if matches!(
            write.how,
            How::Unstage
                | How::Revert {
                    resets_index: true,
                    ..
                }
        ) {
            let former = snapshot.files.former_contents();
            for (path, content) in files
                .staged_only
                .iter()
                .filter(|(path, _)| reaches(write, snapshot, path))
            {
                // Its authors are those who once had this content on disk, or else the file's.
                let authors = former
                    .authors_of(path, Some(*content))
                    .or_else(|| Some(&files.uncommitted.get(path)?.authors[..]))
                    .map_or_else(|| vec![unknown_author()], <[Author]>::to_vec);
                touches.push(Touch {
                    staged_only: true,
                    ..touch(path, Some(*content), authors)
                });
            }
        }
    }
    touches
}

fn unknown_author() -> Author {
    Author {
        actor: SessionId::outside().into(),
        changed: UNKNOWN_TIME,
        uncertain: false,
    }
}

/// Whether `write` gets at `path`. git stays within the repository where it runs.
pub(super) fn reaches(write: &Write, snapshot: &Snapshot<'_>, path: &RepoPath) -> bool {
    if !write.reaches(&snapshot.project.worktree.id.absolute(path)) {
        return false;
    }
    let Some(git) = &write.git else {
        return true;
    };
    let repositories = snapshot
        .scan
        .repositories
        .iter()
        .map(|scanned| &scanned.repository);
    let innermost = repositories
        .filter(|repository| path.is_in(&repository.prefix) && repository.prefix != *path)
        .max_by_key(|repository| repository.prefix.as_str().len());
    innermost.is_some_and(|repository| {
        repository.root == Path::new(&git.dir)
            || (git.enters_submodules && repository.root.starts_with(&git.dir))
    })
}

/// Whether this way of writing does anything to the file. `indexed` is what git's index has for it.
fn affects(
    write: &Write,
    snapshot: &Snapshot<'_>,
    path: &RepoPath,
    file: &Uncommitted,
    indexed: Option<Content>,
) -> bool {
    let is_tracked = indexed.is_some();
    // A target such as `$(git ls-files --others)` selects by status, and never an ignored file.
    if let Some(status) = write.target.status()
        && (file.ignored || (status == Status::Tracked) != is_tracked)
    {
        return false;
    }

    match write.how {
        How::Edit | How::Overwrite | How::MoveAway | How::Delete { .. } => file.content.is_some(),
        How::Create | How::Unstage => false,
        How::Revert { to_index, .. } => {
            let is_as_indexed = match (file.content, indexed) {
                (Some(content), Some(indexed)) => content.same_as(&indexed),
                _ => false,
            };
            is_tracked && !(to_index && is_as_indexed)
        }
        How::Clean {
            untracked,
            ignored,
            directories,
            ..
        } => {
            let is_selected = if file.ignored { ignored } else { untracked };
            !is_tracked
                && is_selected
                && (directories || is_cleaned_without_entering(write, snapshot, path))
        }
        How::Stage { untracked } | How::Stash { untracked } => {
            is_tracked || (untracked && !file.ignored)
        }
    }
}

/// Without `-d`, `git clean` does not enter an untracked directory.
fn is_cleaned_without_entering(write: &Write, snapshot: &Snapshot<'_>, path: &RepoPath) -> bool {
    let worktree = &snapshot.project.worktree;
    let dir = path.parent();
    worktree.id.absolute(&dir) == write.target.root
        || worktree
            .repository_of(path)
            .is_some_and(|repository| repository.tracks_directory(&dir))
}

/// The files that `writes` name, where they are uncommitted in other worktrees of the project.
pub(super) fn elsewhere(writes: &[Write], snapshot: &Snapshot<'_>) -> Vec<Touch> {
    let worktree = &snapshot.project.worktree;
    let mut touches = Vec::new();
    for write in writes
        .iter()
        .filter(|write| write.target.is_literal() && write.git.is_none())
    {
        let Some(path) = worktree.relative(Path::new(&write.target.root)) else {
            continue;
        };
        for (other, files) in snapshot
            .files
            .worktrees
            .iter()
            .filter(|(id, _)| **id != worktree.id)
        {
            if let Some(file) = files.uncommitted.get(&path)
                && !file.ignored
                && is_still_uncommitted(snapshot, other, &path)
            {
                touches.push(Touch {
                    worktree: other.clone(),
                    path: path.clone(),
                    how: write.how,
                    content: file.content,
                    authors: file.authors.clone(),
                    staged_only: false,
                    named: true,
                });
            }
        }
    }
    touches
}

/// A person may have committed there since any hook last looked.
fn is_still_uncommitted(snapshot: &Snapshot<'_>, worktree: &WorktreeId, path: &RepoPath) -> bool {
    let versions = snapshot.project.with_access(Access::ReadOnly).versions;
    let hint = Hint {
        ignored: Some(false),
        uncommitted: None,
    };
    !Worktree::at(worktree.root())
        .inspect(path, hint, &versions)
        .clean
}
