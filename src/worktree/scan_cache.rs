//! What the last scan saw in each directory, and the quick test of whether that still holds.
//!
//! These types are stored with postcard, so the order of their fields is the cache's format.

use std::borrow::Cow;
use std::ffi::CStr;

use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::stat::{NO_STAMP, Stat};
use super::{Content, FileState, ObjectId};
use crate::util::parallel;
use crate::util::path::RepoPath;

/// With fewer files than this to check, a thread is not worth starting.
const FILES_PER_THREAD: usize = 400;
const MAX_THREADS: usize = 8;

/// The usual size of a packed clean file, by which they are counted without being unpacked.
const PACKED_BYTES_PER_FILE: usize = 28;

/// Checking a directory itself costs about as much as checking this many files.
const FILES_PER_DIR: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cache<'a> {
    pub summary: ScanSummary,
    #[serde(borrow)]
    pub dirs: Vec<Listing<'a>>,
}

/// What the listings depend on beside the files themselves.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ScanSummary {
    pub head: Option<ObjectId>,
    pub tree: Option<ObjectId>,
    pub index_stamp: u64,
    /// Git's settings and global ignore files.
    pub settings_files: Vec<RepoPath>,
    /// One stamp for all those files.
    pub settings_stamp: u64,
    /// A hash of what they say.
    pub rules: u64,
    pub staged: Vec<(RepoPath, Content)>,
}

/// What a directory's parent says of it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct DirContext {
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
    pub context: DirContext,
    /// Without a stamp here or on one of its files, the next scan lists the directory again.
    pub stamp: u64,
    /// It is the root of another repository.
    pub is_repository: bool,
    /// The files that match `HEAD`, packed, since they are nearly all of a large repository.
    #[serde(borrow, serialize_with = "as_bytes")]
    pub clean: Cow<'a, [u8]>,
    pub uncommitted: Vec<UncommittedFile>,
    pub subdirs: Vec<Subdir>,
    /// Ignored and cache directories, which are not entered.
    pub unentered: Vec<Vec<u8>>,
    /// Files and directories that were passed over at a limit.
    pub unread: Vec<RepoPath>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct UncommittedFile {
    pub name: Vec<u8>,
    /// The file's stamp, if it may be relied on.
    pub stamp: u64,
    pub state: FileState,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Subdir {
    pub name: Vec<u8>,
    pub context: DirContext,
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// Packed as the name, a NUL, and the two numbers in little-endian order.
pub(super) struct CleanFile<'a> {
    pub name: &'a CStr,
    pub stamp: u64,
    pub base: u64,
}

/// Enough of a committed file's identity to notice that `HEAD` changed under it.
pub(super) fn base_key(base: &Content) -> u64 {
    let first_bytes = base.blob.0.as_slice().first_chunk();
    let start_of_id = first_bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
    start_of_id ^ u64::from(base.mode)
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
    pub fn empty(path: RepoPath, context: DirContext) -> Self {
        Self {
            path,
            context,
            stamp: NO_STAMP,
            is_repository: false,
            clean: Cow::default(),
            uncommitted: Vec::new(),
            subdirs: Vec::new(),
            unentered: Vec::new(),
            unread: Vec::new(),
        }
    }

    /// The names of all directories in it, whether they are entered or not.
    pub fn dir_names(&self) -> impl Iterator<Item = &Vec<u8>> {
        let entered = self.subdirs.iter().map(|subdir| &subdir.name);
        entered.chain(&self.unentered)
    }

    pub fn push_clean(&mut self, name: &[u8], stamp: u64, base: &Content) {
        let packed = self.clean.to_mut();
        packed.extend_from_slice(name);
        packed.push(0);
        packed.extend_from_slice(&stamp.to_le_bytes());
        packed.extend_from_slice(&base_key(base).to_le_bytes());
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
        if !self.context.exists {
            return self.unread.is_empty();
        }
        let Ok(dir) = open_dir(root, &self.path) else {
            return false;
        };

        let has_stamp = |stat: Option<Stat>, stamp| stat.is_some_and(|stat| stat.stamp == stamp);
        if !has_stamp(Stat::of_open(&dir), self.stamp) {
            return false;
        }

        for file in &self.uncommitted {
            let is_present = file.state.content.is_some();
            if is_present && !has_stamp(Stat::at(&dir, &file.name[..]), file.stamp) {
                return false;
            }
        }
        self.clean_files()
            .all(|file| has_stamp(Stat::at(&dir, file.name), file.stamp))
    }

    /// About how many files' worth of work it is to check the listing.
    fn cost(&self) -> usize {
        self.clean.len() / PACKED_BYTES_PER_FILE + self.uncommitted.len() + FILES_PER_DIR
    }
}

impl Cache<'_> {
    /// The indexes of the listings that no longer hold, in order.
    pub fn outdated(&self, root: &OwnedFd) -> Vec<usize> {
        let cost: usize = self.dirs.iter().map(Listing::cost).sum();
        let mut threads = (cost / FILES_PER_THREAD).clamp(1, MAX_THREADS);
        // Counting the cores takes system calls, which a small repository is spared.
        if threads > 1 {
            threads = threads.min(parallel::cores());
        }

        parallel::positions(&self.dirs, threads, |dir| !dir.is_unchanged(root.as_fd()))
    }
}
