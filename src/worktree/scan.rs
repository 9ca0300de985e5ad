//! Finding every uncommitted file of a worktree.
//!
//! A scan checks the last one's listings with one `stat` per file, in parallel, and lists again
//! only the directories that changed. Git's objects, index and ignore rules are opened only then.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::limits::Limits;
use super::refresh::{Refreshed, refresh};
use super::scan_cache::{Cache, UnenteredKind};
use super::stat::Stat;
use super::{Content, FileState, HeadMark, Hint, Repository, Versions, Worktree};
use crate::util::deadline::Deadline;
use crate::util::path::RepoPath;
use crate::util::{disk, fingerprint};

/// Changes whenever the cache's layout does.
const CACHE_DIR: &str = "scans-2";
const FORMER_CACHE_DIR: &str = "scans-1";

/// Makes the next scan read and keep every uncommitted file afresh.
pub fn forget_scans(project_dir: &Path) -> std::io::Result<()> {
    for dir in [CACHE_DIR, FORMER_CACHE_DIR] {
        disk::if_present(std::fs::remove_dir_all(project_dir.join(dir)))?;
    }
    Ok(())
}

#[derive(Default)]
pub struct Scan {
    /// This also has the files that are clean to git but need attention: those that git could not
    /// give back and that have no version, and those whose bytes have just changed.
    pub uncommitted: BTreeMap<RepoPath, FileState>,
    /// Files and directories that were passed over at a limit: neither judged nor kept.
    pub unread: Vec<RepoPath>,
    pub unentered: Vec<UnenteredDir>,
    /// Such directories that were there at the last scan and are gone.
    pub vanished: Vec<RepoPath>,
    /// Those that are still there. Files may show up in them that are older than the last scan.
    pub formerly_unentered: Vec<RepoPath>,
    /// The committed files whose permissions a checkout would not give them again.
    pub unusual_modes: Vec<RepoPath>,
    pub repositories: Vec<ScannedRepository>,
    /// No complete scan came before this one, so what it finds may be of any age.
    pub is_first: bool,
}

/// A directory whose content is not kept.
#[derive(Clone, Debug)]
pub struct UnenteredDir {
    pub path: RepoPath,
    pub kind: UnenteredKind,
    /// It was not there at the last scan, or was not bulk.
    pub is_new: bool,
}

pub struct ScannedRepository {
    pub repository: Rc<Repository>,
    pub mark: HeadMark,
    /// The paths whose staged content is not `HEAD`'s.
    pub staged: Vec<(RepoPath, Content)>,
}

impl Worktree {
    /// Scans, and keeps what is new. The cache in `project_dir` is updated if `save` is set.
    /// The directories in `private` are entered only for the files that git tracks there.
    pub fn scan(
        &self,
        project_dir: &Path,
        save: bool,
        private: &[PathBuf],
        versions: &Versions,
        deadline: Deadline,
    ) -> Scan {
        let limits = Limits::new(private, deadline);
        let mut scanner = Scanner {
            worktree: self,
            project_dir,
            save,
            versions,
            limits,
            pending: Vec::new(),
            scan: Scan::default(),
        };

        if let Some(outermost) = self.repository() {
            scanner.pending.push(Rc::clone(outermost));
        }
        while let Some(repository) = scanner.pending.pop() {
            scanner.scan_repository(repository);
        }
        scanner.scan
    }
}

/// A scan that is under way.
struct Scanner<'a> {
    worktree: &'a Worktree,
    project_dir: &'a Path,
    save: bool,
    versions: &'a Versions,
    limits: Limits<'a>,
    /// The repositories that have been found and not yet scanned.
    pending: Vec<Rc<Repository>>,
    scan: Scan,
}

impl Scanner<'_> {
    fn scan_repository(&mut self, repository: Rc<Repository>) {
        let is_outermost = repository.prefix.is_root();
        let tracked_only = is_outermost && self.worktree.holds_user_home();

        // A missing or damaged cache counts as empty, which only makes this a first scan.
        let cache_path = self.cache_path(&repository);
        let bytes = match disk::read_cache(&cache_path) {
            Ok(Some(bytes)) => bytes,
            Ok(None) | Err(_) => Vec::new(),
        };
        let old: Cache<'_> = postcard::from_bytes(&bytes).unwrap_or_default();

        let was_cut_short = old.dirs.iter().any(|dir| !dir.unread.is_empty());
        if was_cut_short || (is_outermost && old.dirs.is_empty()) {
            self.scan.is_first = true;
        }

        let were_bulk = old.bulk.names();
        let mut were_unentered = unentered_dirs(&old);
        were_unentered.extend(were_bulk.iter().cloned());

        let refreshed = refresh(&repository, old, tracked_only, self.versions, &self.limits);
        if refreshed.changed {
            self.collect_formerly_unentered(&repository, &were_unentered);
            if self.save {
                // If this fails the next scan is slower, but still right.
                let _ = disk::save_cache(&cache_path, &refreshed.cache);
            }
        }

        self.collect_nested(&repository.prefix, &refreshed);
        self.collect_files(&repository.prefix, &refreshed);
        self.collect_bulk(&repository.prefix, &refreshed, &were_bulk);
        self.collect_lost_copies(&repository.prefix, &refreshed);

        let mark = match refreshed.cache.summary.reftable {
            Some(refs) => refs.mark,
            None => repository.mark(),
        };
        self.scan.repositories.push(ScannedRepository {
            repository,
            mark,
            staged: refreshed.cache.summary.staged,
        });
    }

    fn cache_path(&self, repository: &Repository) -> PathBuf {
        let key = fingerprint(repository.root.as_os_str().as_bytes());
        self.project_dir.join(format!("{CACHE_DIR}/{key:016x}"))
    }

    fn collect_formerly_unentered(&mut self, repository: &Repository, were_unentered: &[RepoPath]) {
        for dir in were_unentered {
            if Stat::of(&dir.under(&repository.root)).is_none() {
                self.scan.vanished.push(repository.prefix.join(dir));
            } else {
                self.scan
                    .formerly_unentered
                    .push(repository.prefix.join(dir));
            }
        }
    }

    fn collect_nested(&mut self, prefix: &RepoPath, refreshed: &Refreshed<'_>) {
        for dir in refreshed.cache.dirs.iter().filter(|dir| dir.is_repository) {
            let path = prefix.join(&dir.path);
            if let Some(nested) = self.worktree.nested_at(&path) {
                self.pending.push(nested);
            }

            // A submodule's `.git` is only a file, and its history is in the outer repository.
            if path.under(&self.worktree.root).join(".git").is_dir() {
                self.scan.unentered.push(UnenteredDir {
                    path: path.child(b".git"),
                    kind: UnenteredKind::NestedHistory,
                    is_new: refreshed.new_dirs.contains(&dir.path),
                });
            }
        }
    }

    fn collect_files(&mut self, prefix: &RepoPath, refreshed: &Refreshed<'_>) {
        for dir in &refreshed.cache.dirs {
            for file in &dir.uncommitted {
                let path = prefix.join(&dir.path.child(&file.name));
                self.scan.uncommitted.insert(path, file.state);
            }
            for (path, state) in &dir.rewritten {
                self.scan.uncommitted.insert(prefix.join(path), *state);
            }
            for name in &dir.unusual_modes {
                self.scan
                    .unusual_modes
                    .push(prefix.join(&dir.path.child(name)));
            }
            for path in &dir.unread {
                self.scan.unread.push(prefix.join(path));
            }
            for unentered in &dir.unentered {
                let path = dir.path.child(&unentered.name);
                self.scan.unentered.push(UnenteredDir {
                    path: prefix.join(&path),
                    kind: unentered.kind,
                    is_new: refreshed.new_dirs.contains(&path),
                });
            }
        }
    }

    fn collect_bulk(
        &mut self,
        prefix: &RepoPath,
        refreshed: &Refreshed<'_>,
        were_bulk: &BTreeSet<RepoPath>,
    ) {
        for path in refreshed.cache.bulk.names() {
            let was_named = |earlier: &RepoPath| {
                *earlier == path || (!earlier.is_root() && path.is_in(earlier))
            };
            self.scan.unentered.push(UnenteredDir {
                path: prefix.join(&path),
                kind: UnenteredKind::Bulk,
                is_new: !were_bulk.iter().any(was_named),
            });
        }
    }

    /// A clean file with a copy may have gone along with `HEAD`, and then no listing has it.
    fn collect_lost_copies(&mut self, prefix: &RepoPath, refreshed: &Refreshed<'_>) {
        for inner in &refreshed.were_copied {
            let path = prefix.join(inner);
            if self.scan.uncommitted.contains_key(&path)
                || self.worktree.stat(&path).is_some()
                || self.worktree.is_out_of_sight(&path)
            {
                continue;
            }

            let state = self.worktree.inspect(&path, Hint::default(), self.versions);
            if state.was_rewritten() {
                self.scan.uncommitted.insert(path, state);
            }
        }
    }
}

fn unentered_dirs(cache: &Cache<'_>) -> Vec<RepoPath> {
    let mut paths = Vec::new();
    for dir in &cache.dirs {
        let names = dir.unentered.iter().map(|unentered| &unentered.name);
        paths.extend(names.map(|name| dir.path.child(name)));
    }
    paths
}
