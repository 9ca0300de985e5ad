//! The store of file versions: exact bytes, named by their SHA-256.

use std::cell::Cell;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use serde::{Deserialize, Serialize};

use super::VersionId;
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint, platform};

/// The store leaves this much of a disk free, or a twentieth of a small one.
const RESERVE_BYTES: u64 = 1 << 30;
const RESERVE_DIVISOR: u64 = 20;
/// What a file takes on disk beyond its bytes.
const FILE_OVERHEAD_BYTES: u64 = 4_096;
const SHORT_ID_LENGTH: usize = 10;
const DISCARDED_SUFFIX: &str = "discarded";
const FORGOTTEN_SUFFIX: &str = "forgotten";

pub struct Versions {
    pub(super) dir: PathBuf,
    pub(super) writable: bool,
    /// Tells the files that must never be copied.
    is_withheld: Box<dyn Fn(&Path) -> bool>,
    /// Bytes that may still be written, once the disk has been asked.
    room: Cell<Option<u64>>,
}

/// A version on disk, as expiry sees it.
pub struct StoredVersion {
    pub id: VersionId,
    pub size: u64,
    /// When it was last in a worktree.
    pub last_used: Timestamp,
    pub worth: Worth,
}

/// How much a version or a backup would be missed. The least comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Worth {
    /// It looks like build output, or is temporary.
    Disposable,
    /// A later content took its place.
    Superseded,
    Discarded,
}

impl Versions {
    pub fn in_project(dir: &Path, writable: bool) -> Self {
        Self {
            dir: dir.join("versions"),
            writable,
            is_withheld: Box::new(|_| false),
            room: Cell::new(None),
        }
    }

    pub fn withholding(self, is_withheld: impl Fn(&Path) -> bool + 'static) -> Self {
        Self {
            is_withheld: Box::new(is_withheld),
            ..self
        }
    }

    fn path(&self, id: VersionId) -> PathBuf {
        self.dir.join(id.to_string())
    }

    /// A store that is not writable only says what the id would be.
    pub(super) fn keep(&self, file: &Path, bytes: &[u8]) -> io::Result<VersionId> {
        let id = VersionId::of(bytes);
        let path = self.path(id);
        let size = bytes.len() as u64;
        if path.metadata().is_ok_and(|meta| meta.len() == size) {
            self.touch(id);
            return Ok(id);
        }
        if (self.is_withheld)(file) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        if !self.writable || self.is_forgotten(id, file) {
            return Ok(id);
        }

        let room = match self.room.get() {
            Some(room) => room,
            None => self.room()?,
        };
        let Some(room_left) = room.checked_sub(size + FILE_OVERHEAD_BYTES) else {
            return Err(io::ErrorKind::StorageFull.into());
        };
        self.room.set(Some(room_left));

        disk::write_private(&path, bytes)?;
        Ok(id)
    }

    /// How many more bytes the disk can spare.
    pub fn room(&self) -> io::Result<u64> {
        let existing = self.dir.ancestors().find(|dir| dir.exists());
        let (available, total) = platform::disk_space(existing.unwrap_or(&self.dir))?;
        Ok(available.saturating_sub(RESERVE_BYTES.min(total / RESERVE_DIVISOR)))
    }

    pub fn has(&self, id: VersionId) -> bool {
        self.path(id).exists()
    }

    pub fn read(&self, id: VersionId) -> Result<Vec<u8>> {
        let short = &id.to_string()[..SHORT_ID_LENGTH];
        let bytes = disk::if_present(fs::read(self.path(id)))?;
        let bytes =
            bytes.with_context(|| format!("version {short} has expired or was forgotten"))?;
        ensure!(VersionId::of(&bytes) == id, "version {short} is damaged");
        Ok(bytes)
    }

    /// A version ages from the moment that it leaves the worktree.
    pub fn touch(&self, id: VersionId) {
        let now = Timespec {
            tv_sec: 0,
            tv_nsec: UTIME_NOW,
        };
        if self.writable {
            let times = Timestamps {
                last_access: now,
                last_modification: now,
            };
            let _ = rustix::fs::utimensat(CWD, self.path(id), &times, AtFlags::empty());
        }
    }

    /// Discarded work is the last to go when the store is over its size.
    pub fn mark_discarded(&self, id: VersionId) {
        if self.writable {
            self.touch(id);
            let _ = disk::open_to_append(&self.path(id).with_extension(DISCARDED_SUFFIX));
        }
    }

    /// Waits until these versions would survive a power cut.
    pub fn sync(&self, ids: &[VersionId]) {
        if ids.is_empty() || !self.writable {
            return;
        }

        let mut paths: Vec<PathBuf> = ids.iter().map(|id| self.path(*id)).collect();
        paths.push(self.dir.clone());
        disk::flush(&paths);
    }

    pub fn all(&self) -> Vec<StoredVersion> {
        let paths = disk::list(&self.dir);
        let describe = |path: &PathBuf| {
            let id = VersionId::parse(path.file_name()?.to_str()?)?;
            let meta = path.metadata().ok()?;
            let was_discarded = paths
                .binary_search(&path.with_extension(DISCARDED_SUFFIX))
                .is_ok();
            Some(StoredVersion {
                id,
                size: meta.len(),
                last_used: meta.modified().ok()?.into(),
                worth: if was_discarded {
                    Worth::Discarded
                } else {
                    Worth::Superseded
                },
            })
        };
        paths.iter().filter_map(describe).collect()
    }

    /// Leaves a mark, so that no scan stores this version of `file` again. Any other file with the
    /// same bytes is still kept.
    pub fn mark_forgotten(&self, id: VersionId, file: &Path) -> io::Result<()> {
        let mut mark = disk::open_to_append(&self.path(id).with_extension(FORGOTTEN_SUFFIX))?;
        mark.write_all(line_in_mark(file).as_bytes())
    }

    pub fn is_forgotten(&self, id: VersionId, file: &Path) -> bool {
        match fs::read_to_string(self.path(id).with_extension(FORGOTTEN_SUFFIX)) {
            // Version 0.1.0 named no file in its marks, so an empty one is for any file.
            Ok(files) => files.is_empty() || files.contains(&line_in_mark(file)),
            Err(_) => false,
        }
    }

    pub fn remove(&self, id: VersionId) -> io::Result<()> {
        let path = self.path(id);
        disk::if_present(fs::remove_file(path.with_extension(DISCARDED_SUFFIX)))?;
        disk::if_present(fs::remove_file(path)).map(drop)
    }
}

/// The path is hashed, since the name of a forgotten file may be telling too.
fn line_in_mark(file: &Path) -> String {
    format!("{:016x}\n", fingerprint(file.as_os_str().as_bytes()))
}
