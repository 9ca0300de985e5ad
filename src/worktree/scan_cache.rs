//! What the last scan saw in each directory, and the quick test of whether that still holds.

use std::borrow::Cow;
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::inspect::Stat;
use super::{Content, FileState, ObjectId};
use crate::util::path::RepoPath;

/// About this many files take as long to check as a thread takes to start several times over.
const FILES_PER_THREAD: usize = 400;
const MAX_THREADS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cache<'a> {
    pub summary: Summary,
    #[serde(borrow)]
    pub dirs: Vec<Listing<'a>>,
}

/// What the listings depend on beside the files themselves.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Summary {
    pub head: Option<ObjectId>,
    pub tree: Option<ObjectId>,
    pub index_stamp: u64,
    /// Git's settings and global ignore files, one stamp for them all, and a hash of what they say.
    pub settings_files: Vec<RepoPath>,
    pub settings_stamp: u64,
    pub rules: u64,
    pub staged: Vec<(RepoPath, Content)>,
}

/// What a directory's parent says of it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Scope {
    /// The directory in `HEAD`.
    pub tree: Option<ObjectId>,
    /// A hash of the ignore rules above it.
    pub rules: u64,
    pub tracked_only: bool,
    pub exists: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Listing<'a> {
    pub path: RepoPath,
    pub scope: Scope,
    /// Zero forces the next scan to list the directory again, as does a zero for any of its files.
    pub stamp: u64,
    /// It is the root of another repository.
    pub is_repository: bool,
    /// The files that match `HEAD`, packed, since they are nearly all of a large repository.
    #[serde(borrow, serialize_with = "as_bytes")]
    pub clean: Cow<'a, [u8]>,
    /// Each name, with the stamp that may be relied on.
    pub uncommitted: Vec<(Vec<u8>, u64, FileState)>,
    pub subdirs: Vec<(Vec<u8>, Scope)>,
    /// Ignored and cache directories, which are not entered.
    pub opaque: Vec<Vec<u8>>,
    /// Files and directories that were passed over at a limit.
    pub unread: Vec<RepoPath>,
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

pub(super) struct CleanFile<'a> {
    pub name: &'a CStr,
    pub stamp: u64,
    pub base: u64,
}

/// Enough of a committed file's identity to notice that `HEAD` changed under it.
pub(super) fn base_key(base: &Content) -> u64 {
    base.blob
        .0
        .as_slice()
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes))
        ^ u64::from(base.mode)
}

pub(super) fn open_dir(root: BorrowedFd<'_>, path: &RepoPath) -> rustix::io::Result<OwnedFd> {
    let bytes = if path.is_root() {
        b".".into()
    } else {
        path.bytes()
    };
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    rustix::fs::openat(root, &*bytes, flags, Mode::empty())
}

impl Listing<'_> {
    pub fn empty(path: RepoPath, scope: Scope) -> Self {
        let (uncommitted, subdirs, opaque, unread) = Default::default();
        Self {
            path,
            scope,
            stamp: 0,
            is_repository: false,
            clean: Cow::default(),
            uncommitted,
            subdirs,
            opaque,
            unread,
        }
    }

    pub fn push_clean(&mut self, name: &[u8], stamp: u64, base: &Content) {
        let packed = self.clean.to_mut();
        for part in [
            name,
            &[0],
            &stamp.to_le_bytes(),
            &base_key(base).to_le_bytes(),
        ] {
            packed.extend_from_slice(part);
        }
    }

    pub fn clean_files(&self) -> impl Iterator<Item = CleanFile<'_>> {
        let mut rest = &*self.clean;
        std::iter::from_fn(move || {
            let name = CStr::from_bytes_until_nul(rest).ok()?;
            let (stamp, after) = rest[name.count_bytes() + 1..].split_first_chunk()?;
            let (base, after) = after.split_first_chunk()?;
            rest = after;
            Some(CleanFile {
                name,
                stamp: u64::from_le_bytes(*stamp),
                base: u64::from_le_bytes(*base),
            })
        })
    }

    /// A directory's own stamp changes when a name comes or goes, so it need not be read.
    fn is_unchanged(&self, root: BorrowedFd<'_>) -> bool {
        if !self.scope.exists {
            return self.unread.is_empty();
        }
        let Ok(dir) = open_dir(root, &self.path) else {
            return false;
        };
        let has = |stat: Option<Stat>, stamp: u64| stat.is_some_and(|stat| stat.stamp == stamp);
        has(rustix::fs::fstat(&dir).ok().map(Stat::from), self.stamp)
            && self.uncommitted.iter().all(|(name, stamp, file)| {
                file.content.is_none() || has(Stat::at(&dir, &name[..]), *stamp)
            })
            && self
                .clean_files()
                .all(|file| has(Stat::at(&dir, file.name), file.stamp))
    }
}

impl Cache<'_> {
    /// The indexes of the listings that no longer hold, in order.
    pub fn outdated(&self, root: &OwnedFd) -> Vec<usize> {
        const BYTES_PER_FILE: usize = 28;
        let files: usize = self
            .dirs
            .iter()
            .map(|dir| dir.clean.len() / BYTES_PER_FILE + dir.uncommitted.len() + 3)
            .sum();
        let next = AtomicUsize::new(0);
        let check = || -> Vec<usize> {
            let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let mine = indexes.take_while(|index| *index < self.dirs.len());
            mine.filter(|index| !self.dirs[*index].is_unchanged(root.as_fd()))
                .collect()
        };
        let threads = match (files / FILES_PER_THREAD).min(MAX_THREADS) {
            wanted @ 2.. => wanted.min(crate::util::parallel::cores()),
            _ => 1,
        };
        let mut outdated = std::thread::scope(|scope| {
            let helpers: Vec<_> = (1..threads)
                .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, check).ok())
                .collect();
            let mut outdated = check();
            outdated.extend(
                helpers
                    .into_iter()
                    .flat_map(|helper| helper.join().unwrap_or_default()),
            );
            outdated
        });
        outdated.sort_unstable();
        outdated
    }
}
