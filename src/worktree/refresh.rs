//! Bringing one repository's scan cache up to date, by reading only what has changed.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use rustix::fd::OwnedFd;

use super::git_env;
use super::listing::{Limits, Lister};
use super::scan_cache::{Cache, DirContext, Listing, ScanSummary};
use super::stat::{NO_STAMP, Stat};
use super::{Repository, Versions};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// Stands for a settings file that does not exist, so that its appearance is noticed.
const ABSENT_FILE_STAMP: u64 = 1;

#[derive(Default)]
pub(super) struct Refreshed<'a> {
    pub cache: Cache<'a>,
    pub changed: bool,
    /// Directories that the old cache did not have, whether entered or not.
    pub new_dirs: HashSet<RepoPath>,
}

/// A listing from the old cache.
struct OldListing<'a> {
    listing: Listing<'a>,
    is_current: bool,
}

pub(super) fn refresh<'a>(
    repository: &Repository,
    old: Cache<'a>,
    tracked_only: bool,
    versions: &Versions,
    limits: &Limits<'_>,
) -> Refreshed<'a> {
    let index = repository.index_stat();
    let summary = summarize(repository, &old.summary, index, limits.began);
    let root_context = DirContext {
        tree: summary.tree,
        rules: summary.rules,
        tracked_only,
        exists: true,
    };

    // The call may have deleted the repository, and then there is nothing to list.
    let Ok(root) = File::open(&repository.root).map(OwnedFd::from) else {
        return Refreshed::default();
    };

    let room = limits.untracked_room.get();
    limits
        .untracked_room
        .set(room.saturating_sub(count_untracked(&old)));

    let outdated = old.outdated(&root);
    let index_changed = summary.index_stamp != old.summary.index_stamp;
    let has_same_root = old
        .dirs
        .first()
        .is_some_and(|dir| dir.context == root_context);
    if outdated.is_empty() && !index_changed && has_same_root {
        let changed = summary.head != old.summary.head
            || summary.settings_stamp != old.summary.settings_stamp;
        return Refreshed {
            cache: Cache {
                summary,
                dirs: old.dirs,
            },
            changed,
            new_dirs: HashSet::new(),
        };
    }

    let mut old_listings = HashMap::with_capacity(old.dirs.len());
    for (position, listing) in old.dirs.into_iter().enumerate() {
        // A new index may vouch for a filtered file, or leave out an absent one.
        let may_be_clean = index_changed && has_changed_tracked_files(&listing);
        let is_current = outdated.binary_search(&position).is_err() && !may_be_clean;
        old_listings.insert(
            listing.path.clone(),
            OldListing {
                listing,
                is_current,
            },
        );
    }

    let lister = Lister {
        repository,
        root: &root,
        versions,
        limits,
        index_written: index.map(|stat| stat.modified).unwrap_or_default(),
    };
    relist(&lister, old_listings, root_context, summary)
}

/// Walks down from the root, and lists again each directory whose old listing does not hold.
fn relist<'a>(
    lister: &Lister<'_>,
    mut old_listings: HashMap<RepoPath, OldListing<'a>>,
    root_context: DirContext,
    summary: ScanSummary,
) -> Refreshed<'a> {
    let had_cache = !old_listings.is_empty();
    let mut dirs = Vec::with_capacity(old_listings.len());
    let mut new_dirs = HashSet::new();

    let mut pending = vec![(RepoPath::default(), root_context)];
    while let Some((path, context)) = pending.pop() {
        let listing = match old_listings.remove(&path) {
            Some(old) if old.is_current && old.listing.context == context => old.listing,
            old => {
                let earlier = old.as_ref().map(|old| &old.listing);
                let listing = lister.list(path, context, earlier);
                if had_cache {
                    new_dirs.extend(added_dirs(earlier, &listing));
                }
                listing
            }
        };

        for subdir in &listing.subdirs {
            pending.push((listing.path.child(&subdir.name), subdir.context));
        }
        dirs.push(listing);
    }

    Refreshed {
        cache: Cache { summary, dirs },
        changed: true,
        new_dirs,
    }
}

fn added_dirs(earlier: Option<&Listing<'_>>, listing: &Listing<'_>) -> Vec<RepoPath> {
    let known: HashSet<&Vec<u8>> = match earlier {
        Some(earlier) => earlier.dir_names().collect(),
        None => HashSet::new(),
    };
    let added = listing.dir_names().filter(|name| !known.contains(name));
    added.map(|name| listing.path.child(name)).collect()
}

fn count_untracked(cache: &Cache<'_>) -> usize {
    let files = cache.dirs.iter().flat_map(|dir| &dir.uncommitted);
    files.filter(|file| file.state.base.is_none()).count()
}

fn has_changed_tracked_files(listing: &Listing<'_>) -> bool {
    let mut files = listing.uncommitted.iter();
    files.any(|file| file.state.base.is_some())
}

/// Brings the summary up to date, reading only what its stamps say has changed.
fn summarize(
    repository: &Repository,
    old: &ScanSummary,
    index: Option<Stat>,
    began: Timestamp,
) -> ScanSummary {
    let mut new = ScanSummary {
        head: repository.head_commit(),
        index_stamp: index.map_or(NO_STAMP, |stat| stat.stamp),
        ..old.clone()
    };

    if new.head != old.head || new.tree.is_none() {
        new.tree = repository.tree_of(new.head);
    }
    if new.head != old.head || new.index_stamp != old.index_stamp {
        new.staged = repository.staged();
    }

    let settings_changed = old.settings_stamp == NO_STAMP
        || settings_stamp(repository, &old.settings_files, began) != old.settings_stamp;
    if settings_changed {
        new.settings_files = settings_files(repository);
        new.settings_stamp = settings_stamp(repository, &new.settings_files, began);

        let config = repository.config();
        let ignore_rules = repository.ignores().global_hash();
        new.rules = fingerprint(&(ignore_rules, config.trusts_mode, config.is_sparse));
    }
    new
}

/// The paths are absolute. They are held as `RepoPath`s because those can store any bytes.
fn settings_files(repository: &Repository) -> Vec<RepoPath> {
    (repository.config().files.iter().cloned())
        .chain(repository.global_ignore_files())
        .chain([repository.root.join(".gitattributes")])
        .map(|path| RepoPath::from_bytes(path.as_os_str().as_bytes()))
        .collect()
}

/// Settings also depend on the environment and, through `includeIf`, on the branch.
fn settings_stamp(repository: &Repository, files: &[RepoPath], began: Timestamp) -> u64 {
    let stamp_of = |file: &RepoPath| match rustix::fs::stat(&*file.bytes()) {
        Ok(stat) => Stat::from(stat).settled_stamp(began),
        Err(_) => ABSENT_FILE_STAMP,
    };
    let stamps: Vec<u64> = files.iter().map(stamp_of).collect();

    if stamps.is_empty() || stamps.contains(&NO_STAMP) {
        NO_STAMP
    } else {
        fingerprint(&(stamps, git_env::settings_key(), repository.branch()))
    }
}
