//! Listing one directory that changed, against `HEAD` and against its last listing.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Instant;

use rustix::fd::{AsFd, OwnedFd};

use super::discover::GitDirs;
use super::disposable::{is_build_file, is_cache_dir};
use super::inspect::{MAX_FILE_BYTES, Stat};
use super::repository::TreeEntry;
use super::scan_cache::{CleanFile, Listing, Scope, base_key, open_dir};
use super::{Content, FileState, Repository, Store, Versions};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// What all directories of one scan share.
pub(super) struct Limits<'a> {
    pub began: Timestamp,
    pub deadline: Instant,
    /// How many more untracked files may be taken up.
    pub untracked_room: Cell<usize>,
    /// Directories that are never entered: the ledger and the hosts' own.
    pub private: &'a [PathBuf],
}

pub(super) struct Lister<'a> {
    pub repository: &'a Repository,
    pub root: &'a OwnedFd,
    pub versions: &'a Versions,
    pub limits: &'a Limits<'a>,
    pub index_written: Timestamp,
}

/// The last listing of the directory, by name.
#[derive(Default)]
struct Earlier<'a> {
    clean: HashMap<&'a [u8], CleanFile<'a>>,
    uncommitted: HashMap<&'a [u8], (u64, &'a FileState)>,
}

impl<'a> Earlier<'a> {
    fn of(listing: &'a Listing<'_>) -> Self {
        Self {
            clean: listing
                .clean_files()
                .map(|file| (file.name.to_bytes(), file))
                .collect(),
            uncommitted: listing
                .uncommitted
                .iter()
                .map(|(name, stamp, file)| (&name[..], (*stamp, file)))
                .collect(),
        }
    }
}

impl Lister<'_> {
    pub fn list(
        &self,
        path: RepoPath,
        scope: Scope,
        earlier: Option<&Listing<'_>>,
    ) -> Listing<'static> {
        let mut listing = Listing::empty(path, scope);
        let dir = match scope
            .exists
            .then(|| open_dir(self.root.as_fd(), &listing.path))
            .transpose()
        {
            Ok(dir) if Instant::now() < self.limits.deadline => dir,
            Err(rustix::io::Errno::ACCESS | rustix::io::Errno::NOENT) => return listing,
            _ => {
                return Listing {
                    unread: vec![listing.path.clone()],
                    ..listing
                };
            }
        };
        let stat = dir
            .as_ref()
            .and_then(|dir| rustix::fs::fstat(dir).ok())
            .map(Stat::from);
        listing.stamp = stat.map_or(0, |stat| stat.settled_stamp(self.limits.began));
        let tree = self.repository.tree(scope.tree);
        let mut names: BTreeSet<Vec<u8>> = tree.keys().cloned().collect();
        if let Some(dir) = dir.as_ref().filter(|_| !scope.tracked_only) {
            let entries = rustix::fs::Dir::read_from(dir)
                .into_iter()
                .flatten()
                .map_while(Result::ok);
            names.extend(entries.map(|entry| entry.file_name().to_bytes().to_vec()));
        }
        if scope.tree.is_none() && !listing.path.is_root() && names.contains(&b".git"[..]) {
            listing.is_repository =
                GitDirs::at(&listing.path.under(&self.repository.root)).is_some();
            if listing.is_repository {
                return listing;
            }
        }
        let rules = fingerprint(&(
            scope.rules,
            self.repository.ignores().hash_of(&listing.path),
        ));
        let earlier = earlier.map(Earlier::of).unwrap_or_default();
        for name in names
            .into_iter()
            .filter(|name| !matches!(&name[..], b"." | b".." | b".git"))
        {
            let stat = dir.as_ref().and_then(|dir| Stat::at(dir, &name[..]));
            let committed = tree.get(&name).copied();
            self.add_file(
                &mut listing,
                &name,
                stat.filter(Stat::is_file),
                committed.and_then(TreeEntry::file),
                &earlier,
            );
            self.add_dir(
                &mut listing,
                name,
                stat.is_some_and(|stat| stat.is_dir()),
                committed,
                rules,
            );
        }
        listing
    }

    fn add_dir(
        &self,
        listing: &mut Listing<'_>,
        name: Vec<u8>,
        exists: bool,
        committed: Option<TreeEntry>,
        rules: u64,
    ) {
        let tree = committed.and_then(TreeEntry::dir);
        if !exists && tree.is_none() {
            return;
        }
        let path = listing.path.child(&name);
        let on_disk = path.under(&self.repository.root);
        let is_private = self.limits.private.contains(&on_disk);
        let is_opaque = exists
            && committed != Some(TreeEntry::Submodule)
            && (self.repository.ignores().matches(&path, true)
                || (tree.is_none() && is_cache_dir(&on_disk)));
        if is_opaque && !is_private {
            listing.opaque.push(name.clone());
        }
        if tree.is_some() || !(is_opaque || is_private) {
            let inherits = listing.scope.tracked_only && committed != Some(TreeEntry::Submodule);
            listing.subdirs.push((
                name,
                Scope {
                    tree,
                    rules,
                    tracked_only: inherits || is_opaque || is_private,
                    exists,
                },
            ));
        }
    }

    fn add_file(
        &self,
        listing: &mut Listing<'_>,
        name: &[u8],
        stat: Option<Stat>,
        base: Option<Content>,
        earlier: &Earlier<'_>,
    ) {
        let Some(stat) = stat else {
            if base.is_some() && !self.repository.leaves_out(&listing.path.child(name)) {
                listing
                    .uncommitted
                    .push((name.to_vec(), 0, FileState::absent(base)));
            }
            return;
        };
        let stamp = stat.settled_stamp(self.limits.began);
        if let Some(base) = &base
            && earlier
                .clean
                .get(name)
                .is_some_and(|file| (file.stamp, file.base) == (stat.stamp, base_key(base)))
        {
            return listing.push_clean(name, stamp, base);
        }
        let path = listing.path.child(name);
        let ignored = base.is_none() && self.repository.ignores().matches(&path, false);
        if ignored && is_build_file(&path) {
            return;
        }
        let known = earlier.uncommitted.get(name).copied();
        match self.content(&path, &stat, base, ignored, known) {
            Some(content) if content.store == Store::Git => {
                listing.push_clean(name, stamp, &content)
            }
            Some(content) => {
                // A file that the disk had no room for is tried again.
                let is_final =
                    content.store != Store::Nowhere || stat.size > MAX_FILE_BYTES || ignored;
                let state = FileState::present(content, base, ignored, &stat);
                listing
                    .uncommitted
                    .push((name.to_vec(), if is_final { stamp } else { 0 }, state));
            }
            None => {
                listing.stamp = 0;
                listing.unread.push(path);
            }
        }
    }

    /// `None` at a limit.
    fn content(
        &self,
        path: &RepoPath,
        stat: &Stat,
        base: Option<Content>,
        ignored: bool,
        known: Option<(u64, &FileState)>,
    ) -> Option<Content> {
        let repository = self.repository;
        let unchanged = known
            .filter(|(stamp, _)| *stamp == stat.stamp)
            .and_then(|(_, file)| file.content);
        let is_base = |base: &Content| {
            unchanged.is_some_and(|content| repository.matches_base(&content, base))
                || repository.index_vouches(path, stat, base, self.index_written)
        };
        if let Some(content) = base.filter(is_base).or(unchanged) {
            return Some(content);
        }
        if base.is_none() && known.is_none() {
            self.limits
                .untracked_room
                .set(self.limits.untracked_room.get().checked_sub(1)?);
        }
        let on_disk = path.under(&repository.root);
        (Instant::now() < self.limits.deadline).then(|| {
            self.versions
                .keep_file(Some(repository), &on_disk, stat, base, ignored, |_| false)
        })
    }
}
