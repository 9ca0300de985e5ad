//! Making a backup, before its call.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rustix::fs::OFlags;

use super::held::{BackedUp, Backup, BackupSummary, Held, to_stored};
use super::store::Backups;
use crate::util::deadline::Deadline;
use crate::util::disk;
use crate::worktree::stat::Stat;

const TIME_LIMIT: Duration = Duration::from_secs(6);
/// Of the files in one place that cannot be kept, so many are listed.
pub const MAX_LISTED: usize = 20;

#[derive(Clone)]
pub struct FileToKeep {
    pub path: PathBuf,
    pub stat: Stat,
    pub method: Method,
}

impl FileToKeep {
    pub fn listed(path: &Path, stat: Stat) -> Self {
        Self {
            path: path.to_owned(),
            stat,
            method: Method::List,
        }
    }
}

/// How a regular file is kept. The other way is tried if this one fails.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// The call may write in place, so nothing else will do.
    Copy,
    CopyOrLink,
    LinkOrCopy,
    /// It is too large to copy.
    Link,
    /// It cannot be kept, and is only listed.
    List,
}

/// A backup as it is being made.
struct Maker {
    backup: Backup,
    /// Bytes that the disk can still spare for copies.
    room: u64,
}

impl Backups {
    /// Whether a hard link could lead from here to `path`.
    pub fn can_link(&self, path: &Path) -> bool {
        let device_of = |path: &Path| Some(path.symlink_metadata().ok()?.dev());
        let ours = self
            .dir
            .ancestors()
            .find_map(|dir| Some(dir.metadata().ok()?.dev()));
        ours.is_some() && ours == device_of(path)
    }

    /// Keeps `files` in an open backup, and returns those that could not be kept. `room` is how
    /// many bytes the disk can spare.
    pub fn make<'a>(
        &self,
        summary: BackupSummary,
        files: &[&'a FileToKeep],
        room: u64,
        deadline: Deadline,
    ) -> Result<Vec<&'a FileToKeep>> {
        // A host may send a call again, after a first attempt that was never reported.
        self.settle_call(&summary.actor.session, &summary.call)?;

        let place = self.open_dir_for(&summary.actor.session, &summary.call);
        let draft = disk::in_private_dir(&place, || {
            tempfile::Builder::new()
                .prefix(disk::TEMPORARY_PREFIX)
                .tempdir_in(self.open_dir())
        })?;
        let mut maker = Maker {
            backup: Backup {
                dir: draft.path().to_owned(),
                summary,
            },
            room,
        };

        let deadline = Deadline::after(deadline.allow(TIME_LIMIT));
        let mut kept = Vec::new();
        let mut failed = Vec::new();
        for &file in files {
            let result = if deadline.has_passed() {
                Err(io::ErrorKind::TimedOut.into())
            } else {
                maker.keep(file, kept.len())
            };
            match disk::if_present(result) {
                Ok(Some(backed_up)) => kept.push(backed_up),
                // It has gone since it was listed, so the call cannot destroy it.
                Ok(None) if Stat::of(&file.path).is_none() => {}
                Ok(None) | Err(_) => {
                    if failed.len() < MAX_LISTED {
                        kept.push(maker.keep(&FileToKeep::listed(&file.path, file.stat), 0)?);
                    }
                    failed.push(file);
                }
            }
        }

        let mut backup = maker.backup;
        backup.save(&kept)?;
        if !backup.summary.asked_about.is_empty() {
            disk::flush(&backup.unflushed(&kept));
        }
        // Hooks at two levels may both get the call. The backup that comes second is dropped.
        match fs::rename(draft.path(), &place) {
            Err(error) if !place.exists() => Err(error.into()),
            _ => Ok(failed),
        }
    }
}

impl Maker {
    fn keep(&mut self, file: &FileToKeep, number: usize) -> io::Result<BackedUp> {
        let FileToKeep { path, stat, .. } = file;
        let held = if file.method == Method::List {
            Held::Nowhere
        } else if stat.is_dir() {
            Held::Directory
        } else if stat.is_symlink() {
            Held::Symlink(to_stored(&fs::read_link(path)?))
        } else {
            self.copy_or_link(file, number)?
        };

        // A file may have shrunk since it was listed.
        let size = match held {
            Held::Copy(number) => self.backup.place_of(number).metadata()?.len(),
            Held::Link(_) | Held::Nowhere => stat.size,
            Held::Symlink(_) | Held::Directory => 0,
        };
        let names = match held {
            Held::Link(number) => self.backup.place_of(number).metadata()?.nlink(),
            _ => 0,
        };
        Ok(BackedUp {
            path: to_stored(path),
            mode: stat.mode,
            size,
            modified: stat.modified,
            stamp: stat.settled_stamp(self.backup.summary.at),
            names,
            held,
        })
    }

    fn copy_or_link(&mut self, file: &FileToKeep, number: usize) -> io::Result<Held> {
        match file.method {
            Method::List => Ok(Held::Nowhere),
            Method::Copy => self.copy(file, number),
            Method::Link => self.link(file, number),
            Method::CopyOrLink => self.copy(file, number).or_else(|_| self.link(file, number)),
            Method::LinkOrCopy => self.link(file, number).or_else(|_| self.copy(file, number)),
        }
    }

    fn link(&self, file: &FileToKeep, number: usize) -> io::Result<Held> {
        fs::hard_link(&file.path, self.backup.place_of(number))?;
        Ok(Held::Link(number))
    }

    /// Where the file system can, the kernel shares the blocks instead of copying them.
    fn copy(&mut self, file: &FileToKeep, number: usize) -> io::Result<Held> {
        let Some(room_left) = self.room.checked_sub(file.stat.size) else {
            return Err(io::ErrorKind::StorageFull.into());
        };

        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let original: File = OpenOptions::new()
            .read(true)
            .custom_flags(flags.bits() as i32)
            .open(&file.path)?;
        let place = self.backup.place_of(number);
        let mut copy = OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&place)?;
        if let Err(error) = io::copy(&mut original.take(file.stat.size), &mut copy) {
            fs::remove_file(&place)?;
            return Err(error);
        }

        self.room = room_left;
        Ok(Held::Copy(number))
    }
}
