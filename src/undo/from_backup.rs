//! Putting files back from a call's backup.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::backed_up::CallsFiles;
use super::place_file::{make_way_for, place_symlink};
use super::restore_write::{RestoreAction, Restored, RestoredFile};
use crate::ledger::{Actor, CallId, SessionId};
use crate::project::Project;
use crate::util::path::{RepoPath, resolve};
use crate::util::text::size;
use crate::worktree::backup::{BackedUp, Backup, BackupSummary, FileToKeep, Held, Method};
use crate::worktree::{Hint, MAX_FILE_BYTES, Stat, WorktreeId, Worth};

const PERMISSION_BITS: u32 = 0o7777;

/// What is in the files' places now is kept first, in a backup of the call `own_id`.
pub(super) fn restore(
    project: &Project,
    held: &CallsFiles,
    own_id: &CallId,
    dry_run: bool,
) -> Result<Restored> {
    let changed: Vec<(&Backup, &BackedUp)> = held
        .iter()
        .filter(|(backup, file)| !backup.is_unchanged(file))
        .collect();
    let replaced = Replaced::keep(project, &changed, own_id, dry_run)?;

    // A file may have taken a directory's place. If it stays, that directory is reported below.
    for (_, dir) in changed.iter().filter(|(_, file)| file.is_dir()) {
        let path = dir.path();
        let is_in_the_way = Stat::of(&path).is_some_and(|stat| stat.is_regular_file());
        if is_in_the_way && !dry_run && !replaced.unkept.contains(&path) && resolve(&path) == path {
            let _ = fs::remove_file(path);
        }
    }

    let mut restored = Restored::default();
    for (backup, file) in held.iter().filter(|(_, file)| !file.is_dir()) {
        let mut result = result_for(project, &file.path());
        if !backup.is_unchanged(file) {
            match put_back(backup, file, &replaced, dry_run) {
                Ok(()) => {
                    result.action = RestoreAction::Restored;
                    result.change = size(file.size);
                }
                Err(error) => fail(&mut result, &error),
            }
        }
        restored.files.push(result);
    }

    // The innermost comes first, since a directory's mode may forbid writing in it.
    for (_, dir) in changed.iter().rev().filter(|(_, file)| file.is_dir()) {
        if !dry_run && let Err(error) = put_back_directory(dir) {
            let mut result = result_for(project, &dir.path());
            fail(&mut result, &error);
            restored.files.push(result);
        }
    }

    if replaced.has_own_backup {
        project.backups.settle_call(&SessionId::person(), own_id)?;
    }
    restored.undo = replaced.kept_by.map(|call| call.short());
    Ok(restored)
}

fn result_for(project: &Project, path: &Path) -> RestoredFile {
    let root = if path.starts_with(project.root()) {
        project.root()
    } else {
        Path::new("/")
    };
    RestoredFile {
        worktree: WorktreeId::of(root),
        path: RepoPath::within(root, path).unwrap_or_default(),
        action: RestoreAction::Unchanged,
        change: String::new(),
        notes: Vec::new(),
    }
}

fn fail(result: &mut RestoredFile, error: &anyhow::Error) {
    result.action = RestoreAction::Failed;
    result.notes.push(format!("{error:#}"));
}

/// The files that a restore is about to replace.
#[derive(Default)]
struct Replaced {
    /// These must be left alone, since their content would be lost.
    unkept: HashSet<PathBuf>,
    /// The call whose backup holds the others.
    kept_by: Option<CallId>,
    has_own_backup: bool,
}

impl Replaced {
    fn keep(
        project: &Project,
        changed: &[(&Backup, &BackedUp)],
        own_id: &CallId,
        dry_run: bool,
    ) -> Result<Self> {
        let mut present: Vec<FileToKeep> = Vec::new();
        for (_, file) in changed
            .iter()
            .filter(|(_, file)| file.held != Held::Nowhere)
        {
            let path = file.path();
            // A restore replaces a file by a new one, so a link keeps the old.
            if let Some(stat) = Stat::of(&path).filter(Stat::is_file) {
                present.push(FileToKeep {
                    path,
                    stat,
                    method: Method::LinkOrCopy,
                });
            }
        }

        // A host's settings may have come to hide a file since its backup was made.
        let withheld = present.extract_if(.., |file| project.withheld.why(&file.path).is_some());
        let mut replaced = Self {
            unkept: withheld.map(|file| file.path).collect(),
            ..Self::default()
        };
        if dry_run || present.is_empty() {
            return Ok(replaced);
        }
        if !project.ledger.accepts_writes() {
            replaced.rely_on_hook(project, present)?;
            return Ok(replaced);
        }

        let person: Actor = SessionId::person().into();
        let summary = BackupSummary::new(&person, own_id, &[], Worth::Discarded);
        let files: Vec<&FileToKeep> = present.iter().collect();
        let room = project.versions.room()?;
        let failed = project
            .backups
            .make(summary, &files, room, project.home.deadline())?;
        replaced
            .unkept
            .extend(failed.into_iter().map(|file| file.path.clone()));
        replaced.kept_by = Some(own_id.clone());
        replaced.has_own_backup = true;
        Ok(replaced)
    }

    /// In a sandbox nothing can be kept, but the hook before this command has done that.
    fn rely_on_hook(&mut self, project: &Project, present: Vec<FileToKeep>) -> Result<()> {
        let unversioned = present
            .into_iter()
            .filter(|file| !has_version(project, &file.path));
        self.unkept.extend(unversioned.map(|file| file.path));

        for backup in project.backups.all_open() {
            for file in backup.files()? {
                if file.is_kept_file()
                    && backup.is_unchanged(&file)
                    && self.unkept.remove(&file.path())
                {
                    self.kept_by = Some(backup.summary.call.clone());
                }
            }
        }
        Ok(())
    }
}

fn has_version(project: &Project, file: &Path) -> bool {
    let worktree = &project.worktree;
    let Some(path) = worktree.relative(file) else {
        return false;
    };
    let content = worktree
        .inspect(&path, Hint::default(), &project.versions)
        .content;
    content.is_some_and(|content| project.can_read(&content))
}

/// A dry run makes the same tests, and then changes nothing.
fn put_back(backup: &Backup, file: &BackedUp, replaced: &Replaced, dry_run: bool) -> Result<()> {
    let path = file.path();
    let dir = path.parent().context("it is not a file")?;
    ensure!(resolve(dir) == dir, "a directory above it is now a symlink");
    ensure!(
        !replaced.unkept.contains(&path),
        "what it holds now could not be kept; move it away first"
    );

    if let Held::Symlink(target) = &file.held {
        if !dry_run {
            make_way_for(&path, dir)?;
            place_symlink(&path, dir, &target.bytes())?;
        }
        return Ok(());
    }

    let source = backup.bytes_of(file)?;
    if dry_run {
        return Ok(());
    }
    make_way_for(&path, dir)?;

    // A link takes neither time nor space. But with another name elsewhere, as after a move, two
    // of the user's files would become one.
    let metadata = source.metadata()?;
    let is_worth_linking =
        file.size > MAX_FILE_BYTES && metadata.nlink() == 1 && metadata.mode() == file.mode;
    if is_worth_linking
        && let Ok(link) = tempfile::Builder::new().make_in(dir, |link| fs::hard_link(&source, link))
    {
        link.persist(&path)?;
        return Ok(());
    }

    let mut copy = tempfile::NamedTempFile::new_in(dir)?;
    io::copy(&mut File::open(&source)?, copy.as_file_mut())?;
    copy.as_file().set_permissions(permissions_of(file))?;
    // Over a newer file an old time would make a build think that nothing had changed.
    if Stat::of(&path).is_none() {
        copy.as_file().set_modified(file.modified.into())?;
    }
    copy.persist(&path)?;
    Ok(())
}

fn put_back_directory(dir: &BackedUp) -> Result<()> {
    let path = dir.path();
    ensure!(
        resolve(&path) == path,
        "it is now a symlink, or lies in one"
    );
    fs::create_dir_all(&path).context("the directory cannot be made")?;
    Ok(fs::set_permissions(&path, permissions_of(dir))?)
}

fn permissions_of(file: &BackedUp) -> Permissions {
    Permissions::from_mode(file.mode & PERMISSION_BITS)
}
