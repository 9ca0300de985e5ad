//! What differs between operating systems, or needs a system call that `std` lacks.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("hookledger supports Linux and macOS only. On Windows, use it inside WSL.");

/// A Linux build that loads the C library at start, which costs each hook about 0.3 ms.
pub const IS_NEEDLESSLY_DYNAMIC: bool =
    cfg!(all(target_os = "linux", not(target_feature = "crt-static")));
const STOP_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
const EXIT_POLL: Duration = Duration::from_millis(5);

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// Gives `child`, which leads a process group, `patience` to end by itself, and then ends the
/// whole group.
pub fn end_process_group(child: &mut Child, patience: Duration) {
    let began = Instant::now();
    while began.elapsed() < patience && matches!(child.try_wait(), Ok(None)) {
        thread::sleep(EXIT_POLL);
    }
    kill_group(child.id());
    let _ = child.wait();
}

/// A group that has already ended is no error.
pub fn kill_group(leader: u32) {
    if let Some(leader) = Pid::from_raw(leader as i32) {
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

/// Ends the group that `leader` leads, and each group that a descendant has started for itself.
pub fn kill_tree(leader: u32) {
    // If the processes cannot be listed, the leader's own group is still ended.
    let processes = Process::all().unwrap_or_default();

    let mut tree = vec![leader];
    while let Some(descendant) = processes.iter().find(|process| process.joins(&tree)) {
        tree.push(descendant.id);
    }
    for id in tree {
        kill_group(id);
    }
}

struct Process {
    id: u32,
    parent: u32,
    group: u32,
}

impl Process {
    fn all() -> io::Result<Vec<Self>> {
        if cfg!(target_os = "linux") {
            let entries = fs::read_dir("/proc")?.flatten();
            let stats =
                entries.filter_map(|entry| fs::read_to_string(entry.path().join("stat")).ok());
            return Ok(stats
                .filter_map(|stat| Self::from_proc_stat(&stat))
                .collect());
        }

        let output = Command::new("/bin/ps")
            .args(["-axo", "pid=,ppid=,pgid="])
            .output()?;
        let listing = String::from_utf8_lossy(&output.stdout);
        Ok(listing
            .lines()
            .filter_map(|line| Self::from_fields(line.split_whitespace()))
            .collect())
    }

    /// The line is `ID (NAME) STATE PARENT GROUP …`, and the name may hold any character.
    fn from_proc_stat(stat: &str) -> Option<Self> {
        let (id, _) = stat.split_once(' ')?;
        let (_, after_name) = stat.rsplit_once(") ")?;
        let after_state = after_name.split(' ').skip(1);
        Self::from_fields([id].into_iter().chain(after_state))
    }

    fn from_fields<'a>(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        Some(Self {
            id: fields.next()?.parse().ok()?,
            parent: fields.next()?.parse().ok()?,
            group: fields.next()?.parse().ok()?,
        })
    }

    /// Whether it belongs in `tree` and is not there yet.
    fn joins(&self, tree: &[u32]) -> bool {
        !tree.contains(&self.id) && (tree.contains(&self.parent) || tree.contains(&self.group))
    }
}

/// A flag that Ctrl-C or a request to terminate sets, in place of ending this process.
pub fn interruption() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in STOP_SIGNALS {
        let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    flag
}

/// Calls `act`, on another thread, in place of ending when the process is asked to stop.
pub fn on_interruption(act: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new(STOP_SIGNALS)?;
    thread::Builder::new().spawn(move || {
        if signals.forever().next().is_some() {
            act();
        }
    })?;
    Ok(())
}

#[derive(Clone, Copy)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// Takes `file`'s lock unless another process holds it. Closing the file releases it.
pub fn try_lock(file: &File, lock: Lock) -> io::Result<bool> {
    let result = match lock {
        Lock::Shared => fs2::FileExt::try_lock_shared(file),
        Lock::Exclusive => fs2::FileExt::try_lock_exclusive(file),
    };
    match result {
        Err(error) if error.kind() == fs2::lock_contended_error().kind() => Ok(false),
        other => other.map(|()| true),
    }
}

pub fn wait_for_lock(file: &File) -> io::Result<()> {
    fs2::FileExt::lock_exclusive(file)
}

/// The available and the total bytes of the file system that holds `path`.
pub fn disk_space(path: &Path) -> io::Result<(u64, u64)> {
    fs2::statvfs(path).map(|stats| (stats.available_space(), stats.total_space()))
}

/// Puts `new` in the place of `old` atomically, for files that can be rebuilt.
/// On ext4 a plain rename over a file waits to start writing its data; an exchange does not.
pub fn swap_in(new: &Path, old: &Path) -> io::Result<()> {
    match renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        Ok(()) => fs::remove_file(new),
        Err(_) => fs::rename(new, old),
    }
}
