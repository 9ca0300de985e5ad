//! How much one scan may do.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::util::deadline::Deadline;
use crate::util::time::Timestamp;

/// After this long a scan stops reading, and the next one goes on from there.
const TIME_LIMIT: Duration = Duration::from_secs(5);
/// Listing leaves this fraction of the time for reading the untracked files that it found.
const READING_DIVISOR: u32 = 5;

/// The copies of a worktree's clean files take no more than this. Small ones are not counted, so
/// that a few large files never crowd out a secret or a notebook.
const MAX_COPIED_BYTES: u64 = 256 << 20;
const MAX_UNCOUNTED_BYTES: u64 = 256 << 10;

/// What all directories of one scan share.
pub(super) struct Limits<'a> {
    pub began: Timestamp,
    /// Directories that are never entered: the ledger and the hosts' own.
    pub private: &'a [PathBuf],
    listing_ends: Instant,
    reading_ends: Instant,
    copied_bytes: Cell<u64>,
}

impl<'a> Limits<'a> {
    pub fn new(private: &'a [PathBuf], deadline: Deadline) -> Self {
        let time = deadline.allow(TIME_LIMIT);
        let reading_ends = Instant::now() + time;
        Self {
            began: Timestamp::now(),
            private,
            listing_ends: reading_ends - time / READING_DIVISOR,
            reading_ends,
            copied_bytes: Cell::new(0),
        }
    }

    pub fn has_time_to_list(&self) -> bool {
        Instant::now() < self.listing_ends
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.reading_ends
    }

    /// Counts the copy of a clean file if there is room for it, and says whether there was.
    pub fn admit_copy(&self, size: u64) -> bool {
        if size <= MAX_UNCOUNTED_BYTES {
            return true;
        }

        let total = self.copied_bytes.get() + size;
        let has_room = total <= MAX_COPIED_BYTES;
        if has_room {
            self.copied_bytes.set(total);
        }
        has_room
    }
}
