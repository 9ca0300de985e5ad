//! The journal's files: JSON lines in numbered segments, appended to and read from any position.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use super::chunk::{Chunk, Line, Position};
use crate::util::disk;

const SEGMENT_BYTES: u64 = 8 << 20;
/// About this much is read at a time, so that memory does not grow with the journal.
const CHUNK_BYTES: u64 = 2 << 20;

pub struct Journal {
    dir: PathBuf,
}

impl Journal {
    pub(super) fn in_project(dir: &Path) -> Self {
        Self {
            dir: dir.join("journal"),
        }
    }

    pub fn segment_path(&self, segment: u32) -> PathBuf {
        self.dir.join(format!("{segment:06}.jsonl"))
    }

    /// The numbers of all segments, in order.
    pub fn segments(&self) -> io::Result<Vec<u32>> {
        let Some(entries) = disk::if_present(self.dir.read_dir())? else {
            return Ok(Vec::new());
        };
        let mut segments = Vec::new();
        for entry in entries {
            let name = entry?.file_name();
            let stem = name.to_str().and_then(|name| name.strip_suffix(".jsonl"));
            if let Some(Ok(number)) = stem.map(str::parse) {
                segments.push(number);
            }
        }
        segments.sort_unstable();
        Ok(segments)
    }

    /// The segment that holds `from`, and those after it.
    fn segments_from(&self, from: Position) -> io::Result<Vec<u32>> {
        // A hook nearly always reads the end of the last segment, which needs no listing.
        let is_last = from != Position::START && !self.segment_path(from.segment + 1).exists();
        let mut segments = if is_last {
            Vec::new()
        } else {
            self.segments()?
        };
        segments.retain(|segment| *segment > from.segment);
        segments.insert(0, from.segment);
        Ok(segments)
    }

    /// How many bytes the journal has from `from` on.
    pub(super) fn bytes_after(&self, from: Position) -> io::Result<u64> {
        let mut total = 0;
        for segment in self.segments_from(from)? {
            let metadata = disk::if_present(self.segment_path(segment).metadata())?;
            total += metadata.map_or(0, |metadata| metadata.len());
        }
        Ok(total.saturating_sub(from.offset))
    }

    /// The position after the last complete line, without reading what comes before.
    pub(super) fn complete_end(&self) -> io::Result<Position> {
        let mut end = Position::START;
        self.read_backwards(|last| {
            end = last.complete_end();
            false
        })?;
        Ok(end)
    }

    /// Everything from `from` on. The error is `UnexpectedEof` if the journal ends before `from`.
    pub fn chunks(&self, from: Position) -> Chunks<'_> {
        Chunks {
            journal: self,
            next: Some(from),
            later_segments: None,
        }
    }

    /// Gives `visit` each chunk, the newest first, until it returns false.
    pub(super) fn read_backwards(&self, mut visit: impl FnMut(&Chunk) -> bool) -> io::Result<()> {
        for segment in self.segments()?.into_iter().rev() {
            let (file, mut end) = disk::open_regular(&self.segment_path(segment))
                .map_err(|error| in_segment(segment, error))?;
            while end > 0 {
                let (offset, bytes) = read_lines_before(&file, end)?;
                if !visit(&Chunk::new(Position { segment, offset }, bytes)) {
                    return Ok(());
                }
                end = offset;
            }
        }
        Ok(())
    }

    /// Fills in for segments that were deleted by hand, so that those after them are still found.
    pub(super) fn close_gaps(&self) -> io::Result<()> {
        let segments = self.segments()?;
        for segment in 1..segments.last().copied().unwrap_or(0) {
            if segments.binary_search(&segment).is_err() {
                disk::open_to_append(&self.segment_path(segment))?;
            }
        }
        Ok(())
    }

    /// Adds `lines` after `last`, which must be the journal's last chunk. Returns their file.
    pub(super) fn append(&self, last: &Chunk, lines: &[u8]) -> io::Result<File> {
        let end = last.end();
        let is_full = end.offset >= SEGMENT_BYTES;
        let segment = if is_full {
            end.segment + 1
        } else {
            end.segment
        };
        let mut file = disk::open_to_append(&self.segment_path(segment))?;

        // A writer that was killed left half a line, which must not swallow our first one.
        if !is_full && last.complete_end() != end {
            file.write_all(b"\n")?;
        }
        if let Err(error) = file.write_all(lines) {
            // On a full disk, the lines that did fit would be doubled when all are stored later.
            let _ = file.set_len(if is_full { 0 } else { end.offset });
            return Err(error);
        }
        Ok(file)
    }
}

/// The journal from some position on. There is always at least one chunk, which may be empty.
pub struct Chunks<'a> {
    journal: &'a Journal,
    next: Option<Position>,
    /// The newest first. `None` before the first read.
    later_segments: Option<Vec<u32>>,
}

impl Chunks<'_> {
    fn read(&mut self, from: Position) -> io::Result<Chunk> {
        // These are listed first. A segment that has a successor is final, so no line can be
        // added to it after its size was taken and then be skipped.
        let later_segments = match &mut self.later_segments {
            Some(segments) => segments,
            unlisted => {
                let segments = self.journal.segments_from(from)?;
                unlisted.insert(segments.into_iter().skip(1).rev().collect())
            }
        };

        let path = self.journal.segment_path(from.segment);
        let (bytes, size) = match disk::if_present(disk::open_regular(&path))? {
            Some((file, size)) if from.offset <= size => {
                (read_lines_after(&file, from.offset, size)?, size)
            }
            None if from.offset == 0 => (Vec::new(), 0),
            _ => return Err(ErrorKind::UnexpectedEof.into()),
        };
        let chunk = Chunk::new(from, bytes);
        self.next = if chunk.end().offset < size {
            Some(chunk.end())
        } else {
            later_segments.pop().map(Position::start_of)
        };
        Ok(chunk)
    }
}

impl Iterator for Chunks<'_> {
    type Item = io::Result<Chunk>;

    fn next(&mut self) -> Option<io::Result<Chunk>> {
        let from = self.next.take()?;
        Some(
            self.read(from)
                .map_err(|error| in_segment(from.segment, error)),
        )
    }
}

/// Adds the name of the segment's file to `error`.
fn in_segment(segment: u32, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("journal/{segment:06}.jsonl: {error}"))
}

/// About a chunk of whole lines from `start` on, or all that is left of the file.
fn read_lines_after(file: &File, start: u64, size: u64) -> io::Result<Vec<u8>> {
    let mut length = CHUNK_BYTES;
    while start + length < size {
        let mut bytes = disk::read_range(file, start, start + length)?;
        if let Some(last_newline) = memchr::memrchr(b'\n', &bytes) {
            bytes.truncate(last_newline + 1);
            return Ok(bytes);
        }
        length *= 2;
    }
    disk::read_range(file, start, size)
}

/// About a chunk of whole lines that ends at `end`, and the offset where it begins.
fn read_lines_before(file: &File, end: u64) -> io::Result<(u64, Vec<u8>)> {
    let mut length = CHUNK_BYTES;
    while length < end {
        let mut bytes = disk::read_range(file, end - length, end)?;
        if let Some(first_newline) = memchr::memchr(b'\n', &bytes[..bytes.len() - 1]) {
            bytes.drain(..=first_newline);
            return Ok((end - bytes.len() as u64, bytes));
        }
        length *= 2;
    }
    Ok((0, disk::read_range(file, 0, end)?))
}
