//! The journal: JSON lines in numbered segments, appended to and read from any position.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::Record;
use crate::util::disk;

const SEGMENT_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub segment: u32,
    pub offset: u64,
}

impl Position {
    pub const START: Self = Self::start_of(1);

    const fn start_of(segment: u32) -> Self {
        Self { segment, offset: 0 }
    }

    pub fn next_segment(self) -> Self {
        Self::start_of(self.segment + 1)
    }

    pub(super) fn plus(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes as u64,
            ..self
        }
    }

    pub(super) fn is_segment_full(self) -> bool {
        self.offset >= SEGMENT_BYTES
    }
}

/// Consecutive lines of one segment. A line is parsed only if someone wants it.
pub struct Chunk {
    start: Position,
    bytes: Vec<u8>,
    lines: Vec<(Range<usize>, Parsed)>,
}

/// Filled in when a line is first asked for its record.
type Parsed = OnceCell<Option<Box<Record>>>;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub position: Position,
    pub bytes: &'a [u8],
    parsed: &'a OnceCell<Option<Box<Record>>>,
}

impl<'a> Line<'a> {
    /// `None` for a torn or damaged line.
    pub fn record(self) -> Option<&'a Record> {
        self.parsed
            .get_or_init(|| serde_json::from_slice(self.bytes).ok())
            .as_deref()
    }

    /// The text of each field called `key`, as spelled, without parsing the line.
    /// A quote inside a JSON string is escaped, so only a key can match.
    pub fn values(self, key: &'static str) -> impl Iterator<Item = &'a str> {
        memmem::find_iter(self.bytes, key.as_bytes()).filter_map(move |at| {
            let rest = self.bytes[at + key.len()..]
                .strip_prefix(b"\":\"")
                .filter(|_| self.bytes[..at].ends_with(b"\""))?;
            str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
        })
    }

    pub fn kind(self) -> &'a str {
        self.values("kind").next().unwrap_or_default()
    }

    /// False only if no string in the record contains `text`.
    pub fn may_mention(self, text: &str) -> bool {
        let is_escaped = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
        memmem::find(self.bytes, text.as_bytes()).is_some() || text.bytes().any(is_escaped)
    }
}

impl Chunk {
    pub(super) fn new(start: Position, bytes: Vec<u8>) -> Self {
        let mut from = 0;
        let ends = memchr::memchr_iter(b'\n', &bytes);
        let lines = ends
            .map(|end| (std::mem::replace(&mut from, end + 1)..end, OnceCell::new()))
            .collect();
        Self {
            start,
            bytes,
            lines,
        }
    }

    pub(super) fn push(&mut self, record: Record) {
        let start = self.bytes.len();
        // Writing to memory cannot fail, and every field has a JSON form.
        let _ = serde_json::to_writer(&mut self.bytes, &record);
        self.lines.push((
            start..self.bytes.len(),
            OnceCell::from(Some(Box::new(record))),
        ));
        self.bytes.push(b'\n');
    }

    /// Complete lines only: the last one may be in the middle of being written.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = Line<'_>> {
        self.lines
            .iter()
            .filter(|(range, _)| !range.is_empty())
            .map(|(range, parsed)| Line {
                position: self.start.plus(range.start),
                bytes: &self.bytes[range.clone()],
                parsed,
            })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn start(&self) -> Position {
        self.start
    }

    pub fn end(&self) -> Position {
        self.start.plus(self.bytes.len())
    }

    /// The position after the last complete line.
    pub fn complete_end(&self) -> Position {
        self.start
            .plus(self.lines.last().map_or(0, |(range, _)| range.end + 1))
    }
}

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

    /// The rest of the segment that holds `from`, or `None` if there is no such segment.
    pub fn chunk(&self, from: Position) -> io::Result<Option<Chunk>> {
        self.read(from, u64::MAX)
    }

    fn read(&self, from: Position, max_bytes: u64) -> io::Result<Option<Chunk>> {
        let opened = disk::if_present(disk::open_regular(&self.segment_path(from.segment)))?;
        match opened {
            None if from.offset == 0 => Ok(None),
            Some((file, size)) if from.offset <= size => {
                let end = size.min(from.offset.saturating_add(max_bytes));
                Ok(Some(Chunk::new(
                    from,
                    disk::read_range(&file, from.offset, end)?,
                )))
            }
            _ => Err(ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Everything from `from` on, a segment at a time.
    pub fn chunks(&self, from: Position) -> impl Iterator<Item = io::Result<Chunk>> {
        let mut next = Some(from);
        std::iter::from_fn(move || {
            let position = next.take()?;
            let chunk = self.chunk(position).transpose()?;
            next = chunk.is_ok().then(|| position.next_segment());
            Some(chunk)
        })
    }

    /// Whole segments, the newest first.
    pub fn chunks_backwards(&self) -> impl Iterator<Item = io::Result<Chunk>> {
        self.segments()
            .into_iter()
            .rev()
            .filter_map(|segment| self.chunk(Position::start_of(segment)).transpose())
    }

    pub fn segments(&self) -> Vec<u32> {
        let number = |path: &PathBuf| {
            path.file_name()?
                .to_str()?
                .strip_suffix(".jsonl")?
                .parse()
                .ok()
        };
        disk::list(&self.dir).iter().filter_map(number).collect()
    }

    /// Fills in for segments that were deleted by hand, so that those after them are still read.
    pub(super) fn close_gaps(&self) -> io::Result<()> {
        let last = self.segments().last().copied().unwrap_or(0);
        (1..last)
            .try_for_each(|segment| disk::open_to_append(&self.segment_path(segment)).map(drop))
    }

    pub(super) fn append(&self, segment: u32, bytes: &[u8]) -> io::Result<File> {
        let mut file = disk::open_to_append(&self.segment_path(segment))?;
        file.write_all(bytes)?;
        Ok(file)
    }
}
