//! The part of an adapter that finds and reads the host's transcripts.

use std::path::Path;

use super::item::{Item, ItemKind, TranscriptInfo};
use crate::ledger::Outcome;
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::util::time::Timestamp;

const MAX_TITLE_BYTES: usize = 120;

pub(in crate::host) trait Transcripts {
    const FILES: TranscriptFiles;

    /// It is saved between reads of a growing file, so the order of its fields is on disk.
    type Parser: Parser;
}

/// Where a host's transcripts are.
#[derive(Clone, Copy)]
pub(in crate::host) struct TranscriptFiles {
    /// The directories to search, from the host's own.
    pub dirs: &'static [&'static str],
    /// How a transcript's path can end.
    pub endings: &'static [&'static str],
}

/// Turns the lines of one transcript into items.
pub(in crate::host) trait Parser {
    /// `info` has the file's stem as the session's id, and takes whatever else the path tells.
    fn new(path: &Path, info: &mut TranscriptInfo) -> Self
    where
        Self: Sized;

    /// Returns whether the line could be parsed. One that could not must change nothing, because
    /// it may be half written and will then come again.
    fn read_line(&mut self, line: &str, sink: &mut Sink<'_>) -> bool;

    /// Gives out whatever still waits for a later line.
    fn flush(&mut self, sink: &mut Sink<'_>);
}

/// Where a parser puts what it finds in one line.
pub(in crate::host) struct Sink<'a> {
    pub info: &'a mut TranscriptInfo,
    items: &'a mut Vec<Item>,
    line_time: Option<Timestamp>,
}

impl<'a> Sink<'a> {
    pub fn new(info: &'a mut TranscriptInfo, items: &'a mut Vec<Item>) -> Self {
        Self {
            info,
            items,
            line_time: None,
        }
    }

    pub fn push(&mut self, item: Item) {
        if item.kind.is_talk() && item.text.trim().is_empty() {
            return;
        }

        if item.kind == ItemKind::Prompt {
            self.info.prompts += 1;
            if self.info.title.is_empty() {
                self.set_title(&item.text);
            }
        }
        if item.kind == ItemKind::Change && item.outcome != Outcome::Failed {
            self.info.files.insert(item.text.clone());
        }

        let item = self.dated(item);
        self.items.push(item);
    }

    pub fn push_all(&mut self, items: Vec<Item>) {
        for item in items {
            self.push(item);
        }
    }

    /// The item with this line's time, unless it has the time of an earlier line.
    pub fn dated(&self, item: Item) -> Item {
        Item {
            at: item.at.or(self.line_time),
            ..item
        }
    }

    pub fn set_title(&mut self, title: &str) {
        self.info.title = one_line(&redact(title), MAX_TITLE_BYTES);
    }

    pub fn set_time(&mut self, at: Option<Timestamp>) {
        self.line_time = at;
        self.info.started = self.info.started.or(at);
        self.info.ended = self.info.ended.max(at);
    }

    pub fn add_tokens(&mut self, tokens: u64) {
        let so_far = self.info.tokens.unwrap_or(0);
        self.info.tokens = Some(so_far.saturating_add(tokens));
    }
}

/// `text` as the added (`+`) or removed (`-`) lines of a diff.
pub(in crate::host) fn diff_lines(sign: char, text: &str) -> String {
    text.lines().map(|line| format!("{sign}{line}\n")).collect()
}

/// Whether `text` begins with one of `openings`, after any white space.
pub(in crate::host) fn opens_with_any(text: &str, openings: &[&str]) -> bool {
    let text = text.trim_start();
    openings.iter().any(|opening| text.starts_with(opening))
}
