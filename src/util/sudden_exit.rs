//! What a process prints if it is stopped in mid-work, by its deadline or for lack of memory.
//!
//! A hook may be stuck in a system call when its time runs out, so only a signal handler can
//! answer for it. A handler may not allocate or lock. So the answer is prepared beforehand, and
//! the handler only writes it out and exits.

use std::ffi::CString;
use std::io::Stdout;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use signal_hook::consts::{SIGABRT, SIGALRM, SIGXFSZ};
use signal_hook::low_level;

/// A handler cannot safely read a value that is being replaced, so each output has a slot of its
/// own, and the last one that is filled holds.
static OUTPUTS: [OnceLock<String>; 4] = [const { OnceLock::new() }; 4];
/// A log file, and the line to add to it.
static LOG_ENTRY: OnceLock<(CString, String)> = OnceLock::new();
/// Only its file descriptor is used. Its buffer and its lock are not safe in a handler.
static STDOUT: OnceLock<Stdout> = OnceLock::new();
static HAS_ANSWERED: AtomicBool = AtomicBool::new(false);

/// From now on the process prints what is prepared and exits with status 0 after `limit`, and on
/// a stack overflow or a failed allocation. Exceeding a file size limit becomes a write error.
#[expect(
    unsafe_code,
    reason = "there is no safe way to write from a signal handler"
)]
pub fn install(limit: Duration) {
    STDOUT.get_or_init(std::io::stdout);
    // Registering fails only for signals that cannot be caught, and these can.
    // SAFETY: `on_signal` only reads atomics and initialised statics, and makes the system
    // calls `open`, `write`, `close` and `_exit`, all of which are async-signal-safe.
    unsafe {
        let _ = low_level::register(SIGALRM, on_signal);
        let _ = low_level::register(SIGABRT, on_signal);
        let _ = low_level::register(SIGXFSZ, || {});
    }
    set_limit(limit);
}

/// Replaces the time limit, counting from now.
pub fn set_limit(limit: Duration) {
    nix::unistd::alarm::set(limit.as_secs() as u32);
}

/// Replaces what would be printed. Calls after the fourth have no effect.
pub fn prepare_output(output: String) {
    if let Some(free) = OUTPUTS.iter().find(|slot| slot.get().is_none()) {
        let _ = free.set(output);
    }
}

pub fn prepare_log_entry(log: PathBuf, line: String) {
    if let Ok(log) = CString::new(log.into_os_string().into_vec()) {
        let _ = LOG_ENTRY.set((log, line));
    }
}

/// Call this before printing the real answer, so that a second one never follows it.
pub fn mark_answered() {
    nix::unistd::alarm::cancel();
    HAS_ANSWERED.store(true, Ordering::SeqCst);
}

/// Prints what is prepared, unless the real answer is out already, and exits with status 0.
pub fn answer_and_exit() -> ! {
    if !HAS_ANSWERED.swap(true, Ordering::SeqCst)
        && let Some(stdout) = STDOUT.get()
        && let Some(output) = OUTPUTS.iter().rev().find_map(OnceLock::get)
    {
        // There is nobody left to tell if this fails.
        let _ = rustix::io::write(stdout, output.as_bytes());
    }
    low_level::exit(0)
}

fn on_signal() {
    let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NONBLOCK;
    if let Some((log, line)) = LOG_ENTRY.get()
        && let Ok(file) = rustix::fs::open(log.as_c_str(), flags, Mode::RUSR | Mode::WUSR)
    {
        let _ = rustix::io::write(&file, line.as_bytes());
    }
    answer_and_exit();
}
