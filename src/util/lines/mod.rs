//! Comparing and merging texts line by line. A line is bytes, and includes its line end.

mod hunks;
mod merge;
mod parts;
mod slide;
mod unified;

use std::borrow::Cow;

use bstr::ByteSlice;

pub use hunks::hunks;
pub use merge::{LineConflict, OnConflict, merge};
pub use parts::{Part, parts};
pub use unified::unified;

pub fn split(text: &[u8]) -> Vec<&[u8]> {
    text.lines_with_terminator().collect()
}

/// The line end that `text` begins with, or `None` if it has only one line.
pub fn line_end_of(text: &[u8]) -> Option<&'static [u8]> {
    let first = &text[..text.find_byte(b'\n')?];
    Some(if first.ends_with(b"\r") {
        b"\r\n"
    } else {
        b"\n"
    })
}

pub fn lacks_last_line_end(text: &[u8]) -> bool {
    !text.is_empty() && !text.ends_with(b"\n")
}

/// `text` with a line end after its last line too. Adding a line below that one then leaves it
/// unchanged, as a person sees it.
pub fn terminated<'a>(text: &'a [u8], line_end: &[u8]) -> Cow<'a, [u8]> {
    if lacks_last_line_end(text) {
        [text, line_end].concat().into()
    } else {
        text.into()
    }
}

pub fn remove_last_line_end(text: &mut Vec<u8>) {
    if text.pop_if(|last| *last == b'\n').is_some() {
        text.pop_if(|last| *last == b'\r');
    }
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

#[cfg(test)]
mod tests;
