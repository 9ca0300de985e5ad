//! Log files of a bounded size.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::disk;

/// Adds `text` to the log, which is first set aside if it has grown past `max_bytes`.
pub fn append(path: &Path, text: &str, max_bytes: u64) -> io::Result<()> {
    if path
        .metadata()
        .is_ok_and(|metadata| metadata.len() > max_bytes)
    {
        set_aside(path)?;
    }
    disk::open_to_append(path)?.write_all(text.as_bytes())
}

/// Renames the log to its [`older`] name, and says whether there was one.
pub fn set_aside(path: &Path) -> io::Result<bool> {
    Ok(disk::if_present(fs::rename(path, older(path)))?.is_some())
}

/// `a.old.log` for `a.log`.
pub fn older(path: &Path) -> PathBuf {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    path.with_extension(format!("old.{extension}"))
}
