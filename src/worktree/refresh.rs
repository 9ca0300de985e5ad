//! Bringing one repository's scan cache up to date, by reading only what has changed.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;

use rustix::fd::OwnedFd;

use super::bulk::{self, BulkDir, BulkDirs};
use super::clean_copies::CleanCopies;
use super::limits::Limits;
use super::lister::Lister;
use super::scan_cache::{Cache, DirContext, Listing};
use super::stat::{NO_STAMP, Stat};
use super::summary::ScanSummary;
use super::{Repository, Versions};
use crate::util::path::RepoPath;

#[derive(Default)]
pub(super) struct Refreshed<'a> {
    pub cache: Cache<'a>,
    pub changed: bool,
    /// Directories that the old cache did not have, whether entered or not.
    pub new_dirs: HashSet<RepoPath>,
    /// The clean files that had a copy, in the directories that were listed again or are gone.
    pub were_copied: Vec<RepoPath>,
}

/// A listing from the old cache.
struct OldListing<'a> {
    listing: Listing<'a>,
    is_current: bool,
}

pub(super) fn refresh<'a>(
    repository: &Repository,
    mut old: Cache<'a>,
    tracked_only: bool,
    versions: &Versions,
    limits: &Limits<'_>,
) -> Refreshed<'a> {
    // The call may have deleted the repository, and then there is nothing to list.
    let Ok(root) = File::open(&repository.root).map(OwnedFd::from) else {
        return Refreshed::default();
    };

    let mut summary = old.summary.renewed(repository, limits.began);
    let root_context = DirContext {
        tree: summary.tree,
        rules: summary.rules,
        attributes: summary.attributes,
        tracked_only: tracked_only || summary.is_bare,
        exists: true,
    };
    let staged = summary.staged.iter();
    let staged: BTreeSet<RepoPath> = staged.map(|(path, _)| repository.inner(path)).collect();
    let lister = Lister {
        repository,
        root: &root,
        versions,
        copies: &CleanCopies::beside(versions),
        limits,
        staged: &staged,
        has_new_index: summary.index_stamp != old.summary.index_stamp,
        git_dir_mode: OnceCell::new(),
    };

    let mut outdated: BTreeSet<usize> = old.outdated(&root).into_iter().collect();
    outdated.extend(lacking_copies(&old, &mut summary, &lister));
    outdated.extend(take_due_bulk(&mut old, &summary, &lister));
    if lister.has_new_index {
        outdated.extend(old.positions(Listing::may_change_with_index));
    }

    let has_same_root = old
        .dirs
        .first()
        .is_some_and(|dir| dir.context == root_context);
    if outdated.is_empty() && has_same_root {
        return Refreshed {
            changed: summary != old.summary,
            cache: Cache { summary, ..old },
            ..Refreshed::default()
        };
    }

    let mut old_listings = HashMap::with_capacity(old.dirs.len());
    for (position, listing) in old.dirs.into_iter().enumerate() {
        let is_current = !outdated.contains(&position);
        old_listings.insert(
            listing.path.clone(),
            OldListing {
                listing,
                is_current,
            },
        );
    }

    let mut refreshed = relist(&lister, old_listings, root_context, &old.bulk);
    refreshed.cache.summary = summary;
    refreshed.cache.bulk = old.bulk;
    read_all_but_bulk(&lister, &mut refreshed.cache);
    refreshed
}

/// The listings with a clean file whose version has been removed. The ledger does not know of
/// these versions, so they are marked as in use whenever the store changes.
fn lacking_copies(old: &Cache<'_>, summary: &mut ScanSummary, lister: &Lister<'_>) -> Vec<usize> {
    let Lister {
        versions, limits, ..
    } = lister;
    let mut has_copies = false;
    for file in old.dirs.iter().flat_map(|dir| &dir.copied) {
        limits.admit_copy(file.size);
        has_copies = true;
    }
    if !has_copies {
        return Vec::new();
    }

    let store = Stat::of(&versions.dir);
    summary.versions_stamp = store.map_or(NO_STAMP, |store| store.settled_stamp(limits.began));
    if summary.versions_stamp != NO_STAMP && summary.versions_stamp == old.summary.versions_stamp {
        return Vec::new();
    }

    old.positions(|dir| {
        let mut lacks_one = false;
        for file in &dir.copied {
            versions.touch(file.version);
            lacks_one |= !versions.has(file.version);
        }
        lacks_one
    })
}

/// Forgets the bulk that must be weighed again, and gives the listings that it was missing from.
fn take_due_bulk(old: &mut Cache<'_>, summary: &ScanSummary, lister: &Lister<'_>) -> Vec<usize> {
    let repository = lister.repository;
    let is_due = |bulk: &mut BulkDir| {
        let stamp = Stat::of(&bulk.path.under(&repository.root)).map(|dir| dir.stamp);
        let was_committed_to = summary.head != old.summary.head
            && repository.differs_at(
                old.summary.head,
                summary.head,
                &repository.prefix.join(&bulk.path),
            );
        was_committed_to || bulk.is_due(stamp, lister.staged, lister.limits.began)
    };

    let due: Vec<BulkDir> = old.bulk.0.extract_if(.., is_due).collect();
    old.positions(|dir| due.iter().any(|bulk| bulk.reaches(&dir.path)))
}

/// Walks down from the root, and lists again each directory whose old listing does not hold.
fn relist<'a>(
    lister: &Lister<'_>,
    mut old_listings: HashMap<RepoPath, OldListing<'a>>,
    root_context: DirContext,
    bulk: &BulkDirs,
) -> Refreshed<'a> {
    let had_cache = !old_listings.is_empty();
    let mut refreshed = Refreshed {
        changed: true,
        ..Refreshed::default()
    };

    let mut pending = vec![(RepoPath::default(), root_context)];
    while let Some((path, context)) = pending.pop() {
        let mut listing = match old_listings.remove(&path) {
            Some(old) if old.is_current && old.listing.context == context => old.listing,
            old => {
                let earlier = old.as_ref().map(|old| &old.listing);
                let listing = lister.list(path, context, earlier);
                if had_cache {
                    refreshed.new_dirs.extend(added_dirs(earlier, &listing));
                }
                if let Some(earlier) = earlier {
                    refreshed.were_copied.extend(earlier.copied_paths());
                }
                listing
            }
        };

        listing.subdirs.retain(|subdir| {
            let path = listing.path.child(&subdir.name);
            let is_entered = subdir.context.tree.is_some()
                || !bulk.hide(&path)
                || old_listings.contains_key(&path);
            if is_entered {
                pending.push((path, subdir.context));
            }
            is_entered
        });
        refreshed.cache.dirs.push(listing);
    }

    for gone in old_listings.values() {
        refreshed.were_copied.extend(gone.listing.copied_paths());
    }
    refreshed
}

fn added_dirs(earlier: Option<&Listing<'_>>, listing: &Listing<'_>) -> Vec<RepoPath> {
    let known: HashSet<&Vec<u8>> = match earlier {
        Some(earlier) => earlier.dir_names().collect(),
        None => HashSet::new(),
    };
    let added = listing.dir_names().filter(|name| !known.contains(name));
    added.map(|name| listing.path.child(name)).collect()
}

/// Reads the untracked files that have waited, once it is known which of them are bulk.
fn read_all_but_bulk(lister: &Lister<'_>, cache: &mut Cache<'_>) {
    let Cache { dirs, bulk, .. } = cache;
    // A directory that has since been ignored is no longer bulk.
    bulk.0.retain(|bulk| {
        let mut listings = dirs.iter();
        listings.any(|dir| dir.path == bulk.path && !dir.context.tracked_only)
    });

    if dirs.iter().any(|dir| !dir.waiting.is_empty()) {
        bulk::set_aside_heaviest(bulk, dirs, lister.staged, lister.limits.began);
    }

    // If time runs out, it does so in the largest directories.
    let mut waiting: Vec<_> = dirs
        .iter_mut()
        .filter(|dir| !dir.waiting.is_empty())
        .collect();
    waiting.sort_by_key(|dir| dir.waiting.len());
    for dir in waiting {
        lister.read_waiting(dir, bulk);
    }

    if !bulk.0.is_empty() {
        bulk::drop_listings_set_aside(dirs, bulk);
    }
}
