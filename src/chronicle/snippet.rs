//! Finds a query in a text, and cuts out the part around it.

use std::cmp::Reverse;
use std::ops::Range;

use crate::util::text::one_line;

pub(super) const SNIPPET_BYTES: usize = 200;
/// How much is shown before the first occurrence.
const LEAD_BYTES: usize = 60;
/// How much text a snippet is made from. It is more, since runs of white space shrink to one.
const SOURCE_BYTES: usize = 8 * SNIPPET_BYTES;
const MAX_OCCURRENCES_PER_WORD: usize = 20;

/// Where the query, or else its words, stand in `text`.
pub fn occurrences(text: &str, query: &str) -> Vec<Range<usize>> {
    let text = text.to_ascii_lowercase();
    let query = query.trim().to_ascii_lowercase();
    if query.is_empty() {
        return Vec::new();
    }

    let whole = find_all(&text, [query.as_str()]);
    if !whole.is_empty() {
        return whole;
    }
    let words = query.split(|c: char| !c.is_alphanumeric());
    find_all(&text, words.filter(|word| word.len() > 1))
}

/// The places of `words`, in order. Of two that overlap, the earlier or else the longer is kept.
fn find_all<'a>(text: &str, words: impl IntoIterator<Item = &'a str>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for word in words {
        for (start, _) in text.match_indices(word).take(MAX_OCCURRENCES_PER_WORD) {
            found.push(start..start + word.len());
        }
    }

    found.sort_by_key(|range| (range.start, Reverse(range.end)));
    found.dedup_by(|next, kept| next.start < kept.end);
    found
}

pub(super) fn snippet(text: &str, query: &str) -> String {
    let occurrences = occurrences(text, query);
    let first = occurrences.first().map_or(0, |range| range.start);
    let start = text.floor_char_boundary(first.saturating_sub(LEAD_BYTES));
    let end = text.floor_char_boundary(start + SOURCE_BYTES + query.len());

    let line = one_line(&text[start..end], SNIPPET_BYTES + query.len());
    if start > 0 {
        format!("…{line}")
    } else {
        line
    }
}
