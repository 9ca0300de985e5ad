//! Finding what backups hold, by call or by path.
//!
//! A backup is in the project where its session began, wherever its files lay. So the backups of
//! all projects are searched.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::ledger::{Actor, CallId, Home, SessionId};
use crate::project::Project;
use crate::shell::Effects;

use crate::util::time::Timestamp;
use crate::worktree::Stat;
use crate::worktree::backup::{BackedUp, Backup, Backups, Held, common_path_of};

/// The files that one call's backups hold.
#[derive(Default)]
pub(super) struct CallsFiles {
    backups: Vec<Backup>,
    /// Each file, with the position of its backup.
    files: BTreeMap<PathBuf, (usize, BackedUp)>,
}

impl CallsFiles {
    /// Those at or below `paths`, or all if there are none. Some hosts number their calls, so
    /// without `session` the latest call of that name is meant.
    pub fn find(
        home: &Home,
        call_name: &str,
        session: Option<&SessionId>,
        paths: &[PathBuf],
    ) -> Result<Self> {
        let mut backups = all_backups(home);
        backups.retain(|backup| backup.summary.call.is_named(call_name));
        let latest = backups
            .last()
            .map(|backup| backup.summary.actor.session.clone());
        let session = session.cloned().or(latest);
        backups.retain(|backup| Some(&backup.summary.actor.session) == session.as_ref());
        Self::of(backups, paths)
    }

    /// `backups` have the oldest first.
    pub fn of(backups: Vec<Backup>, paths: &[PathBuf]) -> Result<Self> {
        // A call that was sent twice has two backups, and the first has what was there before it.
        let mut files = BTreeMap::new();
        for (position, backup) in backups.iter().enumerate() {
            for file in backup.files()? {
                let path = file.path();
                if paths.is_empty() || paths.iter().any(|wanted| path.starts_with(wanted)) {
                    files.entry(path).or_insert((position, file));
                }
            }
        }
        Ok(Self { backups, files })
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&Backup, &BackedUp) -> bool) {
        self.files
            .retain(|_, (position, file)| is_wanted(&self.backups[*position], file));
    }

    /// Leaves the file to someone else, who gets its mode.
    pub fn take_mode_of(&mut self, path: &Path) -> Option<u32> {
        if !self.holds(path) {
            return None;
        }
        self.files.remove(path).map(|(_, file)| file.mode)
    }

    pub fn has_backup(&self) -> bool {
        !self.backups.is_empty()
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.files
            .get(path)
            .is_some_and(|(_, file)| file.is_kept_file())
    }

    pub fn lists(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    /// Whether the call changed a file that could not be kept.
    pub fn has_gaps(&self) -> bool {
        self.iter()
            .any(|(backup, file)| file.held == Held::Nowhere && !backup.is_unchanged(file))
    }

    pub fn has_any_under(&self, path: &Path) -> bool {
        self.files.keys().any(|file| file.starts_with(path))
    }

    /// Each directory comes before what is in it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Backup, &BackedUp)> {
        let files = self.files.values();
        files.map(|(position, file)| (&self.backups[*position], file))
    }
}

/// The oldest first.
fn all_backups(home: &Home) -> Vec<Backup> {
    let mut backups = Vec::new();
    for ledger in home.ledgers() {
        backups.extend(Backups::in_project(ledger.dir()).all());
    }
    backups.sort_by_key(|backup| backup.summary.at);
    backups
}

/// The files that a `hookledger restore` among `effects` would replace from a backup. In a sandbox
/// it cannot keep them itself, so the hook before it does.
pub fn replaced_from_backup(project: &Project, effects: &Effects) -> Vec<PathBuf> {
    if !effects.restores {
        return Vec::new();
    }

    let mut paths = Vec::new();
    for run in &effects.runs {
        // If the backup cannot be read, the restore will fail too, and so replaces nothing.
        if let Some(call) = call_to_restore(&run.argv)
            && let Ok(held) = CallsFiles::find(&project.home, call, None, &[])
        {
            paths.extend(held.files.into_keys());
        }
    }
    paths
}

fn call_to_restore(argv: &[String]) -> Option<&str> {
    let position = argv.iter().position(|word| word.starts_with("--before"))?;
    match argv[position].split_once('=') {
        Some((_, call)) => Some(call),
        None => argv.get(position + 1).map(String::as_str),
    }
}

/// What one call changed of the files at or below some path, which only its backup holds.
pub struct BackedUpChange {
    pub at: Timestamp,
    pub actor: Actor,
    pub call: CallId,
    /// The one file, or the directory that holds them all.
    pub path: PathBuf,
    pub file_count: usize,
    pub bytes: u64,
    /// Nothing is at `path` now.
    pub is_gone: bool,
}

/// The changes to files at or below the absolute `path`, the newest first. With `project`, also
/// those that its sessions made anywhere else.
pub fn backed_up_changes(
    home: &Home,
    path: &Path,
    project: Option<&Project>,
) -> Result<Vec<BackedUpChange>> {
    let mut changes = Vec::new();
    for ledger in home.ledgers() {
        let is_wanted_whole = project.is_some_and(|project| project.ledger.dir() == ledger.dir());
        let under = if is_wanted_whole {
            Path::new("/")
        } else {
            path
        };

        for backup in Backups::in_project(ledger.dir()).all() {
            if (!backup.is_open() || backup.summary.outlives_call)
                && let Some(change) = change_under(&backup, under)?
            {
                changes.push(change);
            }
        }
    }
    changes.sort_by_key(|change| Reverse(change.at));
    Ok(changes)
}

fn change_under(backup: &Backup, path: &Path) -> Result<Option<BackedUpChange>> {
    let summary = &backup.summary;
    let mut change = BackedUpChange {
        at: summary.at,
        actor: summary.actor.clone(),
        call: summary.call.clone(),
        path: summary.common_path(),
        file_count: summary.file_count,
        bytes: summary.bytes,
        is_gone: false,
    };

    // The list of files can be long, so it is read only if the summary does not tell.
    let is_all_wanted = change.path.starts_with(path);
    if !is_all_wanted && !path.starts_with(&change.path) {
        return Ok(None);
    }
    if !is_all_wanted || backup.is_open() {
        let mut files = if backup.is_open() {
            backup.changed_files()?
        } else {
            backup.files()?
        };
        files.retain(|file| file.is_kept_file() && file.path().starts_with(path));
        change.path = common_path_of(&files);
        change.file_count = files.len();
        change.bytes = files.iter().map(|file| file.size).sum();
    }

    change.is_gone = Stat::of(&change.path).is_none();
    Ok((change.file_count > 0).then_some(change))
}
