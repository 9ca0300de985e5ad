//! Taking a change back out of a text that has changed again since.
//!
//! This is a merge of three texts. `base` is what the change left, `wanted` is what it found, and
//! `current` is the text now. Unlike git's merge, it finds no conflict between neighbouring lines,
//! or in a change that only moves whitespace.

use std::ops::Range;

use bstr::ByteSlice;

use super::hunks::{Hunk, hunks};
use super::parts::{Part, parts};
use super::slide::slide_apart;
use super::{lacks_last_line_end, line_end_of, remove_last_line_end, split, terminated};

/// What becomes of lines that both sides have changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnConflict {
    KeepCurrent,
    TakeWanted,
    /// Both, between git's conflict markers.
    Mark,
}

#[derive(Debug)]
pub struct LineConflict {
    pub base: Vec<Vec<u8>>,
    pub current: Vec<Vec<u8>>,
    /// Where it begins in the current text, counted from 1.
    pub line: usize,
}

pub struct Merged {
    pub text: Vec<u8>,
    pub conflicts: Vec<LineConflict>,
}

pub fn merge(base: &[u8], current: &[u8], wanted: &[u8], on_conflict: OnConflict) -> Merged {
    let texts = [current, base, wanted];
    let line_end = texts.into_iter().find_map(line_end_of).unwrap_or(b"\n");
    let lacks_line_end = if lacks_last_line_end(base) == lacks_last_line_end(current) {
        lacks_last_line_end(wanted)
    } else {
        lacks_last_line_end(current)
    };

    let old_line_end = line_end_of(base).unwrap_or(line_end);
    let base = terminated(base, old_line_end);
    let current = terminated(current, line_end);
    let wanted = terminated(wanted, old_line_end);

    let merger = Merger {
        base: split(&base),
        current: split(&current),
        wanted: split(&wanted),
        old_line_end,
        line_end,
        on_conflict,
    };
    let mut merged = merger.merge();
    if lacks_line_end {
        remove_last_line_end(&mut merged.text);
    }
    merged
}

/// The parts of both sides that overlap each other, or one part that overlaps none.
#[derive(Default)]
struct Region {
    base: Range<usize>,
    /// Changes from `base` to `current`.
    later: Vec<Part>,
    /// Changes from `base` to `wanted`.
    reverting: Vec<Part>,
}

struct Merger<'a> {
    base: Vec<&'a [u8]>,
    current: Vec<&'a [u8]>,
    wanted: Vec<&'a [u8]>,
    old_line_end: &'a [u8],
    line_end: &'a [u8],
    on_conflict: OnConflict,
}

impl Merger<'_> {
    fn merge(&self) -> Merged {
        let mut later: Vec<Hunk> = hunks(&self.base, &self.current);
        let mut reverting: Vec<Hunk> = hunks(&self.base, &self.wanted);
        slide_apart(&self.base, &self.current, &mut later, &mut reverting);
        let later = parts(&self.base, &self.current, &later);
        let reverting = parts(&self.base, &self.wanted, &reverting);

        let mut merged = Merged {
            text: Vec::new(),
            conflicts: Vec::new(),
        };
        let mut position = 0;
        for region in regions(later, removals_line_by_line(reverting)) {
            merged
                .text
                .extend(self.base[position..region.base.start].concat());
            position = region.base.end;
            self.resolve(&region, &mut merged);
        }
        merged.text.extend(self.base[position..].concat());
        merged
    }

    fn resolve(&self, region: &Region, merged: &mut Merged) {
        let current = self.side(region, &region.later, &self.current).concat();
        let wanted = self.side(region, &region.reverting, &self.wanted);
        let wanted = self.restyled(&wanted, region);

        let only_reformats = region.reverting.iter().all(|part| part.is_reformat);
        let is_typed_again =
            region.base.is_empty() && has_lines(&current, &wanted) && self.is_distinctive(&wanted);
        let text = if region.later.is_empty() {
            wanted
        } else if only_reformats || current == wanted || is_typed_again {
            current
        } else if region.base.is_empty() && current.starts_with(&wanted) {
            // Such a line opens what follows it, as `#[test]` does, so it stays next to that.
            [current, wanted].concat()
        } else if is_compatible(region) {
            self.combined(region)
        } else {
            merged.conflicts.push(self.conflict(region));
            match self.on_conflict {
                OnConflict::KeepCurrent => current,
                OnConflict::TakeWanted => wanted,
                OnConflict::Mark => self.marked(&current, &wanted),
            }
        };
        merged.text.extend(text);
    }

    /// A line such as `}` or `#[test]` in someone's new code is not the removed one typed again.
    fn is_distinctive(&self, text: &[u8]) -> bool {
        let is_word = |line: &[u8]| {
            line.iter()
                .any(|byte| !byte.is_ascii_punctuation() && !byte.is_ascii_whitespace())
        };
        split(text)
            .into_iter()
            .any(|line| is_word(line) && !self.base.contains(&line))
    }

    /// The region's lines on one side, given that side's parts and all its lines.
    fn side<'s>(&'s self, region: &Region, parts: &[Part], lines: &[&'s [u8]]) -> Vec<&'s [u8]> {
        let mut side = Vec::new();
        let mut position = region.base.start;
        for part in parts {
            side.extend(&self.base[position..part.old.start]);
            side.extend(&lines[part.new.clone()]);
            position = part.old.end;
        }
        side.extend(&self.base[position..region.base.end]);
        side
    }

    /// Both sides' changes. A reformatting of these lines is given up, but for its indentation.
    fn combined(&self, region: &Region) -> Vec<u8> {
        let later = region.later.iter().filter(|part| !part.is_reformat);
        let mut changes: Vec<(&Range<usize>, Vec<u8>)> = Vec::new();
        for part in &region.reverting {
            changes.push((
                &part.old,
                self.restyled(&self.wanted[part.new.clone()], region),
            ));
        }
        changes.extend(later.map(|part| (&part.old, self.current[part.new.clone()].concat())));
        changes.sort_by_key(|(old, _)| (old.start, old.end));

        let mut text = Vec::new();
        let mut position = region.base.start;
        for (old, new) in changes {
            text.extend(self.restyled(&self.base[position..old.start.max(position)], region));
            text.extend(new);
            position = position.max(old.end);
        }
        text.extend(self.restyled(&self.base[position..region.base.end], region));
        text
    }

    /// Older `lines`, with the line end that the text has now and the region's new indentation.
    fn restyled(&self, lines: &[&[u8]], region: &Region) -> Vec<u8> {
        let reformat = region.later.iter().find(|part| part.is_reformat);
        let old_indent = reformat.map_or(&[][..], |part| indent_of(self.base[part.old.start]));
        let indent = reformat.map_or(&[][..], |part| indent_of(self.current[part.new.start]));

        let mut text = Vec::new();
        for line in lines {
            match line.strip_prefix(old_indent) {
                Some(rest) if !rest.trim_ascii().is_empty() => text.extend([indent, rest].concat()),
                _ => text.extend_from_slice(line),
            }
            if self.old_line_end != self.line_end {
                remove_last_line_end(&mut text);
                text.extend_from_slice(self.line_end);
            }
        }
        text
    }

    fn conflict(&self, region: &Region) -> LineConflict {
        let owned =
            |lines: &[&[u8]]| -> Vec<Vec<u8>> { lines.iter().map(|line| line.to_vec()).collect() };
        let mut conflict = LineConflict {
            base: Vec::new(),
            current: Vec::new(),
            line: region.later[0].new.start + 1,
        };
        for part in region.later.iter().filter(|part| !part.is_reformat) {
            conflict.base.extend(owned(&self.base[part.old.clone()]));
            conflict
                .current
                .extend(owned(&self.current[part.new.clone()]));
        }
        conflict
    }

    fn marked(&self, current: &[u8], wanted: &[u8]) -> Vec<u8> {
        let line = |marker: &str| [marker.as_bytes(), self.line_end].concat();
        let pieces = [
            &line("<<<<<<< now"),
            current,
            &line("======="),
            wanted,
            &line(">>>>>>> before"),
        ];
        pieces.concat()
    }
}

fn indent_of(line: &[u8]) -> &[u8] {
    let width = line.iter().take_while(|byte| b" \t".contains(byte)).count();
    &line[..width]
}

fn has_lines(text: &[u8], lines: &[u8]) -> bool {
    text.starts_with(lines) || text.contains_str([b"\n", lines].concat())
}

/// One changed line in a long block that is to go then makes a conflict of that line alone.
fn removals_line_by_line(parts: Vec<Part>) -> Vec<Part> {
    let mut finer = Vec::new();
    for part in parts {
        if part.new.is_empty() {
            let one_line = |line: usize| Part {
                old: line..line + 1,
                ..part.clone()
            };
            finer.extend(part.old.clone().map(one_line));
        } else {
            finer.push(part);
        }
    }
    finer
}

fn regions(later: Vec<Part>, reverting: Vec<Part>) -> Vec<Region> {
    let later = later.into_iter().map(|part| (part, true));
    let mut all: Vec<(Part, bool)> = later
        .chain(reverting.into_iter().map(|part| (part, false)))
        .collect();
    all.sort_by_key(|(part, _)| (part.old.start, part.old.end));

    let mut regions: Vec<Region> = Vec::new();
    for (part, is_later) in all {
        // Two insertions at one place are looked at together, since they may be the same.
        let overlaps =
            |region: &mut Region| part.old.start < region.base.end || part.old == region.base;
        let mut region = regions.pop_if(overlaps).unwrap_or_else(|| Region {
            base: part.old.clone(),
            ..Region::default()
        });
        region.base.end = region.base.end.max(part.old.end);
        if is_later {
            region.later.push(part);
        } else {
            region.reverting.push(part);
        }
        regions.push(region);
    }
    regions
}

/// Whether no line has been given two different contents. A line may be removed on both sides.
fn is_compatible(region: &Region) -> bool {
    let replaces = |part: &Part| !part.old.is_empty() && !part.new.is_empty();
    let reverting_replaces = region.reverting.iter().any(replaces);
    region.later.iter().all(|part| {
        part.is_reformat || part.old.is_empty() || (part.new.is_empty() && !reverting_replaces)
    })
}
