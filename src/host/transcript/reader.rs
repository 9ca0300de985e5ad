//! Reading a transcript line by line. A reader can be saved, and goes on where it stopped.

use std::io::{self, BufRead, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::files::open;
use super::item::{Item, TranscriptInfo};
use super::parser::{Parser, Sink};
use crate::host::list::AnyParser;
use crate::ledger::{Host, SessionId};
use crate::util::text::without_bom;

/// Longer lines hold images or replaced history, and are skipped.
const MAX_LINE_BYTES: u64 = 16 << 20;
const BATCH_BYTES: u64 = 1 << 20;

/// How far one transcript has been read. The order of the fields is on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reader {
    pub info: TranscriptInfo,
    /// How many bytes have been read, after decompression.
    pub offset: u64,
    parser: AnyParser,
}

/// Gives `visit` every item of a transcript, redacted.
pub fn read_all(
    host: Host,
    path: &Path,
    mut visit: impl FnMut(Item) -> io::Result<()>,
) -> io::Result<TranscriptInfo> {
    let mut reader = Reader::new(host, path);
    let mut input = open(path, 0)?;
    let mut items = Vec::new();

    while reader.read(&mut input, BATCH_BYTES, &mut items)? {
        for item in items.drain(..) {
            visit(item.redacted())?;
        }
    }

    let info = reader.finish(&mut items);
    for item in items {
        visit(item.redacted())?;
    }
    Ok(info)
}

impl Reader {
    /// A reader at the start of the file. If `host` has no adapter, reading fails.
    pub fn new(host: Host, path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.trim_end_matches(".zst").trim_end_matches(".jsonl");
        let mut info = TranscriptInfo {
            session: SessionId::new(host, stem),
            ..TranscriptInfo::default()
        };

        let parser = AnyParser::new(host, path, &mut info);
        Self {
            info,
            offset: 0,
            parser,
        }
    }

    /// Reads whole lines until about `bytes` have passed. Returns false at the end of `input`.
    pub fn read(
        &mut self,
        input: &mut dyn BufRead,
        bytes: u64,
        items: &mut Vec<Item>,
    ) -> io::Result<bool> {
        let Some(parser) = self.parser.get() else {
            let host = self.info.session.host;
            let message = format!("this version of hookledger cannot read {host}'s transcripts");
            return Err(io::Error::other(message));
        };

        let until = self.offset + bytes;
        let mut line = Vec::new();
        while self.offset < until {
            line.clear();
            let mut length = input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
            let is_whole = line.ends_with(b"\n");

            let is_parsed = if !is_whole && length == MAX_LINE_BYTES {
                length += input.skip_until(b'\n')? as u64;
                false
            } else if parse(parser, &line, &mut Sink::new(&mut self.info, items)) {
                true
            } else if is_whole {
                false
            } else {
                // The file ends here, or the host is still writing this line.
                return Ok(false);
            };

            if !is_parsed && !line.trim_ascii().is_empty() {
                self.info.unreadable_lines += 1;
            }
            self.offset += length;
        }
        Ok(true)
    }

    /// Adds the calls that have no result yet.
    pub fn finish(mut self, items: &mut Vec<Item>) -> TranscriptInfo {
        if let Some(parser) = self.parser.get() {
            parser.flush(&mut Sink::new(&mut self.info, items));
        }
        self.info
    }
}

fn parse(parser: &mut dyn Parser, line: &[u8], sink: &mut Sink<'_>) -> bool {
    match str::from_utf8(line) {
        Ok(line) => parser.read_line(without_bom(line), sink),
        Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection, option};

    use super::*;

    const LEGACY: &str = include_str!("../../../tests/fixtures/transcripts/legacy.jsonl");
    const FORK: &str = include_str!("../../../tests/fixtures/transcripts/fork.jsonl");
    const CLAUDE: &str = include_str!("../../../tests/fixtures/transcripts/claude.jsonl");
    const SAMPLES: [(Host, &str); 3] = [
        (Host::CODEX, LEGACY),
        (Host::CODEX, FORK),
        (Host::CLAUDE, CLAUDE),
    ];

    /// Reads `bytes` as they grow to each of `lengths`, saving the reader in between.
    fn read_growing(host: Host, bytes: &[u8], lengths: &[usize]) -> (TranscriptInfo, Vec<Item>) {
        let mut reader = Reader::new(host, Path::new("one.jsonl"));
        let mut items = Vec::new();

        for length in lengths.iter().chain([&bytes.len()]) {
            let mut unread = &bytes[reader.offset as usize..*length];
            reader
                .read(&mut unread, u32::MAX.into(), &mut items)
                .unwrap();

            let saved = postcard::to_stdvec(&reader).unwrap();
            reader = postcard::from_bytes(&saved).unwrap();
        }
        (reader.finish(&mut items), items)
    }

    #[test]
    fn a_saved_parser_keeps_the_number_of_its_host() {
        for (host, number) in [(Host::CODEX, 0), (Host::CLAUDE, 1)] {
            let reader = Reader::new(host, Path::new("one.jsonl"));

            assert_eq!(postcard::to_stdvec(&reader.parser).unwrap()[0], number);
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(300))]
        #[test]
        fn a_growing_file_reads_like_a_whole_one(
            sample in 0..SAMPLES.len(),
            cuts in collection::vec(0..9_999usize, 0..6),
            damage in option::of((0..9_999usize, 0..=255u8)),
        ) {
            let (host, text) = SAMPLES[sample];
            let mut bytes = text.as_bytes().to_vec();
            if let Some((at, byte)) = damage
                && bytes[at % text.len()] != b'\n'
            {
                bytes[at % text.len()] = byte;
            }

            let mut lengths: Vec<usize> = cuts.iter().map(|cut| cut % text.len()).collect();
            lengths.sort_unstable();

            assert_eq!(read_growing(host, &bytes, &lengths), read_growing(host, &bytes, &[]));
        }
    }
}
