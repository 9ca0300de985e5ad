//! What the last scan saw in each directory, and the quick test of whether that still holds.
//!
//! These types are stored with postcard, so the order of their fields is the cache's format.

use std::borrow::Cow;
use std::ffi::CStr;

use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

use super::bulk::BulkDirs;
use super::stat::{NO_STAMP, Stat};
use super::summary::ScanSummary;
use super::{Content, FileState, ObjectId, VersionId};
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
    pub bulk: BulkDirs,
    #[serde(borrow)]
    pub dirs: Vec<Listing<'a>>,
}

/// What a directory's parent says of it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct DirContext {
    /// The directory in `HEAD`.
    pub tree: Option<ObjectId>,
    /// A hash of the ignore rules above it.
    pub rules: u64,
    /// A hash of the attributes above it, and of the settings by which files are compared.
    pub attributes: u64,
    pub tracked_only: bool,
    pub exists: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Listing<'a> {
    pub path: RepoPath,
    pub context: DirContext,
    /// Without a stamp here or on one of its files, the next scan lists the directory again.
    pub stamp: u64,
    /// As in the context, with the directory's own attributes.
    pub attributes: u64,
    /// This user may not look into it, so nothing is known of its files.
    pub is_closed: bool,
    /// A file in it may be clean only because the index says to overlook it.
    pub depends_on_index: bool,
    /// It is the root of another repository.
    pub is_repository: bool,
    /// The files that match `HEAD`, packed, since they are nearly all of a large repository.
    #[serde(borrow, serialize_with = "as_bytes")]
    pub clean: Cow<'a, [u8]>,
    /// Those of them that have a version, since git could not give them back.
    pub copied: Vec<CopiedFile>,
    /// This also has the clean files that need a version and have none.
    pub uncommitted: Vec<UncommittedFile>,
    /// The names of the committed files whose permissions a checkout would not give them again.
    pub unusual_modes: Vec<Vec<u8>>,
    pub subdirs: Vec<Subdir>,
    /// Ignored and cache directories, which are not entered.
    pub unentered: Vec<Unentered>,
    /// Files and directories that were passed over at a limit.
    pub unread: Vec<RepoPath>,
    /// The new and changed untracked files, until it is known whether they are bulk.
    #[serde(skip)]
    pub waiting: Vec<WaitingFile>,
    /// The files that this scan found changed, although git calls them clean.
    #[serde(skip)]
    pub rewritten: Vec<(RepoPath, FileState)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct CopiedFile {
    pub name: Vec<u8>,
    pub version: VersionId,
    pub size: u64,
}

pub(super) struct WaitingFile {
    pub name: Vec<u8>,
    pub stat: Stat,
    pub ignored: bool,
    /// The last listing had it.
    pub is_followed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unentered {
    pub name: Vec<u8>,
    pub kind: UnenteredKind,
}

/// Why a scan does not keep what a directory holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnenteredKind {
    Ignored,
    /// Git does not ignore it, but a tool provably made it.
    MadeByTool,
    /// It has too many untracked files, or too large ones. Its tracked files, and some of the
    /// others, are still kept. This may be said of the root, for the files directly in it.
    Bulk,
    /// The `.git` of a nested repository.
    NestedHistory,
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
            attributes: context.attributes,
            is_closed: false,
            depends_on_index: false,
            is_repository: false,
            clean: Cow::default(),
            copied: Vec::new(),
            uncommitted: Vec::new(),
            unusual_modes: Vec::new(),
            subdirs: Vec::new(),
            unentered: Vec::new(),
            unread: Vec::new(),
            waiting: Vec::new(),
            rewritten: Vec::new(),
        }
    }

    /// The names of all directories in it, whether they are entered or not.
    pub fn dir_names(&self) -> impl Iterator<Item = &Vec<u8>> {
        let entered = self.subdirs.iter().map(|subdir| &subdir.name);
        entered.chain(self.unentered.iter().map(|dir| &dir.name))
    }

    pub fn copied_paths(&self) -> impl Iterator<Item = RepoPath> {
        self.copied.iter().map(|file| self.path.child(&file.name))
    }

    /// A new index may vouch for a filtered file, or overlook a changed or absent one.
    pub fn may_change_with_index(&self) -> bool {
        let mut uncommitted = self.uncommitted.iter();
        self.depends_on_index || uncommitted.any(|file| file.state.base.is_some())
    }

    /// Leaves `path` to the next scan.
    pub fn pass_over(&mut self, path: RepoPath) {
        self.stamp = NO_STAMP;
        self.unread.push(path);
    }

    pub fn push_uncommitted(&mut self, name: &[u8], stamp: u64, state: FileState) {
        let name = name.to_vec();
        self.uncommitted
            .push(UncommittedFile { name, stamp, state });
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
        let dir = match open_dir(root, &self.path) {
            Ok(dir) => dir,
            Err(error) => return self.is_closed && error == rustix::io::Errno::ACCESS,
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

impl<'a> Cache<'a> {
    /// The indexes of the listings that pass `test`.
    pub fn positions(&self, test: impl Fn(&Listing<'a>) -> bool) -> Vec<usize> {
        let positions = 0..self.dirs.len();
        positions
            .filter(|position| test(&self.dirs[*position]))
            .collect()
    }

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
