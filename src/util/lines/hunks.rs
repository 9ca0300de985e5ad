//! The places where two lists of lines differ.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// Of the lines that both sides begin or end with, so many are compared all the same. A hunk may
/// be moved among them, to where a person would have put it.
const CONTEXT_LINES: usize = 64;

/// The lines `old` became the lines `new`. One of the two may be empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// The same hunk, for lists that begin so many lines earlier.
    pub(super) fn offset_by(&self, old: usize, new: usize) -> Self {
        Self {
            old: self.old.start + old..self.old.end + old,
            new: self.new.start + new..self.new.end + new,
        }
    }
}

pub fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let is_same = |(one, other): &(&&[u8], &&[u8])| one == other;
    let same_start = old.iter().zip(new).take_while(is_same).count();
    let from_end = old[same_start..]
        .iter()
        .rev()
        .zip(new[same_start..].iter().rev());
    let same_end = from_end.take_while(is_same).count();

    let skipped_start = same_start.saturating_sub(CONTEXT_LINES);
    let skipped_end = same_end.saturating_sub(CONTEXT_LINES);
    let mut input = InternedInput::default();
    input.update_before(old[skipped_start..old.len() - skipped_end].iter().copied());
    input.update_after(new[skipped_start..new.len() - skipped_end].iter().copied());

    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);

    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    let found = diff.hunks().map(|hunk| Hunk {
        old: widen(hunk.before),
        new: widen(hunk.after),
    });
    found
        .map(|hunk| hunk.offset_by(skipped_start, skipped_start))
        .collect()
}
