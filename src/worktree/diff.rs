//! Comparing two contents line by line.

use std::collections::HashSet;
use std::fmt;
use std::ops::AddAssign;

use bstr::ByteSlice;
use serde::Serialize;

use crate::util::lines;

/// Larger contents are described by their size alone.
pub const MAX_DIFF_BYTES: u64 = 2 << 20;

/// As in git, a NUL among this many first bytes makes a content binary.
const BINARY_PROBE_BYTES: usize = 8_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

impl AddAssign for LineCounts {
    fn add_assign(&mut self, more: Self) {
        self.added += more.added;
        self.removed += more.removed;
    }
}

impl fmt::Display for LineCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("+{} -{}", self.added, self.removed))
    }
}

pub fn is_text(bytes: &[u8]) -> bool {
    bytes.len() as u64 <= MAX_DIFF_BYTES && !is_binary(bytes)
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)
}

/// `None` for binary or very large contents.
pub fn count_lines(old: &[u8], new: &[u8]) -> Option<LineCounts> {
    if !is_text(old) || !is_text(new) {
        return None;
    }

    let mut counts = LineCounts::default();
    for hunk in lines::hunks(&lines::split(old), &lines::split(new)) {
        counts.added += hunk.new.len();
        counts.removed += hunk.old.len();
    }
    Some(counts)
}

pub fn unified(old: &[u8], new: &[u8]) -> Option<String> {
    if !is_text(old) || !is_text(new) {
        return None;
    }
    Some(lines::unified(old, new).to_str_lossy().into_owned())
}

/// The lines of `new` that `old` has nowhere, with their numbers.
pub fn new_lines<'a>(old: &'a [u8], new: &'a [u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
    let known: HashSet<&[u8]> = old.lines().map(<[u8]>::trim_ascii).collect();
    (1..)
        .zip(new.lines().map(<[u8]>::trim_ascii))
        .filter(move |(_, line)| !line.is_empty() && !known.contains(line))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    None,
    Most,
    All,
}

/// How much `after` has lost of the work that `before` added to `base`, rather than changed it.
///
/// Judged by words, so that formatting or renaming is no loss: more than half of the words on
/// the added lines must be gone, counting only those that are new to the file if there are any.
pub fn loss(base: &[u8], before: &[u8], after: &[u8]) -> Loss {
    if !is_text(before) || !is_text(after) {
        return Loss::None;
    }

    let added: HashSet<&[u8]> = new_lines(base, before)
        .flat_map(|(_, line)| words(line))
        .collect();
    let in_base: HashSet<&[u8]> = words(base).collect();
    let new_to_file: HashSet<&[u8]> = added.difference(&in_base).copied().collect();
    let work = if new_to_file.is_empty() {
        added
    } else {
        new_to_file
    };

    let remaining: HashSet<&[u8]> = words(after).collect();
    let gone = work.difference(&remaining).count();
    if gone * 2 <= work.len() {
        Loss::None
    } else if gone < work.len() {
        Loss::Most
    } else {
        Loss::All
    }
}

/// Whether `after` still lacks a line of `base` that `before` lacked, and is no new text altogether.
pub fn keeps_a_deletion(base: &[u8], before: &[u8], after: &[u8]) -> bool {
    let still_deleted: HashSet<&[u8]> = new_lines(after, base).map(|(_, line)| line).collect();
    let has_old_lines = new_lines(b"", base).any(|(_, line)| !still_deleted.contains(line));
    has_old_lines && new_lines(before, base).any(|(_, line)| still_deleted.contains(line))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_loses_no_work_but_regenerating_does() {
        let base = b"fn a() {}\n";
        let before = b"fn a() {}\nfn refresh(token:Token){renew(token)}\n";

        assert_eq!(
            loss(
                base,
                before,
                b"fn a() {}\nfn refresh(token: Token) {\n    renew(token)\n}\n"
            ),
            Loss::None
        );
        assert_eq!(
            loss(base, before, b"fn a() {}\nfn refresh() {}\n"),
            Loss::Most
        );
        assert_eq!(
            loss(base, before, b"fn a() {}\nfn generated() {}\n"),
            Loss::All
        );
    }
}
