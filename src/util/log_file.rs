//! Log files of a bounded size.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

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

/// Renames `a.log` to `a.old.log`, and says whether there was one.
pub fn set_aside(path: &Path) -> io::Result<bool> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let renamed = fs::rename(path, path.with_extension(format!("old.{extension}")));
    Ok(disk::if_present(renamed)?.is_some())
}
