//! The files that the index is made from.

use std::fs::DirEntry;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::summary;
use crate::host::{self, transcript};
use crate::ledger::{Home, Host};
use crate::util::{disk, fingerprint, parallel};

const MAX_DEPTH: usize = 8;

pub(super) struct Source {
    pub path: String,
    /// `None` for a summary.
    pub host: Option<Host>,
    pub size: u64,
    pub modified: i64,
    /// Changes whenever the file does.
    pub stamp: i64,
}

pub(super) type Root = (Option<Host>, PathBuf);

pub(super) fn roots(home: &Home) -> Vec<Root> {
    let of_host = |host: Host| {
        host::config_dir(host)
            .map(|dir| transcript::roots(host, &dir))
            .unwrap_or_default()
    };
    let hosts = host::HOOKED
        .into_iter()
        .flat_map(|host| of_host(host).into_iter().map(move |dir| (Some(host), dir)));
    hosts.chain([(None, summary::dir(home))]).collect()
}

pub fn any_transcripts(home: &Home) -> bool {
    roots(home)
        .iter()
        .any(|(_, dir)| !disk::list(dir).is_empty())
}

fn describe(host: Option<Host>, entry: &DirEntry, is_link: bool) -> Option<Source> {
    let path = entry.path().into_os_string().into_string().ok()?;
    // Both forms exist while Codex compresses a file.
    let is_twin = || {
        path.strip_suffix(".zst")
            .is_some_and(|plain| Path::new(plain).exists())
    };
    let endings: &[&str] = if host.is_some() {
        &[".jsonl", ".jsonl.zst"]
    } else {
        &[".json"]
    };
    (endings.iter().any(|ending| path.ends_with(ending)) && !is_twin()).then_some(())?;
    let meta = if is_link {
        std::fs::metadata(&path)
    } else {
        entry.metadata()
    }
    .ok()
    .filter(|meta| meta.is_file())?;
    let fields = [
        meta.len(),
        meta.ino(),
        meta.ctime() as u64,
        meta.ctime_nsec() as u64,
    ]
    .map(u64::to_le_bytes);
    let stamp = xxhash_rust::xxh3::xxh3_64(fields.as_flattened()) as i64 | 1;
    Some(Source {
        path,
        host,
        size: meta.len(),
        modified: meta.mtime(),
        stamp,
    })
}

pub(super) fn find(roots: &[Root]) -> Vec<Source> {
    let (mut dirs, mut sources) = (roots.to_vec(), Vec::new());
    for _ in 0..MAX_DEPTH {
        let workers = if dirs.len() < 16 {
            1
        } else {
            parallel::cores()
        };
        let listed = parallel::map(&dirs, workers, |(host, dir)| {
            let (mut below, mut found) = (Vec::new(), Vec::new());
            for entry in dir.read_dir().into_iter().flatten().flatten() {
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => below.push((*host, entry.path())),
                    kind => found.extend(describe(
                        *host,
                        &entry,
                        kind.is_ok_and(|kind| kind.is_symlink()),
                    )),
                }
            }
            (below, found)
        });
        dirs.clear();
        for (below, found) in listed {
            dirs.extend(below);
            sources.extend(found);
        }
    }
    sources
}

/// Stands for the first `length` bytes of a file, so that a replaced one is told from one that grew.
pub(super) fn seal(path: &Path, length: u64) -> Option<u64> {
    let file = disk::open_regular(path)
        .ok()
        .filter(|_| !transcript::is_compressed(path))?
        .0;
    let mut sample = vec![0; 2 * length.min(512) as usize];
    let (head, tail) = sample.split_at_mut(length.min(512) as usize);
    file.read_exact_at(head, 0)
        .and_then(|()| file.read_exact_at(tail, length - length.min(512)))
        .ok()?;
    Some(fingerprint(&sample))
}
