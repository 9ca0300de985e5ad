//! Comparing two contents line by line.

use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use bstr::ByteSlice;
use serde::Serialize;
use similar::{DiffTag, TextDiff};

/// Larger contents are described by their size alone.
pub const MAX_DIFF_BYTES: u64 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

impl fmt::Display for LineCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("+{} -{}", self.added, self.removed))
    }
}

pub fn is_text(bytes: &[u8]) -> bool {
    bytes.len() as u64 <= MAX_DIFF_BYTES && !bytes[..bytes.len().min(8_000)].contains(&0)
}

/// Past the time limit the result is still a true diff, only not the shortest.
fn diff<'a>(old: &'a [u8], new: &'a [u8]) -> Option<TextDiff<'a, 'a, [u8]>> {
    (is_text(old) && is_text(new)).then(|| {
        TextDiff::configure()
            .timeout(Duration::from_millis(50))
            .diff_lines(old, new)
    })
}

/// `None` for binary or very large contents.
pub fn count_lines(old: &[u8], new: &[u8]) -> Option<LineCounts> {
    let diff = diff(old, new)?;
    let changes = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    Some(changes.fold(
        LineCounts {
            added: 0,
            removed: 0,
        },
        |sum, op| LineCounts {
            added: sum.added + op.new_range().len(),
            removed: sum.removed + op.old_range().len(),
        },
    ))
}

pub fn unified(old: &[u8], new: &[u8]) -> Option<String> {
    Some(diff(old, new)?.unified_diff().to_string())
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
    fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
    }
    if !is_text(before) || !is_text(after) {
        return Loss::None;
    }
    let (old, remaining): (HashSet<&[u8]>, HashSet<&[u8]>) =
        (words(base).collect(), words(after).collect());
    let added: HashSet<&[u8]> = new_lines(base, before)
        .flat_map(|(_, line)| words(line))
        .collect();
    let fresh: HashSet<&[u8]> = added.difference(&old).copied().collect();
    let telling = if fresh.is_empty() { added } else { fresh };
    match telling.difference(&remaining).count() {
        gone if gone * 2 <= telling.len() => Loss::None,
        gone if gone < telling.len() => Loss::Most,
        _ => Loss::All,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_loses_no_work_but_regenerating_does() {
        let (base, before) = (
            b"fn a() {}\n",
            b"fn a() {}\nfn refresh(token:Token){renew(token)}\n",
        );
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
