//! What an `undo` or a `redo` would do. `diff` shows this, and `carry_out` does it.

use super::backed_up::CallsFiles;
use super::leftovers::Leftover;
use super::others::NamedConflict;
use super::place_file::FileMode;
use super::revert::RevertedFile;
use super::revision::Revision;
use super::turns::TurnCount;
use crate::changes::{Change, Overview, Turn};
use crate::ledger::Actor;
use crate::ledger::schema::Undo;
use crate::session::ActorNames;
use crate::util::lines::OnConflict;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::Store;

pub struct Request {
    /// Whose turns. Without one, anybody's.
    pub owner: Option<Actor>,
    pub count: TurnCount,
    /// With none, all files.
    pub paths: Vec<RepoPath>,
    pub on_conflict: OnConflict,
}

pub struct TakeBack {
    /// The latest first.
    pub turns: Vec<Turn>,
    /// Later turns, whose changes have all gone by other means.
    pub passed_over: Vec<Turn>,
    pub files: Vec<PlannedFile>,
    pub conflicts: Vec<NamedConflict>,
    pub leftovers: Vec<Leftover>,
    /// The files that only a backup has, and that nobody has changed since.
    pub(super) backed_up: CallsFiles,
    pub(super) record: Undo,
}

pub struct PlannedFile {
    pub current_path: RepoPath,
    pub current: Option<Revision>,
    pub path: RepoPath,
    pub result: Option<Revision>,
    pub ignored: bool,
    /// Of the current file, as it was when it was read.
    pub(super) size_and_time: Option<(u64, Timestamp)>,
    /// The others whose lines stay in it.
    pub kept: Vec<String>,
}

impl Request {
    pub(super) fn covers(&self, change: &Change) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|path| change.is_under(path))
    }

    /// A change that a person may have made goes only if it is named, or if that loses nothing.
    pub(super) fn takes(&self, change: &Change) -> bool {
        let is_named = || {
            self.paths
                .iter()
                .any(|path| !path.is_root() && change.is_under(path))
        };
        self.covers(change) && (!change.author.uncertain || change.only_removes || is_named())
    }
}

impl TakeBack {
    pub fn backed_up_count(&self) -> usize {
        self.backed_up
            .iter()
            .filter(|(_, file)| !file.is_dir())
            .count()
    }

    pub fn is_redo(&self) -> bool {
        self.record.redoes.is_some()
    }

    pub(super) fn add_file(
        &mut self,
        mut file: RevertedFile<'_>,
        overview: &Overview<'_>,
        names: &ActorNames<'_>,
    ) {
        let on_disk = file.path.under(overview.project.root());
        if let Some(why) = file.failure.take() {
            if !self.backed_up.lists(&on_disk) {
                self.leftovers.push(Leftover::new(&file.path, why));
            }
            return;
        }

        // A backup knows the permissions that git does not.
        if let Some(mode) = self.backed_up.take_mode_of(&on_disk)
            && let Some(result) = &mut file.result
            && result
                .content()
                .is_some_and(|content| content.store == Store::Git)
        {
            result.mode = FileMode::exact(mode);
        }

        let conflicts = file.named_conflicts(overview, names);
        if file.is_left_out()
            && let Some(conflict) = conflicts.first()
        {
            self.leftovers
                .push(Leftover::new(&file.path, conflict.cause()));
            return;
        }

        if conflicts
            .iter()
            .all(|conflict| conflict.taken_name.is_none())
        {
            self.record
                .paths
                .extend(file.taken().map(|change| change.path.clone()));
        }
        self.conflicts.extend(conflicts);
        if file.changes_anything() {
            self.files.push(PlannedFile {
                ignored: file.is_ignored(),
                kept: file.kept_authors(overview, names),
                size_and_time: file.size_and_time,
                current_path: file.current_path,
                current: file.current,
                path: file.path,
                result: file.result,
            });
        }
    }
}
