//! Looking for a recent line of a transcript without reading the whole of it.

use std::iter;
use std::path::Path;

use memchr::{memchr, memmem, memrchr};

use crate::util::disk;

const TAIL_LENGTHS: [u64; 5] = [4 << 10, 32 << 10, 128 << 10, 1 << 20, 8 << 20];

/// What a search made of one tail.
pub(in crate::host) enum TailSearch<T> {
    Found(T),
    LookFurtherBack,
    GiveUp,
}

/// Gives `search` ever longer tails of the file.
///
/// A transcript that cannot be read gives `None` too: hosts need not keep one, so every caller
/// already does without.
pub(in crate::host) fn search_tail<T>(
    path: &Path,
    search: impl Fn(&[u8]) -> TailSearch<T>,
) -> Option<T> {
    let (file, size) = disk::open_regular(path).ok()?;

    for length in TAIL_LENGTHS {
        let tail = disk::read_range(&file, size.saturating_sub(length), size).ok()?;
        match search(&tail) {
            TailSearch::Found(value) => return Some(value),
            TailSearch::LookFurtherBack if length < size => {}
            TailSearch::LookFurtherBack | TailSearch::GiveUp => return None,
        }
    }
    None
}

/// The lines that contain `needle`, the last first.
pub(in crate::host) fn lines_with<'a>(
    mut text: &'a [u8],
    needle: &'a [u8],
) -> impl Iterator<Item = &'a [u8]> {
    iter::from_fn(move || {
        // An empty needle would match an empty text for ever.
        if text.is_empty() {
            return None;
        }

        let at = memmem::rfind(text, needle)?;
        let start = memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline);

        let line = &text[start..end];
        text = &text[..start];
        Some(line)
    })
}
