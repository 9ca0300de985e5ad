//! Both hosts' transcripts, read into one model. A reader can be saved, and goes on where it stopped.

mod claude;
mod codex;
mod json;
mod pending;

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::ledger::{Host, Outcome, SessionId};
use crate::util::disk;
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

/// Longer lines hold images or replaced history, and are skipped.
const MAX_LINE_BYTES: u64 = 16 << 20;
const MAX_TITLE_BYTES: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Prompt,
    Reply,
    Reasoning,
    Command,
    /// An MCP call, or any other tool's.
    Tool,
    /// The text is the file's path, and the output is the diff.
    Change,
    Compaction,
    Subagent,
    /// Not from a transcript: what a model wrote about one.
    Summary,
}

impl ItemKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Reply => "reply",
            Self::Reasoning => "reasoning",
            Self::Command => "command",
            Self::Tool => "tool",
            Self::Change => "change",
            Self::Compaction => "compaction",
            Self::Subagent => "subagent",
            Self::Summary => "summary",
        }
    }

    pub fn is_talk(self) -> bool {
        matches!(
            self,
            Self::Prompt | Self::Reply | Self::Reasoning | Self::Summary
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub at: Option<Timestamp>,
    pub kind: ItemKind,
    /// Redacted.
    pub text: String,
    /// Not yet redacted, because the index keeps only a little of it: see [`Item::redacted`].
    pub output: String,
    pub outcome: Outcome,
}

impl Item {
    pub fn new(kind: ItemKind, text: &str) -> Self {
        Self {
            at: None,
            kind,
            text: redact(text).into_owned(),
            output: String::new(),
            outcome: Outcome::Unknown,
        }
    }

    fn with_result(self, output: String, outcome: Outcome) -> Self {
        Self {
            output,
            outcome,
            ..self
        }
    }

    pub fn redacted(self) -> Self {
        Self {
            output: redact(&self.output).into_owned(),
            ..self
        }
    }
}

/// What a transcript says about its session as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptInfo {
    pub session: SessionId,
    pub cwd: String,
    /// The session that this one was forked from, or that started it.
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub title: String,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub prompts: u32,
    pub files: BTreeSet<String>,
    /// The session's own share.
    pub tokens: Option<u64>,
    pub unreadable_lines: u32,
}

/// Where a dialect puts what it finds.
struct Sink<'a> {
    info: &'a mut TranscriptInfo,
    items: &'a mut Vec<Item>,
    at: Option<Timestamp>,
}

impl Sink<'_> {
    fn push(&mut self, item: Item) {
        match item.kind {
            _ if item.kind.is_talk() && item.text.trim().is_empty() => return,
            ItemKind::Prompt => {
                self.info.prompts += 1;
                if self.info.title.is_empty() {
                    self.set_title(&item.text);
                }
            }
            ItemKind::Change if item.outcome != Outcome::Failed => {
                self.info.files.extend([item.text.clone()])
            }
            _ => {}
        }
        self.items.push(Item {
            at: item.at.or(self.at),
            ..item
        });
    }

    fn set_title(&mut self, title: &str) {
        self.info.title = one_line(&redact(title), MAX_TITLE_BYTES);
    }

    fn set_time(&mut self, at: Option<Timestamp>) {
        self.at = at;
        self.info.started = self.info.started.or(at);
        self.info.ended = self.info.ended.max(at);
    }

    fn add_tokens(&mut self, tokens: u64) {
        self.info.tokens = Some(self.info.tokens.unwrap_or(0).saturating_add(tokens));
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Dialect {
    Codex(codex::Rollout),
    Claude(claude::Transcript),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reader {
    #[serde(rename = "facts")]
    pub info: TranscriptInfo,
    /// How many bytes have been read, after decompression.
    pub offset: u64,
    dialect: Dialect,
}

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// The directories below a host's own that hold its transcripts.
pub fn roots(host: Host, dir: &Path) -> Vec<PathBuf> {
    let names: &[&str] = if host == Host::CLAUDE {
        &["projects"]
    } else {
        &["sessions", "archived_sessions"]
    };
    names.iter().map(|name| dir.join(name)).collect()
}

pub fn open(path: &Path, offset: u64) -> io::Result<Box<dyn BufRead>> {
    let mut file = disk::open_regular(path)?.0;
    if is_compressed(path) {
        let mut decoder = zstd::Decoder::new(file)?;
        io::copy(&mut (&mut decoder).take(offset), &mut io::sink())?;
        return Ok(Box::new(BufReader::with_capacity(128 << 10, decoder)));
    }
    file.seek(SeekFrom::Start(offset))?;
    Ok(Box::new(BufReader::with_capacity(128 << 10, file)))
}

/// Gives `visit` every item of a transcript, redacted.
pub fn read_all(
    host: Host,
    path: &Path,
    mut visit: impl FnMut(Item) -> io::Result<()>,
) -> io::Result<TranscriptInfo> {
    let (mut reader, mut input, mut items) = (Reader::new(host, path), open(path, 0)?, Vec::new());
    while reader.read(&mut input, 1 << 20, &mut items)? {
        items
            .drain(..)
            .map(Item::redacted)
            .try_for_each(&mut visit)?;
    }
    let info = reader.finish(&mut items);
    items
        .into_iter()
        .map(Item::redacted)
        .try_for_each(visit)
        .map(|()| info)
}

impl Reader {
    pub fn new(host: Host, path: &Path) -> Self {
        let stem = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = stem.trim_end_matches(".zst").trim_end_matches(".jsonl");
        let mut info = TranscriptInfo {
            session: SessionId::new(host, stem),
            ..TranscriptInfo::default()
        };
        let dialect = match host {
            Host::CLAUDE => Dialect::Claude(claude::Transcript::new(path, &mut info)),
            _ => Dialect::Codex(codex::Rollout::default()),
        };
        Self {
            info,
            offset: 0,
            dialect,
        }
    }

    /// Reads whole lines until about `bytes` have passed. False at the end of `input`.
    pub fn read(
        &mut self,
        input: &mut dyn BufRead,
        bytes: u64,
        items: &mut Vec<Item>,
    ) -> io::Result<bool> {
        let (mut line, until) = (Vec::new(), self.offset + bytes);
        while self.offset < until {
            line.clear();
            let mut length = input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
            let is_whole = line.ends_with(b"\n");
            let is_oversize = !is_whole && length == MAX_LINE_BYTES;
            if is_oversize {
                length += input.skip_until(b'\n')? as u64;
            }
            let is_read = !is_oversize && self.read_line(&line, items);
            // The host is still writing this line.
            if !is_whole && !is_oversize && !is_read {
                return Ok(false);
            }
            self.info.unreadable_lines += u32::from(!is_read && !line.trim_ascii().is_empty());
            self.offset += length;
        }
        Ok(true)
    }

    fn read_line(&mut self, line: &[u8], items: &mut Vec<Item>) -> bool {
        let sink = &mut Sink {
            info: &mut self.info,
            items,
            at: None,
        };
        let Ok(line) = std::str::from_utf8(line).map(crate::util::text::without_bom) else {
            return false;
        };
        match &mut self.dialect {
            Dialect::Codex(rollout) => rollout.read(line, sink),
            Dialect::Claude(transcript) => transcript.read(line, sink),
        }
        .is_some()
    }

    /// Adds the calls that have no result yet.
    pub fn finish(mut self, items: &mut Vec<Item>) -> TranscriptInfo {
        let sink = &mut Sink {
            info: &mut self.info,
            items,
            at: None,
        };
        match &mut self.dialect {
            Dialect::Codex(rollout) => rollout.end_turn(sink),
            Dialect::Claude(transcript) => transcript.end_turn(sink),
        }
        self.info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [(Host, &str); 3] = [
        (
            Host::CODEX,
            include_str!("../../../tests/fixtures/transcripts/legacy.jsonl"),
        ),
        (
            Host::CODEX,
            include_str!("../../../tests/fixtures/transcripts/fork.jsonl"),
        ),
        (
            Host::CLAUDE,
            include_str!("../../../tests/fixtures/transcripts/claude.jsonl"),
        ),
    ];

    /// Reads `bytes` as they grow to each of `lengths`, saving the reader in between.
    fn read_growing(host: Host, bytes: &[u8], lengths: &[usize]) -> (TranscriptInfo, Vec<Item>) {
        let (mut reader, mut items) = (Reader::new(host, Path::new("one.jsonl")), Vec::new());
        for length in lengths.iter().chain([&bytes.len()]) {
            reader
                .read(
                    &mut &bytes[reader.offset as usize..*length],
                    u32::MAX.into(),
                    &mut items,
                )
                .unwrap();
            reader = postcard::from_bytes(&postcard::to_stdvec(&reader).unwrap()).unwrap();
        }
        (reader.finish(&mut items), items)
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(300))]
        #[test]
        fn a_growing_file_reads_like_a_whole_one(sample in 0..3usize, cuts in proptest::collection::vec(0..9_999usize, 0..6), flip in proptest::option::of((0..9_999usize, 0..=255u8))) {
            let (host, mut bytes) = (SAMPLES[sample].0, SAMPLES[sample].1.as_bytes().to_vec());
            let length = bytes.len();
            flip.into_iter().for_each(|(at, byte)| bytes[at % length] = if bytes[at % length] == b'\n' { b'\n' } else { byte });
            let mut lengths: Vec<usize> = cuts.iter().map(|cut| cut % length).collect();
            lengths.sort_unstable();
            assert_eq!(read_growing(host, &bytes, &lengths), read_growing(host, &bytes, &[]));
        }
    }
}
