//! Which uncommitted files a call's writes would do something to.

use std::collections::HashMap;
use std::path::Path;

use super::kept::{self, HeldIn};
use super::ownership::authors_that_count;
use crate::changes::{Snapshot, Uncommitted, WorktreeFiles};
use crate::guard::facts::{Touch, is_discard};
use crate::ledger::schema::{Content, WorktreeId};
use crate::ledger::{Access, Actor, Author, SessionId};
use crate::shell::{Glob, How, Status, Write};
use crate::util::path::{RepoPath, below};
use crate::util::time::Timestamp;
use crate::worktree::{Hint, Worktree};

/// In the snapshot's own worktree.
pub(super) fn here(writes: &[Write], snapshot: &Snapshot<'_>, actor: &Actor) -> Vec<Touch> {
    let Some(files) = snapshot.files.worktrees.get(&snapshot.project.worktree.id) else {
        return Vec::new();
    };
    let staged = snapshot
        .scan
        .repositories
        .iter()
        .flat_map(|scanned| &scanned.staged);
    let staged: Staged<'_> = staged.map(|(path, content)| (path, *content)).collect();

    let mut touches = Vec::new();
    for write in writes {
        touches.extend(on_disk(write, snapshot, files, &staged, actor));
        if matches!(
            write.how,
            How::Unstage
                | How::Revert {
                    resets_index: true,
                    ..
                }
        ) {
            touches.extend(in_index(write, snapshot, files));
        }
    }

    drop_files_of_other_branches(&mut touches, snapshot);
    touches
}

fn is_in_conflict(snapshot: &Snapshot<'_>, path: &RepoPath) -> bool {
    let repository = snapshot.project.worktree.repository_of(path);
    repository.is_some_and(|repository| repository.is_in_conflict(path))
}

/// On an orphan branch every file is uncommitted, but one that another branch holds is no work.
pub(super) fn drop_files_of_other_branches(touches: &mut Vec<Touch>, snapshot: &Snapshot<'_>) {
    let Some(repository) = snapshot.project.worktree.repository() else {
        return;
    };
    if repository.head_commit().is_some() || !touches.iter().any(Touch::is_discard) {
        return;
    }

    let tips = repository.branch_tips();
    touches.retain(|touch| {
        let mut held = tips
            .iter()
            .filter_map(|tip| repository.file_in(Some(*tip), &touch.path));
        !held.any(|held| touch.content.is_some_and(|content| content.same_as(&held)))
    });
}

/// What git's index holds where that is not what `HEAD` does.
type Staged<'a> = HashMap<&'a RepoPath, Content>;

fn on_disk(
    write: &Write,
    snapshot: &Snapshot<'_>,
    files: &WorktreeFiles,
    staged: &Staged<'_>,
    actor: &Actor,
) -> Vec<Touch> {
    let project = snapshot.project;
    // A target above the worktree, as in `rm -rf ..`, starts at the worktree's root.
    let root = project.root().to_string_lossy();
    let start = RepoPath::from(below(&root, &write.target.root).unwrap_or_default());
    // The paths are sorted, so those that begin like the target stand together.
    let from_start = files.uncommitted.range(start.clone()..);
    let nearby = from_start.take_while(|(path, _)| path.as_str().starts_with(start.as_str()));

    let mut touches = Vec::new();
    for (path, file) in nearby.filter(|(path, _)| reaches(write, snapshot, path)) {
        let indexed = staged
            .get(path)
            .copied()
            .or_else(|| snapshot.on_disk.get(path)?.base);
        if write.git.as_ref().is_some_and(|git| git.only_staged)
            && !staged.contains_key(path)
            && !is_in_conflict(snapshot, path)
        {
            continue;
        }
        if !affects(write, snapshot, path, file, indexed) {
            continue;
        }
        // Agents overwrite their own files all the time, and that is not worth a look at the store.
        let overwrites_others = write.how == How::Overwrite && file.has_others_work(actor);
        let is_kept = if is_discard(write.how) || overwrites_others {
            kept::ensure_kept(project, path, file.content, HeldIn::File)
        } else {
            kept::is_recorded_as_kept(file.content)
        };
        touches.push(Touch {
            worktree: project.worktree.id.clone(),
            path: path.clone(),
            how: write.how,
            content: file.content,
            authors: authors_that_count(snapshot, actor, path, file),
            staged_only: false,
            is_kept,
            named: names_file(write, snapshot, path),
        });
    }
    touches
}

/// Whether `write`, which reaches `path`, means that file. An untracked one may be meant by its own
/// directory or by a part of its name, as in `rm -r scratch` and `rm debug_*`.
pub(super) fn names_file(write: &Write, snapshot: &Snapshot<'_>, path: &RepoPath) -> bool {
    let worktree = &snapshot.project.worktree;
    let (Some(target), None) = (worktree.relative(write.path()), &write.doubt) else {
        return false;
    };
    if write.target.is_literal() && target == *path {
        return true;
    }
    if !matches!(write.how, How::Delete { .. } | How::Clean { .. })
        || worktree.committed(path).is_some()
    {
        return false;
    }

    let has_part_of_name = |pattern: &str| {
        pattern
            .rsplit('/')
            .next()
            .is_some_and(|name| name.contains(char::is_alphanumeric))
    };
    let is_tracked_dir = || {
        worktree
            .repository_of(path)
            .is_some_and(|repository| repository.tracks_directory(&target))
    };
    match (&write.target.glob, &write.target.filter) {
        (Some(Glob::Shell(pattern) | Glob::Git(pattern)), _) if has_part_of_name(pattern) => true,
        (_, Some(filter))
            if filter
                .any_of
                .iter()
                .any(|pattern| has_part_of_name(pattern)) =>
        {
            true
        }
        _ => !target.is_root() && !is_tracked_dir(),
    }
}

/// The content that only git's index holds, for a write that resets the index.
fn in_index(write: &Write, snapshot: &Snapshot<'_>, files: &WorktreeFiles) -> Vec<Touch> {
    let project = snapshot.project;
    let former = snapshot.files.former_contents();
    let reached = files
        .staged_only
        .iter()
        .filter(|(path, _)| reaches(write, snapshot, path));

    let mut touches = Vec::new();
    for (path, content) in reached {
        // Its authors are those who once had this content on disk, or else the file's.
        let of_file = || Some(&files.uncommitted.get(path)?.authors[..]);
        let authors = match former.authors_of(path, Some(*content)).or_else(of_file) {
            Some(authors) => authors.to_vec(),
            None => vec![unknown_author()],
        };
        touches.push(Touch {
            worktree: project.worktree.id.clone(),
            path: path.clone(),
            how: write.how,
            content: Some(*content),
            authors,
            staged_only: true,
            is_kept: kept::ensure_kept(project, path, Some(*content), HeldIn::Index),
            named: names_file(write, snapshot, path),
        });
    }
    touches
}

fn unknown_author() -> Author {
    Author {
        actor: SessionId::outside().into(),
        changed: Timestamp::default(),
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
    // After `git rm --cached` or `git add -N`, or with a damaged `HEAD`, the index says otherwise.
    // It is slow to read, so it is asked only before a discard is taken to spare a file.
    let index_lists_it = || {
        let repository = snapshot.project.worktree.repository_of(path)?;
        repository.index_lists(path)
    };
    let may_be_tracked = || is_tracked || index_lists_it() == Some(true);
    let may_be_untracked = || !is_tracked || index_lists_it() == Some(false);

    // A target such as `$(git ls-files --others)` selects by status, and never an ignored file.
    let has_the_status = match write.target.status() {
        None => true,
        Some(Status::Tracked) => !file.ignored && may_be_tracked(),
        Some(_) => !file.ignored && may_be_untracked(),
    };
    if !has_the_status {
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
            !(to_index && is_as_indexed) && may_be_tracked()
        }
        How::Clean {
            untracked,
            ignored,
            directories,
            ..
        } => {
            let is_selected = if file.ignored { ignored } else { untracked };
            is_selected
                && may_be_untracked()
                && (directories || is_cleaned_without_entering(write, snapshot, path))
        }
        How::Stage { untracked } => is_tracked || (untracked && !file.ignored),
        How::Stash { untracked, ignored } => {
            is_tracked || if file.ignored { ignored } else { untracked }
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
        let Some(path) = worktree.relative(write.path()) else {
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
                    is_kept: kept::is_recorded_as_kept(file.content),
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
