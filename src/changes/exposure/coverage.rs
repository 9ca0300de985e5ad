//! Whether a snapshot has kept a file already, and if not, why not.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::area::Place;
use crate::changes::snapshot::Snapshot;
use crate::ledger::schema::Store;
use crate::util::path::{RepoPath, resolve};
use crate::worktree::{Stat, UnenteredKind, Worktree, disposable};

/// What holds for everything below one directory.
#[derive(Clone)]
pub(super) struct Region {
    pub place: Place,
    /// The topmost directory that is in this place.
    pub root: PathBuf,
    /// git cannot be relied on for the committed files here, as when the call deletes `.git` too.
    pub is_beyond_git: bool,
}

pub(super) struct Coverage<'a> {
    snapshot: &'a Snapshot<'a>,
    /// Each untracked file that the scan could reach has been looked at.
    has_listed_untracked: bool,
    /// The directories and files that the scan did not enter or read.
    unscanned: HashSet<&'a RepoPath>,
    private_dirs: OnceCell<Vec<PathBuf>>,
}

impl<'a> Coverage<'a> {
    pub fn of(snapshot: &'a Snapshot<'a>) -> Self {
        let scan = &snapshot.scan;
        let unentered = scan.unentered.iter().map(|dir| &dir.path);
        let mut dirs = scan.unentered.iter();
        let has_bulk_at_root =
            dirs.any(|dir| dir.kind == UnenteredKind::Bulk && dir.path.is_root());
        Self {
            snapshot,
            has_listed_untracked: !scan.repositories.is_empty()
                && !has_bulk_at_root
                && snapshot.project.worktree.lists_untracked(),
            unscanned: unentered.chain(&scan.unread).collect(),
            private_dirs: OnceCell::new(),
        }
    }

    fn worktree(&self) -> &Worktree {
        &self.snapshot.project.worktree
    }

    /// The region of the directory `dir`.
    pub fn region_of(&self, dir: &Path) -> Region {
        let mut region = Region {
            place: Place::OutsideProject,
            root: PathBuf::from("/"),
            is_beyond_git: false,
        };
        let downwards: Vec<&Path> = dir.ancestors().collect();
        for step in downwards.into_iter().rev() {
            region = self.region_below(region, step);
        }
        region
    }

    /// The region of `dir`, given that of its parent.
    pub fn region_below(&self, parent: Region, dir: &Path) -> Region {
        let place = match parent.place {
            Place::OutsideProject if dir == self.worktree().root => Place::Scanned,
            Place::Scanned if dir.ends_with(".git") => Place::History,
            Place::Scanned => match self.worktree().relative(dir) {
                Some(path) if self.is_unscanned(&path, dir) => self.place_of_unscanned(&path),
                _ => return parent,
            },
            _ => return parent,
        };
        Region {
            place,
            root: dir.to_owned(),
            ..parent
        }
    }

    fn is_unscanned(&self, path: &RepoPath, on_disk: &Path) -> bool {
        // Resolving the private directories is slow, and they have hidden names.
        let is_private = || {
            let private_dirs = self
                .private_dirs
                .get_or_init(|| self.snapshot.project.private_dirs());
            private_dirs.iter().any(|dir| dir == on_disk)
        };
        self.unscanned.contains(path) || (path.name().starts_with('.') && is_private())
    }

    pub fn is_ledger_home(&self, dir: &Path) -> bool {
        let home = self.snapshot.project.home.dir();
        dir.file_name() == home.file_name() && dir == resolve(home)
    }

    fn place_of_unscanned(&self, dir: &RepoPath) -> Place {
        if self.worktree().is_ignored(dir, true) {
            Place::Ignored
        } else {
            Place::Untracked
        }
    }

    /// Whether a version or git can bring `file` back exactly. `stat` is asked only if need be.
    pub fn covers(&self, file: &Path, region: &Region, stat: impl Fn() -> Option<Stat>) -> bool {
        let Some(path) = self.worktree().relative(file) else {
            return false;
        };
        let git_has_it =
            || !region.is_beyond_git && stat().is_none_or(|stat| stat.has_usual_permissions());

        let looked_at = self.snapshot.on_disk.get(&path);
        match looked_at.and_then(|state| state.content) {
            Some(content) if content.store == Store::Git => git_has_it(),
            Some(content) => content.store != Store::Nowhere,
            None if region.place != Place::Scanned || self.unscanned.contains(&path) => false,
            None if self.has_listed_untracked && !disposable::is_build_file(&path) => git_has_it(),
            None => self.worktree().committed(&path).is_some() && git_has_it(),
        }
    }
}
