//! Finding every uncommitted file of a worktree.
//!
//! A scan checks the last one's listings with one `stat` per file, in parallel, and lists again
//! only the directories that changed. Git's objects, index and ignore rules are opened only then.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::git_config::config_files;
use super::inspect::Stat;
use super::listing::{Limits, Lister};
use super::scan_cache::{Cache, Listing, Scope, Summary};
use super::{Content, FileState, HeadMark, Repository, Versions, Worktree};
use crate::util::deadline::Deadline;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint};

/// After this long a scan stops reading, and the next one goes on from there.
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_UNTRACKED_FILES: usize = 20_000;
/// Changes whenever the cache's layout does.
const CACHE_DIR: &str = "scans-1";

/// Makes the next scan read and keep every uncommitted file afresh.
pub fn forget_scans(project_dir: &Path) -> std::io::Result<()> {
    disk::if_present(std::fs::remove_dir_all(project_dir.join(CACHE_DIR))).map(drop)
}

#[derive(Default)]
pub struct Scan {
    pub uncommitted: BTreeMap<RepoPath, FileState>,
    /// Files and directories that were passed over at a limit: neither judged nor kept.
    pub unread: Vec<RepoPath>,
    pub opaque: Vec<OpaqueDir>,
    /// Ignored directories that were there at the last scan and are gone.
    pub vanished: Vec<RepoPath>,
    pub repositories: Vec<ScannedRepository>,
    /// No complete scan came before this one, so what it finds may be of any age.
    pub is_first: bool,
}

/// A directory whose content is not kept: an ignored one, or the history of a nested repository.
#[derive(Clone, Debug)]
pub struct OpaqueDir {
    pub path: RepoPath,
    /// It was not there at the last scan.
    pub is_new: bool,
}

pub struct ScannedRepository {
    pub repository: Rc<Repository>,
    pub mark: HeadMark,
    /// The paths whose staged content is not `HEAD`'s.
    pub staged: Vec<(RepoPath, Content)>,
}

impl Worktree {
    /// Scans, keeping what is new. `project_dir` holds the cache, which is updated if `save` is set.
    pub fn scan(
        &self,
        project_dir: &Path,
        save: bool,
        private: &[PathBuf],
        versions: &Versions,
        deadline: Deadline,
    ) -> Scan {
        let (began, deadline) = (
            Timestamp::now(),
            Instant::now() + deadline.allow(TIME_LIMIT),
        );
        let limits = Limits {
            began,
            deadline,
            untracked_room: Cell::new(MAX_UNTRACKED_FILES),
            private,
        };
        let mut scan = Scan::default();
        let mut pending: Vec<Rc<Repository>> = self.repository().cloned().into_iter().collect();
        while let Some(repository) = pending.pop() {
            let tracked_only = repository.prefix.is_root() && !self.lists_untracked();
            let cache_path = project_dir.join(format!(
                "{CACHE_DIR}/{:016x}",
                fingerprint(repository.root.as_os_str().as_bytes())
            ));
            let bytes = disk::read_cache(&cache_path)
                .ok()
                .flatten()
                .unwrap_or_default();
            let old: Cache<'_> = postcard::from_bytes(&bytes).unwrap_or_default();
            scan.is_first |= (old.dirs.is_empty() && repository.prefix.is_root())
                || old.dirs.iter().any(|dir| !dir.unread.is_empty());
            let mark = repository.mark();
            let was_opaque: Vec<RepoPath> = old
                .dirs
                .iter()
                .flat_map(|dir| dir.opaque.iter().map(|name| dir.path.child(name)))
                .collect();
            let Refreshed {
                cache,
                changed,
                new_dirs,
            } = refresh(&repository, old, tracked_only, versions, &limits);
            let vanished = was_opaque
                .iter()
                .filter(|dir| changed && Stat::of(&dir.under(&repository.root)).is_none());
            scan.vanished
                .extend(vanished.map(|dir| repository.prefix.join(dir)));
            if changed && save {
                // Without it the next scan is slower, and no less right.
                let _ = disk::save_cache(&cache_path, &cache);
            }
            for dir in cache.dirs.iter().filter(|dir| dir.is_repository) {
                let path = repository.prefix.join(&dir.path);
                pending.extend(self.nested_at(&path));
                if path.under(&self.root).join(".git").is_dir() {
                    scan.opaque.push(OpaqueDir {
                        path: path.child(b".git"),
                        is_new: new_dirs.contains(&dir.path),
                    });
                }
            }
            scan.collect(&repository.prefix, &cache, &new_dirs);
            scan.repositories.push(ScannedRepository {
                repository,
                mark,
                staged: cache.summary.staged,
            });
        }
        scan
    }
}

impl Scan {
    fn collect(&mut self, prefix: &RepoPath, cache: &Cache<'_>, new_dirs: &HashSet<RepoPath>) {
        for dir in &cache.dirs {
            let full = |name: &[u8]| prefix.join(&dir.path.child(name));
            self.uncommitted.extend(
                dir.uncommitted
                    .iter()
                    .map(|(name, _, file)| (full(name), *file)),
            );
            self.unread
                .extend(dir.unread.iter().map(|path| prefix.join(path)));
            for name in &dir.opaque {
                self.opaque.push(OpaqueDir {
                    path: full(name),
                    is_new: new_dirs.contains(&dir.path.child(name)),
                });
            }
        }
    }
}

struct Refreshed<'a> {
    cache: Cache<'a>,
    changed: bool,
    /// Directories that the old cache did not have under any guise.
    new_dirs: HashSet<RepoPath>,
}

fn settings_stamp(files: &[RepoPath], began: Timestamp) -> u64 {
    let stamp_of = |file: &RepoPath| {
        rustix::fs::stat(&*file.bytes()).map_or(1, |stat| Stat::from(stat).settled_stamp(began))
    };
    let stamps: Vec<u64> = files.iter().map(stamp_of).collect();
    if stamps.contains(&0) || files.is_empty() {
        0
    } else {
        fingerprint(&stamps)
    }
}

/// Brings the summary up to date, reading only what its stamps say has changed.
fn summarize(
    repository: &Repository,
    old: &Summary,
    index: Option<Stat>,
    began: Timestamp,
) -> Summary {
    let mut new = Summary {
        head: repository.head_commit(),
        index_stamp: index.map_or(0, |stat| stat.stamp),
        ..old.clone()
    };
    if new.head != old.head || new.tree.is_none() {
        new.tree = repository.tree_of(new.head);
    }
    if (new.head, new.index_stamp) != (old.head, old.index_stamp) {
        new.staged = repository.staged();
    }
    if old.settings_stamp == 0 || settings_stamp(&old.settings_files, began) != old.settings_stamp {
        let configs = config_files(&repository.dirs)
            .into_iter()
            .map(|(path, _)| path);
        let files = configs
            .chain(repository.global_ignore_files())
            .chain([repository.root.join(".gitattributes")]);
        new.settings_files = files
            .map(|path| RepoPath::from_bytes(path.as_os_str().as_bytes()))
            .collect();
        new.settings_stamp = settings_stamp(&new.settings_files, began);
        let config = repository.config();
        new.rules = fingerprint(&(
            repository.ignores().global_hash(),
            config.trusts_mode,
            config.is_sparse,
        ));
    }
    new
}

fn refresh<'a>(
    repository: &Repository,
    old: Cache<'a>,
    tracked_only: bool,
    versions: &Versions,
    limits: &Limits<'_>,
) -> Refreshed<'a> {
    let index = repository.index_stat();
    let summary = summarize(repository, &old.summary, index, limits.began);
    let root_scope = Scope {
        tree: summary.tree,
        rules: summary.rules,
        tracked_only,
        exists: true,
    };
    let mut new_dirs = HashSet::new();
    let Ok(root) = std::fs::File::open(&repository.root).map(Into::into) else {
        return Refreshed {
            cache: Cache::default(),
            changed: false,
            new_dirs,
        };
    };
    let outdated = old.outdated(&root);
    let index_changed = summary.index_stamp != old.summary.index_stamp;
    let untracked = old
        .dirs
        .iter()
        .flat_map(|dir| &dir.uncommitted)
        .filter(|(_, _, file)| file.base.is_none());
    limits.untracked_room.set(
        limits
            .untracked_room
            .get()
            .saturating_sub(untracked.count()),
    );
    if outdated.is_empty()
        && !index_changed
        && old.dirs.first().is_some_and(|dir| dir.scope == root_scope)
    {
        let changed = (summary.head, summary.settings_stamp)
            != (old.summary.head, old.summary.settings_stamp);
        return Refreshed {
            cache: Cache {
                summary,
                dirs: old.dirs,
            },
            changed,
            new_dirs,
        };
    }

    let had_cache = !old.dirs.is_empty();
    let is_current = |index: usize, dir: &Listing<'_>| {
        // A new index may vouch for a filtered file, or leave out an absent one.
        let may_be_clean = index_changed
            && dir
                .uncommitted
                .iter()
                .any(|(_, _, file)| file.base.is_some());
        outdated.binary_search(&index).is_err() && !may_be_clean
    };
    let by_path = old
        .dirs
        .into_iter()
        .enumerate()
        .map(|(index, dir)| (dir.path.clone(), (is_current(index, &dir), dir)));
    let mut earlier: HashMap<RepoPath, (bool, Listing<'a>)> = by_path.collect();
    let index_written = index.map(|stat| stat.modified).unwrap_or_default();
    let lister = Lister {
        repository,
        root: &root,
        versions,
        limits,
        index_written,
    };
    let (mut dirs, mut pending) = (
        Vec::with_capacity(earlier.len()),
        vec![(RepoPath::default(), root_scope)],
    );
    while let Some((path, scope)) = pending.pop() {
        let listing = match earlier.remove(&path) {
            Some((true, listing)) if listing.scope == scope => listing,
            other => {
                let before = other.map(|(_, listing)| listing);
                let listing = lister.list(path, scope, before.as_ref());
                if had_cache {
                    let known: HashSet<&Vec<u8>> = before.iter().flat_map(dir_names).collect();
                    new_dirs.extend(
                        dir_names(&listing)
                            .filter(|name| !known.contains(name))
                            .map(|name| listing.path.child(name)),
                    );
                }
                listing
            }
        };
        pending.extend(
            listing
                .subdirs
                .iter()
                .map(|(name, scope)| (listing.path.child(name), *scope)),
        );
        dirs.push(listing);
    }
    Refreshed {
        cache: Cache { summary, dirs },
        changed: true,
        new_dirs,
    }
}

fn dir_names<'a>(listing: &'a Listing<'_>) -> impl Iterator<Item = &'a Vec<u8>> {
    listing
        .subdirs
        .iter()
        .map(|(name, _)| name)
        .chain(&listing.opaque)
}
