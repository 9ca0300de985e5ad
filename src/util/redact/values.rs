//! Finding where a word or a value ends. Every position is a byte offset into the whole text.

use std::ops::Range;

pub(super) const UNLIMITED: usize = usize::MAX;

/// These bound how far each word looks ahead, which keeps the pass linear.
pub(super) const MAX_VALUE_BYTES: usize = 4_096;
pub(super) const MAX_GAP_BYTES: usize = 8;

/// A table, because this is asked of every byte of every text.
const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        index += 1;
    }
    table
};

pub(super) fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[byte as usize]
}

/// The end of the run of at most `limit` bytes that `belongs` accepts.
pub(super) fn run_end(
    text: &str,
    start: usize,
    limit: usize,
    belongs: impl Fn(u8) -> bool,
) -> usize {
    let bytes = text.as_bytes()[start..].iter().take(limit);
    start + bytes.take_while(|byte| belongs(**byte)).count()
}

/// Unlike a word of prose, it has a digit or a capital after its first character.
pub(super) fn is_random(value: &str, min_length: usize) -> bool {
    let mut rest = value.bytes().skip(1);
    value.len() >= min_length && rest.any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

/// The quoted or bare value that follows `start`, after any spaces.
pub(super) fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    let mut start = run_end(text, start, MAX_GAP_BYTES, |byte| b" \t\\".contains(&byte));

    let first = *text.as_bytes().get(start)?;
    let end = if matches!(first, b'"' | b'\'' | b'`') {
        start += 1;
        run_end(text, start, MAX_VALUE_BYTES, |byte| {
            byte != first && byte != b'\n'
        })
    } else {
        run_end(text, start, MAX_VALUE_BYTES, |byte| {
            byte > b' ' && !b"\"'`,;\\".contains(&byte)
        })
    };

    // In JSON within JSON, a backslash stands before the closing quote.
    let value = text[start..text.floor_char_boundary(end)].trim_end_matches('\\');
    if value.is_empty() {
        return None;
    }
    Some(start..start + value.len())
}
