//! Consecutive lines of the journal in memory. A line is parsed only if someone wants it.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::schema::{Body, FORMAT, Record};

/// A place in the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub segment: u32,
    pub offset: u64,
}

impl Position {
    pub const START: Self = Self::start_of(1);

    pub(super) const fn start_of(segment: u32) -> Self {
        Self { segment, offset: 0 }
    }

    pub(super) fn plus(self, bytes: usize) -> Self {
        Self {
            offset: self.offset + bytes as u64,
            ..self
        }
    }
}

/// Filled in when a line is first asked for its record.
type ParsedRecord = OnceCell<Option<Box<Record>>>;

pub struct Chunk {
    start: Position,
    bytes: Vec<u8>,
    lines: Vec<(Range<usize>, ParsedRecord)>,
}

impl Chunk {
    pub(super) fn new(start: Position, bytes: Vec<u8>) -> Self {
        let mut lines = Vec::new();
        let mut line_start = 0;
        for newline in memchr::memchr_iter(b'\n', &bytes) {
            lines.push((line_start..newline, OnceCell::new()));
            line_start = newline + 1;
        }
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
        let parsed = OnceCell::from(Some(Box::new(record)));
        self.lines.push((start..self.bytes.len(), parsed));
        self.bytes.push(b'\n');
    }

    /// The complete lines. A last one without a newline may still be being written.
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = Line<'_>> {
        let filled = self.lines.iter().filter(|(range, _)| !range.is_empty());
        filled.map(|(range, parsed)| Line {
            position: self.start.plus(range.start),
            bytes: &self.bytes[range.clone()],
            parsed,
        })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn end(&self) -> Position {
        self.start.plus(self.bytes.len())
    }

    /// The position after the last complete line.
    pub fn complete_end(&self) -> Position {
        let length = self.lines.last().map_or(0, |(range, _)| range.end + 1);
        self.start.plus(length)
    }
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub position: Position,
    pub bytes: &'a [u8],
    parsed: &'a ParsedRecord,
}

/// Whether this version can use a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineCondition {
    Sound,
    /// A newer hookledger wrote it. It is skipped, and never changed.
    Newer,
    Damaged,
}

impl<'a> Line<'a> {
    /// `None` for a line that is torn or damaged, or that uses a name that this version lacks.
    pub fn record(self) -> Option<&'a Record> {
        self.parsed
            .get_or_init(|| serde_json::from_slice(self.bytes).ok())
            .as_deref()
    }

    pub(super) fn condition(self) -> LineCondition {
        match self.record() {
            Some(record) if record.body == Body::Unknown => LineCondition::Newer,
            Some(_) => LineCondition::Sound,
            None if self.has_newer_format() || self.has_unknown_name() => LineCondition::Newer,
            None => LineCondition::Damaged,
        }
    }

    fn has_newer_format(self) -> bool {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        serde_json::from_slice(self.bytes).is_ok_and(|Versioned { v }| v > FORMAT)
    }

    /// A newer version may add a name, such as a kind of note, without raising the format.
    fn has_unknown_name(self) -> bool {
        serde_json::from_slice::<Record>(self.bytes)
            .is_err_and(|error| error.to_string().starts_with("unknown variant"))
    }

    /// The text of each field called `key`, as it is spelled, without parsing the line.
    /// A quote inside a JSON string is escaped, so only a real key can match.
    pub fn values(self, key: &'static str) -> impl Iterator<Item = &'a str> {
        memmem::find_iter(self.bytes, key.as_bytes()).filter_map(move |at| {
            if !self.bytes[..at].ends_with(b"\"") {
                return None;
            }
            let value = self.bytes[at + key.len()..].strip_prefix(b"\":\"")?;
            str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
        })
    }

    /// Whether a field called `key` is null, without parsing the line.
    pub fn is_null(self, key: &'static str) -> bool {
        memmem::find_iter(self.bytes, key.as_bytes())
            .any(|at| self.bytes[at + key.len()..].starts_with(b"\":null"))
    }

    /// The record's kind, such as `edit`, without parsing the line.
    pub fn kind(self) -> &'a str {
        self.values("kind").next().unwrap_or_default()
    }

    /// False only if no string in the record contains `text`.
    pub fn may_mention(self, text: &str) -> bool {
        let is_escaped_in_json = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
        memmem::find(self.bytes, text.as_bytes()).is_some() || text.bytes().any(is_escaped_in_json)
    }
}
