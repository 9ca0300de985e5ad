//! Owner-only files that are replaced whole, and caches that notice their own damage.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::OFlags;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::path::friendly;
use super::time::Timestamp;
use super::{parallel, platform};

pub const TEMPORARY_PREFIX: &str = ".tmp-";
const FLUSH_THREADS: usize = 16;
const CHECKSUM_BYTES: usize = 8;
const MAX_TEXT_BYTES: u64 = 16 << 20;

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir)
}

/// Runs `create`, and once more after making the directory if that was missing.
pub fn in_private_dir<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let result = create();
    if let Err(error) = &result
        && error.kind() == ErrorKind::NotFound
        && let Some(dir) = path.parent()
    {
        create_private_dir(dir)?;
        return create();
    }
    result
}

pub fn open_to_append(path: &Path) -> io::Result<File> {
    in_private_dir(path, || {
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)
    })
}

/// A private file in the directory of `path`, to be renamed over it.
pub fn create_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let dir = path.parent().unwrap_or(Path::new("."));
    in_private_dir(path, || {
        tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .tempfile_in(dir)
    })
}

fn write_beside(path: &Path, bytes: &[u8]) -> io::Result<tempfile::TempPath> {
    let mut file = create_beside(path)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file.into_temp_path())
}

/// Readers see the old file or the new one, never a part.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(write_beside(path, bytes)?.persist(path)?)
}

/// Waits until these files and directories would survive a power cut. The waits overlap, so many
/// cost little more than one.
pub fn flush(paths: &[PathBuf]) {
    // A failed wait is passed over, since the file has been written all the same.
    parallel::map(paths, FLUSH_THREADS, |path| {
        let _ = File::open(path).and_then(|file| file.sync_all());
    });
}

/// `None` where the file system does not say when a file was made.
pub fn creation_of(path: &Path) -> Option<Timestamp> {
    Some(path.symlink_metadata().ok()?.created().ok()?.into())
}

/// Turns "no such file" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Opens a regular file, and gives its size. A pipe or a device is refused, because reading one
/// could wait for ever.
pub fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let flags = OFlags::NONBLOCK.bits() as i32;
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(flags)
        .open(path)?;

    let meta = file.metadata()?;
    if !meta.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    Ok((file, meta.len()))
}

/// The bytes from `start` up to `end`.
pub fn read_range(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.saturating_sub(start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

/// A text file that people edit, or `None` if it is missing.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let read = || Ok(read_bounded(path)?.map(String::from_utf8).transpose()?);
    let text: Result<_> = read();
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// As [`read_text`], without decoding.
pub fn read_bounded(path: &Path) -> Result<Option<Vec<u8>>> {
    let Some((mut file, size)) = if_present(open_regular(path))? else {
        return Ok(None);
    };
    ensure!(size <= MAX_TEXT_BYTES, "it is larger than 16 MiB");

    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The entries of `dir` in name order, without unfinished files. A directory that is missing or
/// cannot be read gives none, so this is not for a caller that must tell the two apart.
pub fn list(dir: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(dir) else {
        return Vec::new();
    };

    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let name = entry.file_name();
        if !name.to_string_lossy().starts_with(TEMPORARY_PREFIX) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    paths
}

pub fn save_cache(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    let mut written = write_beside(path, &bytes)?;
    platform::swap_in(&written, path)?;
    written.disable_cleanup(true);
    Ok(())
}

/// The encoded value that [`save_cache`] wrote; an error if it has been damaged since.
pub fn read_cache(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let Some((file, size)) = if_present(open_regular(path))? else {
        return Ok(None);
    };
    let mut bytes = read_range(&file, 0, size)?;
    let checksum = bytes.split_off(bytes.len().saturating_sub(CHECKSUM_BYTES));
    if checksum == xxh3_64(&bytes).to_le_bytes() {
        Ok(Some(bytes))
    } else {
        Err(ErrorKind::InvalidData.into())
    }
}

pub fn load_cache<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    let Some(bytes) = read_cache(path)? else {
        return Ok(None);
    };
    let value = postcard::from_bytes(&bytes).map_err(io::Error::other)?;
    Ok(Some(value))
}

/// An absent file is an empty value.
pub fn load_json<T: Default + DeserializeOwned>(path: &Path) -> Result<T> {
    let Some(text) = read_text(path)? else {
        return Ok(T::default());
    };
    serde_json::from_str(&text).with_context(|| format!("{} is damaged", friendly(path)))
}

pub fn save_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_private(path, &serde_json::to_vec_pretty(value)?)
        .with_context(|| format!("cannot write {}", friendly(path)))
}
