//! Putting one file on disk, with its type and mode, in a single step.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::util::path::resolve;
use crate::worktree::{Content, Store};

const TYPE_BITS: u32 = 0o170_000;
const SYMLINK: u32 = 0o120_000;
const PERMISSION_BITS: u32 = 0o7777;
const READ_BITS: u32 = 0o444;
const EXECUTE_BITS: u32 = 0o111;

/// A file's type and permissions.
#[derive(Clone, Copy)]
pub struct FileMode {
    bits: u32,
    /// git knows only whether a file is executable, and leaves the rest to the umask.
    is_exact: bool,
}

impl FileMode {
    pub fn of(content: &Content) -> Self {
        Self {
            bits: content.mode,
            is_exact: content.store != Store::Git,
        }
    }

    pub fn exact(bits: u32) -> Self {
        Self {
            bits,
            is_exact: true,
        }
    }

    pub fn is_symlink(self) -> bool {
        self.bits & TYPE_BITS == SYMLINK
    }

    fn is_executable(self) -> bool {
        self.bits & 0o100 != 0
    }

    pub fn in_git(self) -> u32 {
        match (self.is_symlink(), self.is_executable()) {
            (true, _) => SYMLINK,
            (false, true) => 0o100_755,
            (false, false) => 0o100_644,
        }
    }

    /// As far as both are known.
    pub fn is_same_as(self, other: Self) -> bool {
        if self.is_exact && other.is_exact {
            self.bits == other.bits
        } else {
            self.in_git() == other.in_git()
        }
    }

    /// The mode for a file that has this one and is to get `wanted`. What `wanted` does not say stays.
    pub fn changed_to(self, wanted: Self) -> Self {
        if wanted.is_exact || wanted.is_symlink() || self.is_symlink() {
            return wanted;
        }
        let bits = match (self.is_executable(), wanted.is_executable()) {
            (false, true) => self.bits | (self.bits & READ_BITS) >> 2,
            (true, false) => self.bits & !EXECUTE_BITS,
            _ => self.bits,
        };
        Self { bits, ..self }
    }
}

/// Writes `bytes` as a file or a symlink. `dir` is its directory.
pub(super) fn place_file(path: &Path, dir: &Path, mode: FileMode, bytes: &[u8]) -> Result<()> {
    make_way_for(path, dir)?;
    if mode.is_symlink() {
        return place_symlink(path, dir, bytes);
    }

    let like_git = Permissions::from_mode(if mode.is_executable() { 0o777 } else { 0o666 });
    let mut file = tempfile::Builder::new()
        .permissions(like_git)
        .tempfile_in(dir)?;
    if mode.is_exact {
        file.as_file()
            .set_permissions(Permissions::from_mode(mode.bits & PERMISSION_BITS))?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The directory of the file `path` in the worktree at `root`, unless that now leads elsewhere.
pub(super) fn safe_dir_of<'a>(path: &'a Path, root: &Path) -> Result<&'a Path> {
    let dir = path.parent().context("it is not a file")?;
    ensure!(
        resolve(dir) == dir && dir.starts_with(root),
        "a directory above it is now a symlink"
    );
    Ok(dir)
}

/// Makes `dir`, and removes an empty directory that has taken the place of the file `path` in it.
pub(super) fn make_way_for(path: &Path, dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).context("its directory cannot be made")?;
    if path
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
    {
        remove_empty_dirs(path).context("a directory is in its place")?;
    }
    Ok(())
}

pub(super) fn place_symlink(path: &Path, dir: &Path, target: &[u8]) -> Result<()> {
    tempfile::Builder::new()
        .make_in(dir, |link| symlink(OsStr::from_bytes(target), link))?
        .persist(path)?;
    Ok(())
}

/// Fails if there is a file anywhere in `dir`.
fn remove_empty_dirs(dir: &Path) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty_dirs(&entry.path())?;
        }
    }
    fs::remove_dir(dir)
}
