//! Finding where a word or a value ends. Every position is a byte offset into the whole text.

pub(super) type Span = std::ops::Range<usize>;

pub(super) const UNLIMITED: usize = usize::MAX;

/// These bound how far each word looks, which keeps the pass linear.
pub(super) const MAX_VALUE_BYTES: usize = 200;
pub(super) const MAX_GAP_BYTES: usize = 40;

pub(super) const QUOTES: [char; 3] = ['"', '\'', '`'];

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

pub(super) fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The first run of letters, digits, dashes and underscores from `start` on.
pub(super) fn next_word(text: &str, mut start: usize) -> Option<Span> {
    let bytes = text.as_bytes();
    while !is_word_byte(*bytes.get(start)?) {
        // The letter of an escape such as `\n` does not belong to the next word.
        let is_escape =
            bytes[start] == b'\\' && matches!(bytes.get(start + 1), Some(b'n' | b'r' | b't'));
        start += if is_escape { 2 } else { 1 };
    }
    Some(start..run_end(text, start, UNLIMITED, is_word_byte))
}

/// The end of the run of at most `limit` bytes that `belongs` accepts.
pub(super) fn run_end(
    text: &str,
    start: usize,
    limit: usize,
    belongs: impl Fn(u8) -> bool,
) -> usize {
    let bytes = text.as_bytes()[start..].iter().take(limit);
    text.floor_char_boundary(start + bytes.take_while(|byte| belongs(**byte)).count())
}

/// The start of the run of at most `limit` bytes that `belongs` accepts.
pub(super) fn run_start(
    text: &str,
    end: usize,
    limit: usize,
    belongs: impl Fn(u8) -> bool,
) -> usize {
    let bytes = text.as_bytes()[..end].iter().rev().take(limit);
    text.ceil_char_boundary(end - bytes.take_while(|byte| belongs(**byte)).count())
}

pub(super) fn skip_blanks(text: &str, start: usize) -> usize {
    run_end(text, start, MAX_GAP_BYTES, is_blank)
}

/// At most `limit` bytes that end at `end`.
pub(super) fn before(text: &str, end: usize, limit: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(limit))..end]
}

/// At most `limit` bytes from `start` on.
pub(super) fn after(text: &str, start: usize, limit: usize) -> &str {
    &text[start..text.floor_char_boundary(start.saturating_add(limit))]
}

/// The word that ends at `end`, or before the bytes of `gap` that end there. It may be empty.
pub(super) fn word_before<'a>(text: &'a str, end: usize, gap: &[u8]) -> &'a str {
    let end = run_start(text, end, MAX_GAP_BYTES, |byte| gap.contains(&byte));
    &text[run_start(text, end, MAX_GAP_BYTES, is_word_byte)..end]
}

/// The quoted or bare value that follows `start`, without its quotes.
pub(super) fn value_at(text: &str, start: usize) -> Option<Span> {
    // In JSON within JSON, a backslash stands before each quote.
    let opening = skip_blanks(text, start);
    let quote_at = run_end(text, opening, MAX_GAP_BYTES, |byte| byte == b'\\');

    let value = match *text.as_bytes().get(quote_at)? {
        quote @ (b'"' | b'\'' | b'`') => quoted_value(text, quote_at + 1, quote),
        _ => bare_value(text, opening),
    };
    (!value.is_empty()).then_some(value)
}

fn quoted_value(text: &str, start: usize, quote: u8) -> Span {
    let end = run_end(text, start, MAX_VALUE_BYTES, |byte| {
        byte != quote && byte != b'\n' && byte != b'\r'
    });
    start..start + text[start..end].trim_end_matches('\\').len()
}

fn bare_value(text: &str, start: usize) -> Span {
    let end = run_end(text, start, MAX_VALUE_BYTES, |byte| {
        byte > b' ' && !b"\"'`,;\\".contains(&byte)
    });
    let mut value = &text[start..end];
    if let Some((inner, _)) = value.split_once("</") {
        value = inner;
    }

    // A bracket or a full stop at the end belongs to the text around the value.
    let has_own_brackets = value.contains(['(', '[', '{']);
    if !has_own_brackets {
        value = value.trim_end_matches([')', ']', '}', '.', ':', '。']);
    }
    start..start + value.len()
}

pub(super) fn is_quoted(text: &str, value: &Span) -> bool {
    text[..value.start].ends_with(QUOTES)
}

/// The value after `previous` and its closing quote.
pub(super) fn next_value(text: &str, previous: &Span) -> Option<Span> {
    let has_closing_quote = text[previous.end..].starts_with(QUOTES);
    value_at(text, previous.end + usize::from(has_closing_quote))
}

/// A secret that was cut off at `MAX_VALUE_BYTES`, with its rest.
pub(super) fn whole_secret(text: &str, secret: Span) -> Span {
    if secret.len() < MAX_VALUE_BYTES {
        return secret;
    }
    let end = run_end(text, secret.end, UNLIMITED, |byte| {
        byte > b' ' && !b"\"'`,;\\<".contains(&byte)
    });
    secret.start..end
}
