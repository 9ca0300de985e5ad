//! Finding the lines of some other content, such as `HEAD`'s or the index's, in a file's history.
//!
//! That content may never have been on disk, as after `stage`. A plain diff with the history would
//! pair its braces and blank lines with anybody's, so each of those goes with the lines that were
//! written and removed together with it.

use std::collections::{HashMap, HashSet};

use super::history::{LineHistory, LineId};
use crate::util::lines;

/// A line of the history, of the other content, or of both.
pub(super) enum Aligned {
    OnlyInHistory(LineId),
    /// By its position there.
    OnlyInOther(usize),
    Both(LineId, usize),
}

pub(super) fn align(history: &LineHistory, other: &[&[u8]]) -> Vec<Aligned> {
    let all: Vec<LineId> = history.in_order().collect();
    let texts: Vec<&[u8]> = all.iter().map(|id| &*history.lines[*id].text).collect();

    let likely = likely_positions(history, &all, other);
    let likely_texts: Vec<&[u8]> = likely.iter().map(|position| texts[*position]).collect();
    let anchors = equal_pairs(&likely_texts, other).into_iter();
    let anchors = anchors.map(|(index, in_other)| (likely[index], in_other));

    // Between the lines that were found where they were expected, any equal line will do.
    let mut pairs = Vec::new();
    let mut from = (0, 0);
    for anchor in anchors.chain([(all.len(), other.len())]) {
        if from.0 < anchor.0 && from.1 < anchor.1 {
            let between = equal_pairs(&texts[from.0..anchor.0], &other[from.1..anchor.1]);
            pairs.extend(
                between
                    .into_iter()
                    .map(|pair| (from.0 + pair.0, from.1 + pair.1)),
            );
        }
        pairs.push(anchor);
        from = (anchor.0 + 1, anchor.1 + 1);
    }

    let mut aligned = Vec::new();
    let mut from = (0, 0);
    for (position, in_other) in pairs {
        aligned.extend((from.1..in_other).map(Aligned::OnlyInOther));
        aligned.extend(
            all[from.0..position]
                .iter()
                .copied()
                .map(Aligned::OnlyInHistory),
        );
        aligned.extend(all.get(position).map(|id| Aligned::Both(*id, in_other)));
        from = (position + 1, in_other + 1);
    }
    aligned
}

/// The positions in `all` of the lines that `other` probably has.
fn likely_positions(history: &LineHistory, all: &[LineId], other: &[&[u8]]) -> Vec<usize> {
    let in_other: HashSet<&[u8]> = other.iter().copied().collect();
    let mut occurrences: HashMap<&[u8], usize> = HashMap::new();
    for id in all {
        *occurrences.entry(&history.lines[*id].text).or_default() += 1;
    }

    let is_in_other = |id: LineId| {
        let text = &*history.lines[id].text;
        let is_unique = occurrences[text] == 1 && !lines::is_blank(text);
        is_unique.then(|| in_other.contains(text))
    };
    let lifetime = |id: LineId| {
        let line = &history.lines[id];
        let step_of = |replacement: usize| history.replacements[replacement].step;
        (step_of(line.added_in), line.removed_in.map(step_of))
    };

    let mut votes: HashMap<(usize, Option<usize>), isize> = HashMap::new();
    for id in all {
        if let Some(is_there) = is_in_other(*id) {
            *votes.entry(lifetime(*id)).or_default() += if is_there { 1 } else { -1 };
        }
    }

    let is_likely = |id: LineId| {
        let is_original = lifetime(id).0 == 0;
        let by_vote = || {
            votes
                .get(&lifetime(id))
                .map_or(is_original, |votes| *votes > 0)
        };
        is_in_other(id).unwrap_or_else(by_vote)
    };
    (0..all.len())
        .filter(|position| is_likely(all[*position]))
        .collect()
}

/// The positions of the lines that a diff leaves unchanged.
fn equal_pairs(one: &[&[u8]], other: &[&[u8]]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut from = (0, 0);
    for hunk in lines::hunks(one, other) {
        pairs.extend((from.0..hunk.old.start).zip(from.1..));
        from = (hunk.old.end, hunk.new.end);
    }
    pairs.extend((from.0..one.len()).zip(from.1..));
    pairs
}
