//! Listing one directory that changed, against `HEAD` and against its last listing.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Instant;

use rustix::fd::{AsFd, OwnedFd};
use rustix::io::Errno;

use super::disposable::{is_build_file, is_cache_dir};
use super::git_dirs::GitDirs;
use super::keep::{FoundFile, MAX_FILE_BYTES};
use super::objects::TreeEntry;
use super::scan_cache::{
    CleanFile, DirContext, Listing, Subdir, UncommittedFile, base_key, open_dir,
};
use super::stat::{NO_STAMP, Stat};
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
    uncommitted: HashMap<&'a [u8], &'a UncommittedFile>,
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
                .map(|file| (&file.name[..], file))
                .collect(),
        }
    }
}

/// One name in a directory, with what the disk and `HEAD` have there.
struct DirEntry {
    name: Vec<u8>,
    stat: Option<Stat>,
    committed: Option<TreeEntry>,
}

impl Limits<'_> {
    fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// Counts one more untracked file, and says whether there was room for it.
    fn admit_untracked(&self) -> bool {
        let room = self.untracked_room.get();
        self.untracked_room.set(room.saturating_sub(1));
        room > 0
    }
}

impl Lister<'_> {
    pub fn list(
        &self,
        path: RepoPath,
        context: DirContext,
        earlier: Option<&Listing<'_>>,
    ) -> Listing<'static> {
        let mut listing = Listing::empty(path, context);

        let opened = if context.exists {
            open_dir(self.root.as_fd(), &listing.path).map(Some)
        } else {
            Ok(None)
        };
        let dir = match opened {
            Ok(dir) if self.limits.has_time() => dir,
            // The directory is closed to this user or has just gone, so there is nothing to keep.
            Err(Errno::ACCESS | Errno::NOENT) => return listing,
            _ => {
                listing.unread.push(listing.path.clone());
                return listing;
            }
        };
        if let Some(stat) = dir.as_ref().and_then(Stat::of_open) {
            listing.stamp = stat.settled_stamp(self.limits.began);
        }

        let tree = self.repository.tree(context.tree);
        let mut names: BTreeSet<Vec<u8>> = tree.keys().cloned().collect();
        if !context.tracked_only
            && let Some(dir) = &dir
            && let Ok(entries) = rustix::fs::Dir::read_from(dir)
        {
            let entries = entries.map_while(Result::ok);
            names.extend(entries.map(|entry| entry.file_name().to_bytes().to_vec()));
        }

        let may_be_repository =
            context.tree.is_none() && !listing.path.is_root() && names.contains(&b".git"[..]);
        if may_be_repository && GitDirs::at(&listing.path.under(&self.repository.root)).is_some() {
            listing.is_repository = true;
            return listing;
        }

        let own_rules = self.repository.ignores().hash_of(&listing.path);
        let rules = fingerprint(&(context.rules, own_rules));
        let earlier = earlier.map(Earlier::of).unwrap_or_default();
        for name in names {
            if matches!(&name[..], b"." | b".." | b".git") {
                continue;
            }
            let entry = DirEntry {
                stat: dir.as_ref().and_then(|dir| Stat::at(dir, &name[..])),
                committed: tree.get(&name).copied(),
                name,
            };
            // A name can be a file in `HEAD` and a directory on disk, or the reverse.
            self.add_file(&mut listing, &entry, &earlier);
            self.add_dir(&mut listing, entry, rules);
        }
        listing
    }

    fn add_dir(&self, listing: &mut Listing<'_>, entry: DirEntry, rules: u64) {
        let exists = entry.stat.is_some_and(|stat| stat.is_dir());
        let tree = entry.committed.and_then(TreeEntry::dir);
        if !exists && tree.is_none() {
            return;
        }

        let path = listing.path.child(&entry.name);
        let on_disk = path.under(&self.repository.root);
        let is_submodule = entry.committed == Some(TreeEntry::Submodule);
        let is_private = self.limits.private.contains(&on_disk);
        let is_unentered = exists
            && !is_submodule
            && (self.repository.ignores().matches(&path, true)
                || (tree.is_none() && is_cache_dir(&on_disk)));
        if is_unentered && !is_private {
            listing.unentered.push(entry.name.clone());
        }

        // Such a directory is entered only for the sake of the files that git tracks in it.
        let hides_untracked = is_unentered || is_private;
        if hides_untracked && tree.is_none() {
            return;
        }
        let tracked_only = hides_untracked || (listing.context.tracked_only && !is_submodule);
        listing.subdirs.push(Subdir {
            name: entry.name,
            context: DirContext {
                tree,
                rules,
                tracked_only,
                exists,
            },
        });
    }

    fn add_file(&self, listing: &mut Listing<'_>, entry: &DirEntry, earlier: &Earlier<'_>) {
        let name = entry.name.as_slice();
        let base = entry.committed.and_then(TreeEntry::file);
        let Some(stat) = entry.stat.filter(Stat::is_file) else {
            if base.is_some() && !self.repository.leaves_out(&listing.path.child(name)) {
                listing.uncommitted.push(UncommittedFile {
                    name: name.to_vec(),
                    stamp: NO_STAMP,
                    state: FileState::absent(base),
                });
            }
            return;
        };

        let stamp = stat.settled_stamp(self.limits.began);
        if let Some(base) = &base
            && let Some(clean) = earlier.clean.get(name)
            && clean.stamp == stat.stamp
            && clean.base == base_key(base)
        {
            listing.push_clean(name, stamp, base);
            return;
        }

        let path = listing.path.child(name);
        let ignored = base.is_none() && self.repository.ignores().matches(&path, false);
        if ignored && is_build_file(&path) {
            return;
        }

        let file = FoundFile {
            stat,
            base,
            ignored,
        };
        let known = earlier.uncommitted.get(name).copied();
        let Some(content) = self.content(&path, &file, known) else {
            listing.stamp = NO_STAMP;
            listing.unread.push(path);
            return;
        };
        if content.store == Store::Git {
            listing.push_clean(name, stamp, &content);
            return;
        }

        // A file that the disk had no room for gets no stamp, so that the next scan tries again.
        let should_retry =
            content.store == Store::Nowhere && stat.size <= MAX_FILE_BYTES && !ignored;
        listing.uncommitted.push(UncommittedFile {
            name: name.to_vec(),
            stamp: if should_retry { NO_STAMP } else { stamp },
            state: FileState::present(content, base, ignored, &stat),
        });
    }

    /// Reads the file only if neither the last listing nor git's index knows what it holds.
    /// `None` if a limit has been reached.
    fn content(
        &self,
        path: &RepoPath,
        file: &FoundFile,
        known: Option<&UncommittedFile>,
    ) -> Option<Content> {
        let repository = self.repository;
        let unchanged = match known {
            Some(known) if known.stamp == file.stat.stamp => known.state.content,
            _ => None,
        };

        if let Some(base) = file.base {
            let is_clean = unchanged
                .is_some_and(|content| repository.matches_base(&content, &base))
                || repository.index_vouches(path, &file.stat, &base, self.index_written);
            if is_clean {
                return Some(base);
            }
        }
        if unchanged.is_some() {
            return unchanged;
        }

        let is_new_untracked = file.base.is_none() && known.is_none();
        if is_new_untracked && !self.limits.admit_untracked() {
            return None;
        }
        if !self.limits.has_time() {
            return None;
        }

        // The index was asked above, so no filter can account for a difference.
        let on_disk = path.under(&repository.root);
        Some(
            self.versions
                .keep_file(Some(repository), &on_disk, file, |_| false),
        )
    }
}
