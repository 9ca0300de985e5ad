//! Looking at one file: whether it matches `HEAD`, and keeping it if it does not.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use rustix::fd::AsFd;
use rustix::fs::{AtFlags, CWD, FileType, OFlags};
use serde::{Deserialize, Serialize};

use super::{Content, ObjectId, Repository, Store, VersionId, Versions, Worktree};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// Larger files are noticed but not kept.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// An ignored file this large is a database or a binary, and may change on every call.
pub const MAX_IGNORED_FILE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub mode: u32,
    pub size: u64,
    pub modified: Timestamp,
    /// The time of the last change of any kind. Unlike `modified`, no program can set it.
    pub changed: Timestamp,
    /// A hash of all that `stat` says, never zero.
    pub stamp: u64,
}

impl Stat {
    /// Of the path itself, if it is a symlink.
    pub fn of(path: &Path) -> Option<Self> {
        Self::at(CWD, path)
    }

    pub(super) fn at(dir: impl AsFd, name: impl rustix::path::Arg) -> Option<Self> {
        rustix::fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW)
            .ok()
            .map(Self::from)
    }

    fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub fn is_dir(&self) -> bool {
        self.kind() == FileType::Directory
    }

    /// A regular file or a symlink: what git can hold.
    pub fn is_file(&self) -> bool {
        matches!(self.kind(), FileType::RegularFile | FileType::Symlink)
    }

    /// The stamp if it can be relied on, or else zero. A file that changed within a tick of the
    /// file system's clock could change again without its stamp showing it.
    pub(super) fn settled_stamp(&self, looked_at: Timestamp) -> u64 {
        let has_whole_seconds = self.changed.0 % 1_000_000 == 0;
        let tick = Duration::from_millis(if has_whole_seconds { 2_000 } else { 20 });
        let is_recent =
            looked_at.since(self.changed) < tick && self.changed.since(looked_at).as_secs() < 60;
        if is_recent { 0 } else { self.stamp }
    }
}

impl From<rustix::fs::Stat> for Stat {
    #[allow(
        clippy::unnecessary_cast,
        reason = "the fields' types differ between platforms"
    )]
    fn from(stat: rustix::fs::Stat) -> Self {
        let fields = [
            stat.st_ino as u64,
            stat.st_size as u64,
            stat.st_mode as u64,
            stat.st_mtime as u64,
            stat.st_mtime_nsec as u64,
            stat.st_ctime as u64,
            stat.st_ctime_nsec as u64,
        ];
        Self {
            mode: stat.st_mode as u32,
            size: stat.st_size as u64,
            modified: Timestamp::from_unix(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: Timestamp::from_unix(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            stamp: xxhash_rust::xxh3::xxh3_64(fields.map(u64::to_le_bytes).as_flattened()) | 1,
        }
    }
}

/// A file as it is now.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FileState {
    /// `None` if it is absent.
    pub content: Option<Content>,
    /// What `HEAD` holds there.
    pub base: Option<Content>,
    pub clean: bool,
    pub ignored: bool,
    /// Zero for an absent file.
    pub stamp: u64,
    pub changed: Timestamp,
}

impl FileState {
    pub(super) fn absent(base: Option<Content>) -> Self {
        Self {
            content: None,
            base,
            clean: base.is_none(),
            ignored: false,
            stamp: 0,
            changed: Timestamp(0),
        }
    }

    pub(super) fn present(
        content: Content,
        base: Option<Content>,
        ignored: bool,
        stat: &Stat,
    ) -> Self {
        let clean = content.store == Store::Git;
        Self {
            content: Some(content),
            base,
            clean,
            ignored,
            stamp: stat.stamp,
            changed: stat.changed,
        }
    }
}

/// What the caller already knows of a file, which spares reading git's ignore rules and index.
#[derive(Clone, Copy, Default)]
pub struct Hint {
    pub ignored: Option<bool>,
    pub uncommitted: Option<Content>,
}

fn read_file(path: &Path, stat: &Stat, limit: u64) -> io::Result<Vec<u8>> {
    if stat.kind() == FileType::Symlink {
        return Ok(std::fs::read_link(path)?.into_os_string().into_vec());
    }
    if stat.size > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut bytes = Vec::with_capacity(stat.size as usize + 1);
    OpenOptions::new()
        .read(true)
        .custom_flags(flags.bits() as i32)
        .open(path)?
        .take(limit)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn blob_id(repository: Option<&Repository>, bytes: &[u8]) -> ObjectId {
    let kind = repository.map_or(gix_hash::Kind::Sha1, Repository::hash_kind);
    ObjectId(
        gix_object::compute_hash(kind, gix_object::Kind::Blob, bytes)
            .unwrap_or_else(|_| kind.null()),
    )
}

/// The id that `git add` would give, where the only conversion is of line ends.
fn stored_blob_id(
    repository: Option<&Repository>,
    bytes: &[u8],
    base: Option<Content>,
) -> ObjectId {
    let raw = blob_id(repository, bytes);
    let converts = base.is_none_or(|base| base.blob != raw)
        && bytes.contains_str("\r\n")
        && !bytes.contains(&0)
        && repository.is_some_and(|repository| repository.config().converts_line_ends);
    if converts {
        blob_id(repository, &bytes.replace("\r\n", "\n"))
    } else {
        raw
    }
}

impl Repository {
    /// Git LFS commits a pointer that names the content's SHA-256, so this filter need not be run.
    fn is_large_file_pointer(&self, base: &Content, bytes: &[u8]) -> bool {
        let names_content = |pointer: Vec<u8>| {
            pointer.len() < 1_024
                && pointer.contains_str(format!("oid sha256:{}", VersionId::of(bytes)))
        };
        self.common_dir().join("lfs").exists() && self.blob(base.blob).is_ok_and(names_content)
    }

    pub(super) fn matches_base(&self, content: &Content, base: &Content) -> bool {
        content.same_bytes(base)
            && (content.is_executable() == base.is_executable() || !self.config().trusts_mode)
    }
}

impl Versions {
    /// The file's content: `base` itself if it is clean, and otherwise a version that is now kept.
    /// `is_filtered_base` is asked last, about a file whose bytes are not the blob's.
    pub(super) fn keep_file(
        &self,
        repository: Option<&Repository>,
        path: &Path,
        stat: &Stat,
        base: Option<Content>,
        ignored: bool,
        is_filtered_base: impl FnOnce(&Content) -> bool,
    ) -> Content {
        let bytes = read_file(
            path,
            stat,
            if ignored {
                MAX_IGNORED_FILE_BYTES
            } else {
                MAX_FILE_BYTES
            },
        );
        let blob = match &bytes {
            Ok(bytes) => stored_blob_id(repository, bytes, base),
            Err(_) => blob_id(repository, &stat.stamp.to_le_bytes()),
        };
        let content = Content {
            blob,
            mode: stat.mode,
            size: stat.size,
            store: Store::Nowhere,
        };
        if let Some((repository, base)) = repository.zip(base)
            && (repository.matches_base(&content, &base)
                || bytes
                    .as_ref()
                    .is_ok_and(|bytes| repository.is_large_file_pointer(&base, bytes))
                || is_filtered_base(&content))
        {
            return base;
        }
        bytes.map_or(content, |bytes| self.keep_content(content, &bytes))
    }

    fn keep_content(&self, content: Content, bytes: &[u8]) -> Content {
        let store = self.keep(bytes).map_or(Store::Nowhere, Store::Version);
        Content {
            size: bytes.len() as u64,
            store,
            ..content
        }
    }

    /// Keeps content that only git's index refers to, since `git gc` may drop it once that lets go.
    pub fn keep_staged(&self, repository: &Repository, staged: Content) -> Content {
        let bytes = repository
            .blob(staged.blob)
            .ok()
            .filter(|bytes| bytes.len() as u64 <= MAX_FILE_BYTES);
        bytes.map_or(staged, |bytes| self.keep_content(staged, &bytes))
    }
}

impl Worktree {
    /// What `HEAD` holds at `path`.
    pub fn committed(&self, path: &RepoPath) -> Option<Content> {
        self.repository_of(path)
            .and_then(|repository| repository.file_in(repository.head_commit(), path))
    }

    /// The file at `path`, unless a symlink on the way leads elsewhere.
    pub fn stat(&self, path: &RepoPath) -> Option<Stat> {
        let on_disk = path.under(&self.root);
        let stat = Stat::of(&on_disk).filter(Stat::is_file)?;
        let dir = on_disk.parent()?;
        (dir == self.root || dir.canonicalize().ok()? == dir).then_some(stat)
    }

    /// Looks at one file without a scan.
    pub fn inspect(&self, path: &RepoPath, hint: Hint, versions: &Versions) -> FileState {
        let (repository, base) = (self.repository_of(path), self.committed(path));
        let Some(stat) = self.stat(path) else {
            let is_left_out = base.is_some()
                && repository
                    .is_some_and(|repository| repository.leaves_out(&repository.inner(path)));
            return FileState {
                ignored: hint.ignored.unwrap_or(false),
                ..FileState::absent(base.filter(|_| !is_left_out))
            };
        };
        let ignored =
            base.is_none() && hint.ignored.unwrap_or_else(|| self.is_ignored(path, false));
        let is_filtered_base = |content: &Content| {
            let is_known = hint
                .uncommitted
                .is_some_and(|known| known.blob == content.blob);
            repository
                .as_ref()
                .zip(base)
                .filter(|_| !is_known)
                .is_some_and(|(repository, base)| {
                    let written = repository
                        .index_stat()
                        .map(|index| index.modified)
                        .unwrap_or_default();
                    repository.index_vouches(&repository.inner(path), &stat, &base, written)
                })
        };
        let content = versions.keep_file(
            repository.as_deref(),
            &path.under(&self.root),
            &stat,
            base,
            ignored,
            is_filtered_base,
        );
        FileState::present(content, base, ignored, &stat)
    }

    /// The bytes of `content`, which `path` held.
    pub fn bytes(
        &self,
        path: &RepoPath,
        content: &Content,
        versions: &Versions,
    ) -> Result<Vec<u8>> {
        match content.store {
            Store::Version(id) => versions.read(id),
            Store::Git => self
                .repository_of(path)
                .context("the git repository is gone")?
                .blob(content.blob),
            Store::Nowhere => bail!(
                "it was not kept ({})",
                crate::util::text::size(content.size)
            ),
        }
    }

    /// The start of the regular file at `path`.
    pub fn first_bytes(&self, path: &RepoPath, limit: u64) -> Option<Vec<u8>> {
        let stat = self
            .stat(path)
            .filter(|stat| stat.kind() == FileType::RegularFile)?;
        read_file(
            &path.under(&self.root),
            &Stat {
                size: stat.size.min(limit),
                ..stat
            },
            limit,
        )
        .ok()
    }

    /// What is at `path` now, if it is no larger than `limit`.
    pub fn current_bytes(&self, path: &RepoPath, limit: u64) -> Option<Vec<u8>> {
        read_file(&path.under(&self.root), &self.stat(path)?, limit).ok()
    }
}
