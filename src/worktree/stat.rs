//! What `stat` says of a file, and the stamp by which a change is noticed without reading it.

use std::path::Path;
use std::time::Duration;

use rustix::fd::AsFd;
use rustix::fs::{AtFlags, CWD, FileType};
use xxhash_rust::xxh3::xxh3_64;

use crate::util::time::Timestamp;

/// In the place of a stamp that cannot be relied on. It equals no real stamp.
pub(super) const NO_STAMP: u64 = 0;

/// The tick of a file system's clock, where it keeps fractions of a second and where it does not.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);
const MICROS_PER_SECOND: i64 = 1_000_000;

/// What a checkout gives, under the two common umasks.
const USUAL_PERMISSIONS: [u32; 4] = [0o644, 0o755, 0o664, 0o775];

/// A change further in the future than this was made under a wrong clock, and is not recent.
const MAX_CLOCK_SKEW: Duration = Duration::from_secs(60);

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

    pub(super) fn of_open(file: impl AsFd) -> Option<Self> {
        rustix::fs::fstat(file).ok().map(Self::from)
    }

    pub fn is_regular_file(&self) -> bool {
        self.kind() == FileType::RegularFile
    }

    pub fn is_symlink(&self) -> bool {
        self.kind() == FileType::Symlink
    }

    fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub fn is_dir(&self) -> bool {
        self.kind() == FileType::Directory
    }

    pub fn has_usual_permissions(&self) -> bool {
        self.is_symlink() || USUAL_PERMISSIONS.contains(&(self.mode & 0o7777))
    }

    /// A regular file or a symlink: what git can hold.
    pub fn is_file(&self) -> bool {
        matches!(self.kind(), FileType::RegularFile | FileType::Symlink)
    }

    /// The stamp if it can be relied on, or else none. A file that changed within a tick of the
    /// file system's clock could change again without its stamp showing it.
    pub(super) fn settled_stamp(&self, looked_at: Timestamp) -> u64 {
        let has_whole_seconds = self.changed.0 % MICROS_PER_SECOND == 0;
        let tick = if has_whole_seconds {
            COARSE_TICK
        } else {
            FINE_TICK
        };

        let is_recent =
            looked_at.since(self.changed) < tick && self.changed.since(looked_at) < MAX_CLOCK_SKEW;
        if is_recent { NO_STAMP } else { self.stamp }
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
            stamp: xxh3_64(fields.map(u64::to_le_bytes).as_flattened()) | 1,
        }
    }
}
