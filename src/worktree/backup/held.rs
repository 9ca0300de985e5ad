//! One backup, and the files that it holds.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ledger::{Actor, CallId};
use crate::util::disk;
use crate::util::path::{RepoPath, friendly};
use crate::util::time::Timestamp;
use crate::worktree::stat::Stat;
use crate::worktree::versions::Worth;

pub(super) const OPEN_DIR: &str = "open";
const SUMMARY_FILE: &str = "summary.json";
const LIST_FILE: &str = "files.json";
const COMPARE_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub struct Backup {
    pub(super) dir: PathBuf,
    pub summary: BackupSummary,
}

/// What can be said of a backup without reading its list of files.
#[derive(Clone, Serialize, Deserialize)]
pub struct BackupSummary {
    pub actor: Actor,
    pub call: CallId,
    pub at: Timestamp,
    pub bytes: u64,
    /// Directories are not counted.
    pub file_count: usize,
    /// The one file, or the directory that holds them all.
    common_path: RepoPath,
    pub worth: Worth,
    /// The paths that the call had to be confirmed for.
    pub(super) asked_about: Vec<RepoPath>,
    /// Its call has returned, but goes on in the background.
    pub outlives_call: bool,
}

impl BackupSummary {
    /// For a backup that holds nothing yet.
    pub fn new(actor: &Actor, call: &CallId, asked_about: &[&Path], worth: Worth) -> Self {
        Self {
            actor: actor.clone(),
            call: call.clone(),
            at: Timestamp::now(),
            bytes: 0,
            file_count: 0,
            common_path: RepoPath::default(),
            worth,
            asked_about: asked_about.iter().map(|path| to_stored(path)).collect(),
            outlives_call: false,
        }
    }

    pub fn common_path(&self) -> PathBuf {
        from_stored(&self.common_path)
    }
}

/// An absolute path is stored as a `RepoPath`, because that can hold any bytes.
pub(super) fn to_stored(path: &Path) -> RepoPath {
    RepoPath::from_bytes(path.as_os_str().as_bytes())
}

pub(super) fn from_stored(path: &RepoPath) -> PathBuf {
    path.under(Path::new(""))
}

/// The one path, or the directory that holds them all.
pub fn common_path_of<'a>(files: impl IntoIterator<Item = &'a BackedUp>) -> PathBuf {
    let mut paths = files.into_iter().map(BackedUp::path);
    let mut common = paths.next().unwrap_or_default();
    for path in paths {
        while !path.starts_with(&common) && common.pop() {}
    }
    common
}

/// One file, symlink or directory, as it was before the call.
#[derive(Serialize, Deserialize)]
pub struct BackedUp {
    pub(super) path: RepoPath,
    /// As in `stat`: the type and the permissions.
    pub mode: u32,
    pub size: u64,
    pub modified: Timestamp,
    /// The original's stamp, or zero if that could not be relied on.
    pub(super) stamp: u64,
    /// For a link, how many names the file had once that was made.
    pub(super) names: u64,
    pub held: Held,
}

/// A copy and a link are each named by their number in the backup's directory.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Held {
    Copy(usize),
    /// A second name for the same file, which outlives a delete but not a write in place.
    Link(usize),
    Symlink(RepoPath),
    Directory,
    /// It could not be kept. It is listed so that a restore can say so.
    Nowhere,
}

impl BackedUp {
    pub fn path(&self) -> PathBuf {
        from_stored(&self.path)
    }

    pub fn is_dir(&self) -> bool {
        self.held == Held::Directory
    }

    pub fn is_kept_file(&self) -> bool {
        !matches!(self.held, Held::Directory | Held::Nowhere)
    }
}

impl Backup {
    pub(super) fn at(dir: PathBuf) -> Result<Self> {
        let summary = read_json(&dir.join(SUMMARY_FILE))?;
        Ok(Self { dir, summary })
    }

    pub fn is_open(&self) -> bool {
        self.dir
            .parent()
            .is_some_and(|parent| parent.ends_with(OPEN_DIR))
    }

    pub(super) fn is_whole(dir: &Path) -> bool {
        dir.join(SUMMARY_FILE).exists()
    }

    pub fn files(&self) -> Result<Vec<BackedUp>> {
        read_json(&self.dir.join(LIST_FILE))
    }

    /// Replaces the list of files. The summary comes last, since it marks a backup as whole.
    pub(super) fn save(&mut self, files: &[BackedUp]) -> io::Result<()> {
        let kept = files.iter().filter(|file| file.is_kept_file());
        self.summary.bytes = kept.clone().map(|file| file.size).sum();
        self.summary.file_count = kept.count();
        self.summary.common_path = to_stored(&common_path_of(files));

        disk::write_private(&self.dir.join(LIST_FILE), &serde_json::to_vec(files)?)?;
        self.save_summary()
    }

    pub(super) fn save_summary(&self) -> io::Result<()> {
        disk::write_private(
            &self.dir.join(SUMMARY_FILE),
            &serde_json::to_vec(&self.summary)?,
        )
    }

    /// For a project that has moved.
    pub fn replace_root(&mut self, from: &Path, to: &Path) -> Result<()> {
        let mut files = self.files()?;
        let paths = files.iter_mut().map(|file| &mut file.path);
        for stored in paths.chain(&mut self.summary.asked_about) {
            if let Ok(rest) = from_stored(stored).strip_prefix(from) {
                *stored = to_stored(&to.join(rest).components().collect::<PathBuf>());
            }
        }
        Ok(self.save(&files)?)
    }

    /// What must reach the disk for the backup to survive a power cut. A link's bytes are there.
    pub(super) fn unflushed(&self, files: &[BackedUp]) -> Vec<PathBuf> {
        let mut paths = vec![
            self.dir.join(LIST_FILE),
            self.dir.join(SUMMARY_FILE),
            self.dir.clone(),
        ];
        for file in files {
            if let Held::Copy(number) = file.held {
                paths.push(self.place_of(number));
            }
        }
        paths
    }

    pub(super) fn place_of(&self, number: usize) -> PathBuf {
        self.dir.join(number.to_string())
    }

    /// Where the bytes of a copy or a link are, if they are still the original ones.
    pub fn bytes_of(&self, file: &BackedUp) -> Result<PathBuf> {
        let (Held::Copy(number) | Held::Link(number)) = file.held else {
            bail!("it was not kept");
        };
        let place = self.place_of(number);
        let stat = Stat::of(&place).context("its backup has been removed")?;

        if matches!(file.held, Held::Link(_)) {
            ensure!(
                stat.size == file.size && stat.modified == file.modified,
                "it was kept by a hard link, and was then changed in place; that content is in {}",
                friendly(&place)
            );
        }
        ensure!(stat.size == file.size, "its backup is damaged");
        Ok(place)
    }

    /// Whether the original is still in its place, with the same bytes and mode.
    pub fn is_unchanged(&self, file: &BackedUp) -> bool {
        let path = file.path();
        let Some(now) = Stat::of(&path) else {
            return false;
        };
        if now.stamp == file.stamp {
            return true;
        }
        if now.mode != file.mode {
            return false;
        }

        match &file.held {
            Held::Directory => true,
            Held::Nowhere => now.size == file.size && now.modified == file.modified,
            Held::Symlink(target) => {
                fs::read_link(&path).is_ok_and(|now| to_stored(&now) == *target)
            }
            // Linking changes a file's stamp, and a linked file may be too large to compare.
            Held::Link(_) => self.is_still_linked(file) && self.bytes_of(file).is_ok(),
            Held::Copy(number) => {
                now.size == file.size
                    && have_same_bytes(&path, &self.place_of(*number)).unwrap_or(false)
            }
        }
    }

    /// Whether the file was kept, and putting it back would replace nothing newer than the call.
    pub fn is_as_call_left_it(&self, file: &BackedUp) -> bool {
        // Settling renames the directory, which is the last change to it.
        let settled = Stat::of(&self.dir).map(|dir| dir.changed);
        let is_older = |now: Stat| now.is_dir() || Some(now.modified) <= settled;
        file.held != Held::Nowhere && Stat::of(&file.path()).is_none_or(is_older)
    }

    /// Whether the original is in its place and is the very file that the backup links to.
    pub(super) fn is_still_linked(&self, file: &BackedUp) -> bool {
        let Held::Link(number) = file.held else {
            return false;
        };
        let identity_of = |path: PathBuf| {
            let metadata = path.symlink_metadata().ok()?;
            Some((metadata.dev(), metadata.ino()))
        };
        identity_of(file.path())
            .is_some_and(|original| identity_of(self.place_of(number)) == Some(original))
    }

    /// Whether a linked file has lost none of its names, and so has at most been moved.
    pub(super) fn has_all_its_names(&self, file: &BackedUp) -> bool {
        let Held::Link(number) = file.held else {
            return false;
        };
        let metadata = self.place_of(number).metadata();
        metadata.is_ok_and(|metadata| metadata.nlink() == file.names)
    }

    pub fn remove(&self) -> io::Result<()> {
        // Without its summary, a backup that is only partly removed counts as a leftover.
        disk::if_present(fs::remove_file(self.dir.join(SUMMARY_FILE)))?;
        disk::if_present(fs::remove_dir_all(&self.dir)).map(drop)
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || Ok(serde_json::from_slice(&fs::read(path)?)?);
    let value: Result<T> = read();
    value.with_context(|| format!("cannot read the backup in {}", friendly(path)))
}

fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path| -> io::Result<BufReader<File>> {
        let (file, _) = disk::open_regular(path)?;
        Ok(BufReader::with_capacity(COMPARE_BUFFER_BYTES, file))
    };
    let mut one = open(one)?;
    let mut other = open(other)?;

    loop {
        let ours = one.fill_buf()?;
        let theirs = other.fill_buf()?;
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}
