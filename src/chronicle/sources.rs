//! The files that the index is made from: the hosts' transcripts and our summaries.

use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::summary;
use crate::host::{self, transcript};
use crate::ledger::{Home, Host};
use crate::util::{disk, fingerprint, parallel};

const MAX_DEPTH: usize = 8;
/// Fewer directories than this are listed faster than threads start.
const MIN_DIRS_FOR_THREADS: usize = 16;
/// How much of each end of a file goes into its seal.
const SEAL_SAMPLE_BYTES: u64 = 512;

pub(super) struct SourceFile {
    pub path: String,
    /// `None` for a summary.
    pub host: Option<Host>,
    pub size: u64,
    pub modified: i64,
    /// Changes whenever the file does, and is never 0.
    pub stamp: i64,
}

/// A directory to search, with the host whose transcripts it holds, or `None` for summaries.
pub(super) type Root = (Option<Host>, PathBuf);

/// What one directory holds.
#[derive(Default)]
struct DirContents {
    dirs: Vec<Root>,
    sources: Vec<SourceFile>,
}

pub(super) fn roots(home: &Home) -> Vec<Root> {
    let mut roots = Vec::new();
    for host in host::HOOKED {
        // This fails only when the user has no home directory, and so no transcripts either.
        for dir in transcript::roots(host).unwrap_or_default() {
            roots.push((Some(host), dir));
        }
    }
    roots.push((None, summary::dir(home)));
    roots
}

pub fn any_transcripts(home: &Home) -> bool {
    roots(home)
        .iter()
        .any(|(_, dir)| !disk::list(dir).is_empty())
}

/// Every source below `roots`, found one level of directories at a time.
pub(super) fn find(roots: &[Root]) -> Vec<SourceFile> {
    let mut dirs = roots.to_vec();
    let mut sources = Vec::new();

    for _ in 0..MAX_DEPTH {
        let workers = if dirs.len() < MIN_DIRS_FOR_THREADS {
            1
        } else {
            parallel::cores()
        };
        let listed = parallel::map(&dirs, workers, |(host, dir)| list(*host, dir));

        dirs.clear();
        for contents in listed {
            dirs.extend(contents.dirs);
            sources.extend(contents.sources);
        }
    }
    sources
}

/// Hosts move and delete transcripts at any time, so whatever cannot be read is left out.
fn list(host: Option<Host>, dir: &Path) -> DirContents {
    let mut contents = DirContents::default();
    let Ok(entries) = dir.read_dir() else {
        return contents;
    };

    for entry in entries.flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            contents.dirs.push((host, entry.path()));
        } else if let Some(source) = source(host, &entry) {
            contents.sources.push(source);
        }
    }
    contents
}

fn source(host: Option<Host>, entry: &DirEntry) -> Option<SourceFile> {
    let path = entry.path().into_os_string().into_string().ok()?;
    let is_wanted = match host {
        Some(host) => transcript::is_transcript(host, &path),
        None => path.ends_with(".json"),
    };
    if !is_wanted {
        return None;
    }

    // The entry's own metadata is cheaper to get, but for a link it describes the link.
    let metadata = if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
        fs::metadata(&path).ok()?
    } else {
        entry.metadata().ok()?
    };
    if !metadata.is_file() {
        return None;
    }

    Some(SourceFile {
        path,
        host,
        size: metadata.len(),
        modified: metadata.mtime(),
        stamp: stamp(&metadata),
    })
}

fn stamp(metadata: &Metadata) -> i64 {
    let fields = [
        metadata.len(),
        metadata.ino(),
        metadata.ctime() as u64,
        metadata.ctime_nsec() as u64,
    ];
    let hash = xxh3_64(fields.map(u64::to_le_bytes).as_flattened());

    // The index stores 0 for a file that is only partly read.
    hash as i64 | 1
}

/// A hash of both ends of a file's first `length` bytes, which tells a file that grew from one that
/// was replaced. Without one, as for a compressed file, the file is read again from its start.
pub(super) fn seal(path: &Path, length: u64) -> Option<u64> {
    if transcript::is_compressed(path) {
        return None;
    }
    let (file, _) = disk::open_regular(path).ok()?;

    let end_length = length.min(SEAL_SAMPLE_BYTES);
    let mut sample = vec![0; 2 * end_length as usize];
    let (head, tail) = sample.split_at_mut(end_length as usize);
    file.read_exact_at(head, 0).ok()?;
    file.read_exact_at(tail, length - end_length).ok()?;

    Some(fingerprint(&sample))
}
