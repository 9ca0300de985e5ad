//! Records that could not wait for the lock. The next holder moves them into the journal.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::util::disk;
use crate::util::time::Timestamp;

pub struct Spool {
    dir: PathBuf,
    files: Vec<PathBuf>,
}

impl Spool {
    pub fn in_project(project_dir: &Path) -> Self {
        let dir = project_dir.join("spool");
        Self {
            files: disk::list(&dir),
            dir,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Each waiting batch of lines, the oldest first.
    pub fn batches(&self) -> impl Iterator<Item = Vec<u8>> {
        self.files.iter().filter_map(|file| fs::read(file).ok())
    }

    pub fn add(&self, lines: &[u8]) -> io::Result<()> {
        disk::write_private(
            &self
                .dir
                .join(format!("{:020}-{}", Timestamp::now().0, std::process::id())),
            lines,
        )
    }

    /// Removes the batches that [`Self::batches`] gave.
    pub fn clear(&self) -> io::Result<()> {
        self.files.iter().try_for_each(fs::remove_file)
    }
}
