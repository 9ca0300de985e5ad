//! Taking a file lock with a bounded wait.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::util::disk;
use crate::util::platform::{self, Lock};

const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Dropping it releases the lock, and so does the death of the process.
pub(super) struct HeldLock {
    _file: File,
}

/// Takes the lock at `path` for writing. `None` if another process kept it for all of `wait`.
pub(super) fn take(path: &Path, wait: Duration) -> io::Result<Option<HeldLock>> {
    let file = disk::open_to_append(path)?;
    let is_ours = wait_for(&file, Lock::Exclusive, wait)?;
    Ok(is_ours.then_some(HeldLock { _file: file }))
}

/// Whether another process keeps the lock for all of `wait`. This writes nothing.
pub(super) fn is_held(path: &Path, wait: Duration) -> io::Result<bool> {
    match disk::if_present(disk::open_regular(path))? {
        Some((file, _)) => Ok(!wait_for(&file, Lock::Shared, wait)?),
        None => Ok(false),
    }
}

fn wait_for(file: &File, lock: Lock, wait: Duration) -> io::Result<bool> {
    let began = Instant::now();
    let mut pause = FIRST_PAUSE;
    while !platform::try_lock(file, lock)? {
        if began.elapsed() >= wait {
            return Ok(false);
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    Ok(true)
}
