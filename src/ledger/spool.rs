//! Records that could not go into the journal at once. The next writer moves them there.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::chunk::Chunk;
use crate::util::disk;
use crate::util::time::Timestamp;

/// The batches that were waiting at one moment, the oldest first.
#[derive(Default, PartialEq)]
pub(super) struct Spool {
    batches: Vec<SpooledBatch>,
}

/// The lines of one transaction.
#[derive(PartialEq)]
struct SpooledBatch {
    file: PathBuf,
    lines: Vec<u8>,
}

impl Spool {
    /// A file that cannot be read is left where it is. Usually a writer has just moved it.
    pub fn read(project_dir: &Path) -> Self {
        let read = |file: PathBuf| {
            let (opened, size) = disk::open_regular(&file).ok()?;
            let lines = disk::read_range(&opened, 0, size).ok()?;
            Some(SpooledBatch { file, lines })
        };
        let files = disk::list(&project_dir.join("spool"));
        Self {
            batches: files.into_iter().filter_map(read).collect(),
        }
    }

    /// Returns the new batch's file.
    pub fn add(project_dir: &Path, lines: &[u8]) -> io::Result<PathBuf> {
        let name = format!("spool/{:020}-{}", Timestamp::now().0, std::process::id());
        let file = project_dir.join(name);
        disk::write_private(&file, lines)?;
        Ok(file)
    }

    pub fn len(&self) -> usize {
        self.batches.len()
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// When the oldest batch was added.
    pub fn waiting_since(&self) -> Option<Timestamp> {
        let name = self.batches.first()?.file.file_name()?.to_str()?;
        name.split('-').next()?.parse().ok().map(Timestamp)
    }

    /// The waiting lines. A writer may have died between appending a batch and removing it, so
    /// those that `journal` already holds are left out.
    pub fn lines_not_in(&self, journal: &[&Chunk]) -> Vec<u8> {
        let mut lines = Vec::new();
        for batch in &self.batches {
            let holds_it = |chunk: &&Chunk| memmem::find(chunk.bytes(), &batch.lines).is_some();
            if !journal.iter().any(holds_it) {
                lines.extend_from_slice(&batch.lines);
            }
        }
        lines
    }

    /// Removes these batches, once they are in the journal.
    pub fn remove(&self) -> io::Result<()> {
        self.batches
            .iter()
            .try_for_each(|batch| fs::remove_file(&batch.file))
    }
}
