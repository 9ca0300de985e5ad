//! Splitting hunks into their smallest parts, and telling those that only move whitespace.

use std::ops::Range;

use super::hunks::{Hunk, hunks};
use super::is_blank;

/// A piece of a hunk that stands by itself, such as one line that was changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// Both sides have lines, and these differ only in whitespace.
    pub is_reformat: bool,
}

pub fn parts(old: &[&[u8]], new: &[&[u8]], hunks: &[Hunk]) -> Vec<Part> {
    let mut splitter = Splitter {
        old,
        new,
        parts: Vec::new(),
    };

    // A diff of reformatted code pairs up stray braces, and so cuts through the lines that belong
    // together. Its hunks are therefore taken as one.
    if let [first, .., last] = hunks {
        let whole = Hunk {
            old: first.old.start..last.old.end,
            new: first.new.start..last.new.end,
        };
        if visible_bytes(&old[whole.old.clone()]).eq(visible_bytes(&new[whole.new.clone()])) {
            splitter.split_reflowed(whole);
            return splitter.parts;
        }
    }

    for hunk in hunks {
        splitter.split(hunk);
    }
    splitter.parts
}

fn visible_bytes<'a>(lines: &'a [&[u8]]) -> impl Iterator<Item = u8> + 'a {
    let bytes = lines.iter().flat_map(|line| line.iter().copied());
    bytes.filter(|byte| !byte.is_ascii_whitespace())
}

/// For lines that differ only in whitespace. No formatter joins two words or respaces a string.
fn has_same_words(old: &[&[u8]], new: &[&[u8]]) -> bool {
    if let ([old], [new]) = (old, new)
        && !strings(old).eq(strings(new))
    {
        return false;
    }
    words(old).eq(words(new))
}

fn words<'a>(lines: &'a [&[u8]]) -> impl Iterator<Item = &'a [u8]> {
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_';
    let pieces = lines.iter().flat_map(move |line| line.split(is_separator));
    pieces.filter(|piece| !piece.is_empty())
}

/// What stands between double quotes. Nothing, if a string goes on in another line.
fn strings(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let are_paired = line.iter().filter(|byte| **byte == b'"').count() % 2 == 0;
    let pieces = line.split(|byte| *byte == b'"');
    pieces.skip(1).step_by(2).filter(move |_| are_paired)
}

struct Splitter<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    parts: Vec<Part>,
}

impl Splitter<'_> {
    fn push(&mut self, old: Range<usize>, new: Range<usize>, is_reformat: bool) {
        if self.old[old.clone()] != self.new[new.clone()] {
            self.parts.push(Part {
                is_reformat: is_reformat
                    && !old.is_empty()
                    && !new.is_empty()
                    && has_same_words(&self.old[old.clone()], &self.new[new.clone()]),
                old,
                new,
            });
        }
    }

    /// Compares the hunk's lines again without their whitespace, which finds those that were only
    /// indented.
    fn split(&mut self, hunk: &Hunk) {
        if hunk.old.is_empty() || hunk.new.is_empty() {
            self.push(hunk.old.clone(), hunk.new.clone(), false);
            return;
        }

        let squeeze = |lines: &[&[u8]]| -> Vec<Vec<u8>> {
            lines
                .iter()
                .map(|line| visible_bytes(&[line]).collect())
                .collect()
        };
        let old = squeeze(&self.old[hunk.old.clone()]);
        let new = squeeze(&self.new[hunk.new.clone()]);
        let old: Vec<&[u8]> = old.iter().map(Vec::as_slice).collect();
        let new: Vec<&[u8]> = new.iter().map(Vec::as_slice).collect();

        let mut rest = hunk.clone();
        for inner in hunks(&old, &new) {
            let inner = inner.offset_by(hunk.old.start, hunk.new.start);
            self.push_pairs(rest.old.start..inner.old.start, rest.new.start, true);
            rest.old.start = inner.old.end;
            rest.new.start = inner.new.end;
            self.split_reflowed(inner);
        }
        self.push_pairs(rest.old, rest.new.start, true);
    }

    fn push_pairs(&mut self, old: Range<usize>, new_start: usize, is_reformat: bool) {
        for (old, new) in old.zip(new_start..) {
            self.push(old..old + 1, new..new + 1, is_reformat);
        }
    }

    /// Takes lines that were only broken or joined off the start. The rest has really changed.
    fn split_reflowed(&mut self, mut hunk: Hunk) {
        while let Some((old_count, new_count)) =
            shortest_equal_start(&self.old[hunk.old.clone()], &self.new[hunk.new.clone()])
        {
            let old = hunk.old.start..hunk.old.start + old_count;
            let new = hunk.new.start..hunk.new.start + new_count;
            hunk.old.start = old.end;
            hunk.new.start = new.end;
            self.push(old, new, true);
        }

        if hunk.old.len() == hunk.new.len() {
            self.push_pairs(hunk.old, hunk.new.start, false);
        } else {
            self.push(hunk.old, hunk.new, false);
        }
    }
}

/// How many lines from the start of each side hold the same text but for whitespace.
fn shortest_equal_start(old: &[&[u8]], new: &[&[u8]]) -> Option<(usize, usize)> {
    match (is_blank(old.first()?), is_blank(new.first()?)) {
        (true, true) => return Some((1, 1)),
        (true, false) => return Some((1, 0)),
        (false, true) => return Some((0, 1)),
        (false, false) => {}
    }

    let mut old_text = Vec::new();
    let mut new_text = Vec::new();
    let mut old_count = 0;
    let mut new_count = 0;
    loop {
        let compared = old_text.len().min(new_text.len());
        if old_text.len() <= new_text.len() {
            old_text.extend(visible_bytes(old.get(old_count..=old_count)?));
            old_count += 1;
        } else {
            new_text.extend(visible_bytes(new.get(new_count..=new_count)?));
            new_count += 1;
        }

        let shared = old_text.len().min(new_text.len());
        if old_text[compared..shared] != new_text[compared..shared] {
            return None;
        }
        if old_text.len() == new_text.len() {
            return Some((old_count, new_count));
        }
    }
}
