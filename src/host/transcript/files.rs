//! Finding and opening transcript files.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::list::{identity_of, transcript_files_of};
use crate::ledger::Host;
use crate::util::disk;

const BUFFER_BYTES: usize = 128 << 10;

/// The directories that hold the host's transcripts, at any depth.
pub fn roots(host: Host) -> Result<Vec<PathBuf>> {
    let config_dir = identity_of(host)?.config_dir()?;
    let dirs = transcript_files_of(host)?.dirs;
    Ok(dirs.iter().map(|dir| config_dir.join(dir)).collect())
}

/// Whether a file below one of the host's [`roots`] is a transcript to read.
pub fn is_transcript(host: Host, path: &str) -> bool {
    let Ok(files) = transcript_files_of(host) else {
        return false;
    };
    let has_ending = files.endings.iter().any(|ending| path.ends_with(ending));
    has_ending && !is_being_compressed(path)
}

/// Both forms exist while a host compresses a file, and only the plain one is whole.
fn is_being_compressed(path: &str) -> bool {
    path.strip_suffix(".zst")
        .is_some_and(|plain| Path::new(plain).exists())
}

/// Whether the transcript is compressed, in which case it cannot be read from the middle.
pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// The transcript's text from `offset`, which counts bytes after decompression.
pub fn open(path: &Path, offset: u64) -> io::Result<Box<dyn BufRead>> {
    let (mut file, _) = disk::open_regular(path)?;

    if is_compressed(path) {
        let mut decoder = zstd::Decoder::new(file)?;
        io::copy(&mut decoder.by_ref().take(offset), &mut io::sink())?;
        return Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoder)));
    }

    file.seek(SeekFrom::Start(offset))?;
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, file)))
}
