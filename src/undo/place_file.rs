//! Putting one file on disk, with its type and mode, in a single step.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result};

use crate::worktree::{Content, Store};

/// Writes `bytes` as the file or symlink that `content` describes. `dir` is its directory.
pub(super) fn place_file(path: &Path, dir: &Path, content: &Content, bytes: &[u8]) -> Result<()> {
    make_way_for(path, dir)?;
    if content.is_symlink() {
        return place_symlink(path, dir, bytes);
    }

    // git knows only the executable bit, and leaves the rest to the umask. A version has all bits.
    let like_git = Permissions::from_mode(if content.is_executable() {
        0o777
    } else {
        0o666
    });
    let mut file = tempfile::Builder::new()
        .permissions(like_git)
        .tempfile_in(dir)?;
    if content.store != Store::Git {
        file.as_file()
            .set_permissions(Permissions::from_mode(content.mode & 0o7777))?;
    }
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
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
