//! Looking for a recent line of a transcript without reading the whole of it.

use std::path::Path;

use memchr::{memchr, memmem, memrchr};

use crate::util::disk;

const WINDOWS: [u64; 5] = [4 << 10, 32 << 10, 128 << 10, 1 << 20, 8 << 20];

pub(super) enum Found<T> {
    It(T),
    /// Look further back.
    NotYet,
    Nothing,
}

/// Gives `search` ever longer tails of the file.
pub(super) fn search_tail<T>(path: &Path, search: impl Fn(&[u8]) -> Found<T>) -> Option<T> {
    let (file, size) = disk::open_regular(path).ok()?;
    for window in WINDOWS {
        match search(&disk::read_range(&file, size.saturating_sub(window), size).ok()?) {
            Found::It(value) => return Some(value),
            Found::NotYet if window < size => {}
            _ => break,
        }
    }
    None
}

/// The lines that contain `needle`, the last first.
pub(super) fn lines_with<'a>(
    mut text: &'a [u8],
    needle: &'a [u8],
) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        let at = memmem::rfind(text, needle).filter(|_| !text.is_empty())?;
        let start = memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let line =
            &text[start..memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline)];
        text = &text[..start];
        Some(line)
    })
}
