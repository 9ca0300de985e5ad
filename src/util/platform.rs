//! What differs between operating systems, or needs a system call that `std` lacks.

use std::fs::File;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("hookledger supports Linux and macOS only. On Windows, use it inside WSL.");

/// A Linux build that loads the C library at start, which costs each hook about 0.3 ms.
pub const IS_NEEDLESSLY_DYNAMIC: bool =
    cfg!(all(target_os = "linux", not(target_feature = "crt-static")));
const STOP_SIGNALS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// Ends the process with status 0 after `seconds`, and on a stack overflow or a failed allocation.
/// Exceeding a file size limit becomes an ordinary write error.
pub fn exit_quietly_on_trouble(seconds: u32) {
    let always = Arc::new(AtomicBool::new(true));
    for signal in [SIGALRM, SIGABRT] {
        let _ = signal_hook::flag::register_conditional_shutdown(signal, 0, Arc::clone(&always));
    }
    let _ = signal_hook::flag::register(SIGXFSZ, always);
    set_deadline(seconds);
}

pub fn set_deadline(seconds: u32) {
    nix::unistd::alarm::set(seconds);
}

/// Gives `child`, which leads a process group, `patience` to end by itself, and then ends the whole group.
pub fn end_process_group(child: &mut std::process::Child, patience: std::time::Duration) {
    let began = std::time::Instant::now();
    while began.elapsed() < patience && matches!(child.try_wait(), Ok(None)) {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    kill_group(child.id());
    let _ = child.wait();
}

pub fn kill_group(leader: u32) {
    if let Some(leader) = rustix::process::Pid::from_raw(leader as i32) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
}

/// Each process's id, its parent's, and its group's.
fn processes() -> Vec<[u32; 3]> {
    let numbers = |fields: &mut dyn Iterator<Item = &str>| {
        Some([
            fields.next()?.parse().ok()?,
            fields.next()?.parse().ok()?,
            fields.next()?.parse().ok()?,
        ])
    };
    if cfg!(target_os = "linux") {
        let stats = super::disk::list(Path::new("/proc"))
            .into_iter()
            .filter_map(|dir| std::fs::read_to_string(dir.join("stat")).ok());
        return stats
            .filter_map(|stat| {
                numbers(
                    &mut stat
                        .split(' ')
                        .take(1)
                        .chain(stat.rsplit_once(") ")?.1.split(' ').skip(1)),
                )
            })
            .collect();
    }
    let listing = std::process::Command::new("/bin/ps")
        .args(["-axo", "pid=,ppid=,pgid="])
        .output()
        .map(|output| output.stdout);
    String::from_utf8_lossy(&listing.unwrap_or_default())
        .lines()
        .filter_map(|line| numbers(&mut line.split_whitespace()))
        .collect()
}

/// Ends the group that `leader` leads, and each group that a descendant has started for itself.
pub fn kill_tree(leader: u32) {
    let (all, mut tree) = (processes(), vec![leader]);
    while let Some([id, ..]) = all.iter().find(|[id, parent, group]| {
        !tree.contains(id) && (tree.contains(parent) || tree.contains(group))
    }) {
        tree.push(*id);
    }
    tree.into_iter().for_each(kill_group);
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
    std::thread::Builder::new()
        .spawn(move || signals.forever().next().map(|_| act()))
        .map(drop)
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

/// The available and the total bytes of the file system that holds `path`.
pub fn disk_space(path: &Path) -> io::Result<(u64, u64)> {
    fs2::statvfs(path).map(|stats| (stats.available_space(), stats.total_space()))
}

/// Puts `new` in the place of `old` atomically, for files that can be rebuilt.
/// On ext4 a plain rename over a file waits to start writing its data; an exchange does not.
pub fn swap_in(new: &Path, old: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    match renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        Ok(()) => std::fs::remove_file(new),
        Err(_) => std::fs::rename(new, old),
    }
}
