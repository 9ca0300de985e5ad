//! Listing one directory that changed, against `HEAD` and against its last listing.

use std::collections::BTreeSet;

use rustix::fd::{AsFd, OwnedFd};
use rustix::io::Errno;

use super::attributes::ATTRIBUTES_FILE;
use super::disposable::is_cache_dir;
use super::git_dirs::GitDirs;
use super::lister::Lister;
use super::listing_files::Earlier;
use super::objects::TreeEntry;
use super::scan_cache::{DirContext, Listing, Subdir, Unentered, UnenteredKind, open_dir};
use super::{Stat, names};
use crate::util::fingerprint;
use crate::util::path::RepoPath;

/// One name in a directory, with what the disk and `HEAD` have there.
struct DirEntry {
    name: Vec<u8>,
    stat: Option<Stat>,
    committed: Option<TreeEntry>,
}

impl Lister<'_> {
    pub fn list(
        &self,
        path: RepoPath,
        context: DirContext,
        earlier: Option<&Listing<'_>>,
    ) -> Listing<'static> {
        let mut listing = Listing::empty(path, context);
        let entries = match self.read_dir(&mut listing) {
            Ok(entries) => entries,
            // It has just gone, and its parent will say so at the next scan.
            Err(Errno::NOENT) => return listing,
            Err(Errno::ACCESS) => {
                listing.is_closed = true;
                return listing;
            }
            Err(_) => {
                listing.pass_over(listing.path.clone());
                return listing;
            }
        };

        let entry_named = |name: &str| entries.iter().find(|entry| entry.name == name.as_bytes());
        let may_be_repository =
            context.tree.is_none() && !listing.path.is_root() && entry_named(".git").is_some();
        if may_be_repository && GitDirs::are_whole_at(&listing.path.under(&self.repository.root)) {
            listing.is_repository = true;
            return listing;
        }

        let own_rules = self.repository.ignores().hash_of(&listing.path);
        let rules = fingerprint(&(context.rules, own_rules));
        let own_attributes =
            entry_named(ATTRIBUTES_FILE).map(|file| file.stat.map(|stat| stat.stamp));
        listing.attributes = fingerprint(&(context.attributes, own_attributes));

        let earlier = earlier.map(|earlier| Earlier::of(earlier, listing.attributes));
        let earlier = earlier.unwrap_or_default();
        for entry in entries {
            if entry.name == b".git" {
                continue;
            }
            // A name can be a file in `HEAD` and a directory on disk, or the reverse.
            self.add_file(&mut listing, &entry, &earlier);
            self.add_dir(&mut listing, entry, rules);
        }
        listing
    }

    /// What the disk and `HEAD` have in the listing's directory. This also sets its stamp.
    fn read_dir(&self, listing: &mut Listing<'_>) -> rustix::io::Result<Vec<DirEntry>> {
        let context = listing.context;
        let mut dir = None;
        if context.exists {
            dir = Some(open_dir(self.root.as_fd(), &listing.path)?);
        }
        if !self.limits.has_time_to_list() {
            return Err(Errno::TIMEDOUT);
        }

        let tree = self.repository.tree(context.tree);
        let mut names = BTreeSet::new();
        if let Some(dir) = &dir {
            // Without the right to search a directory, each file in it would seem to be absent.
            let stat = Stat::at(dir, ".").ok_or(Errno::ACCESS)?;
            listing.stamp = stat.settled_stamp(self.limits.began);
            if !context.tracked_only {
                names = read_names(dir)?;
                names::respell(&mut names, dir, &tree, self.repository.config().spelling);
            }
        }
        names.extend(tree.keys().cloned());

        let with_what_is_there = |name: Vec<u8>| DirEntry {
            stat: dir.as_ref().and_then(|dir| Stat::at(dir, &name[..])),
            committed: tree.get(&name).copied(),
            name,
        };
        Ok(names.into_iter().map(with_what_is_there).collect())
    }

    fn add_file(&self, listing: &mut Listing<'_>, entry: &DirEntry, earlier: &Earlier<'_>) {
        let name = &entry.name;
        let base = entry.committed.and_then(TreeEntry::file);
        match (entry.stat.filter(Stat::is_file), base) {
            (Some(stat), Some(base)) => self.add_tracked(listing, name, stat, base, earlier),
            (Some(stat), None) => self.add_untracked(listing, name, stat, earlier),
            (None, Some(base)) => self.add_absent(listing, name, base, earlier),
            (None, None) => {}
        }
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
        // The repository's own directory may have any name, and lie in its worktree.
        let is_private =
            self.limits.private.contains(&on_disk) || on_disk == self.repository.dirs.common;

        let why_unentered = if !exists || is_submodule || is_private {
            None
        } else if self.repository.ignores().matches(&path, true) {
            Some(UnenteredKind::Ignored)
        } else if tree.is_none() && is_cache_dir(&on_disk) {
            Some(UnenteredKind::MadeByTool)
        } else {
            None
        };
        if let Some(kind) = why_unentered {
            let name = entry.name.clone();
            listing.unentered.push(Unentered { name, kind });
        }

        // Such a directory is entered only for the sake of the files that git tracks in it.
        let hides_untracked = why_unentered.is_some() || is_private;
        if hides_untracked && tree.is_none() {
            return;
        }
        let tracked_only = hides_untracked || (listing.context.tracked_only && !is_submodule);
        listing.subdirs.push(Subdir {
            name: entry.name,
            context: DirContext {
                tree,
                rules,
                attributes: listing.attributes,
                tracked_only,
                exists,
            },
        });
    }
}

fn read_names(dir: &OwnedFd) -> rustix::io::Result<BTreeSet<Vec<u8>>> {
    let mut names = BTreeSet::new();
    for entry in rustix::fs::Dir::read_from(dir)? {
        let name = entry?.file_name().to_bytes().to_vec();
        if !matches!(&name[..], b"." | b"..") {
            names.insert(name);
        }
    }
    Ok(names)
}
