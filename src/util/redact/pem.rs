//! Blocks between `-----BEGIN …-----` and `-----END …-----`.

use super::randomness::{has_both_cases, is_random};
use super::spans::{Span, UNLIMITED, after, is_base64_byte, next_word, run_end};

const DASHES: &str = "-----";
const MAX_TITLE_BYTES: usize = 48;
/// Between two lines of a key there may be quotes, an indent or a line's number.
const MAX_BYTES_BETWEEN_LINES: usize = 32;
/// An encrypted key has fields before its first line.
const FIELDS: [&str; 4] = ["Proc-Type:", "Version:", "Comment:", "DEK-Info:"];
const MAX_FIELDS_BYTES: usize = 200;
const MIN_LINE_BYTES: usize = 16;
const FULL_LINE_BYTES: usize = 60;

/// The private key that `word` begins. A header with no key after it is only talk of one.
pub(super) fn private_key(text: &str, word: Span) -> Option<Span> {
    let header = header_at(text, word.clone())?;
    let title = &text[header.clone()];
    if !title.contains("PRIVATE KEY") && !title.contains("Static key") {
        return None;
    }

    let end = block_end(text, header.end);
    (end > header.end).then_some(word.start..end)
}

/// The end of the certificate, public key or signature that `word` begins.
pub(super) fn public_block_end(text: &str, word: Span) -> Option<usize> {
    let header = header_at(text, word)?;
    Some(block_end(text, header.end))
}

/// The title and the closing dashes of a header.
fn header_at(text: &str, word: Span) -> Option<Span> {
    // A removed line of a diff has one more dash.
    if !text[word.clone()].ends_with("-----BEGIN") {
        return None;
    }
    let title_length = after(text, word.end, MAX_TITLE_BYTES).find(DASHES)?;
    Some(word.end..word.end + title_length + DASHES.len())
}

/// The end of the footer, or else of the last encoded line after `start`.
fn block_end(text: &str, start: usize) -> usize {
    let first_lines = after(text, start, MAX_BYTES_BETWEEN_LINES);
    let has_fields = FIELDS.iter().any(|field| first_lines.contains(field));
    let mut reach = start
        + if has_fields {
            MAX_FIELDS_BYTES
        } else {
            MAX_BYTES_BETWEEN_LINES
        };

    let mut end = start;
    let mut position = start;
    // How many words have come since the last encoded line.
    let mut other_words = 0;
    while let Some(word) = next_word(after(text, 0, reach), position) {
        let footer = after(text, word.start, MAX_TITLE_BYTES).trim_start_matches('-');
        if footer.starts_with("END ") {
            let is_whole = end > start || (other_words == 1 && !text[start..].starts_with(' '));
            return match footer.find(DASHES) {
                Some(length) if is_whole => footer_end(text, word.start, length),
                _ => end,
            };
        }

        let line_end = run_end(text, word.start, UNLIMITED, |byte| {
            is_base64_byte(byte) || byte == b'='
        });
        if is_encoded(&text[word.start..line_end], end > start && other_words == 0) {
            end = line_end;
            reach = reach.max(end + MAX_BYTES_BETWEEN_LINES);
            other_words = 0;
        } else {
            other_words += 1;
        }
        position = line_end.max(word.start + 1);
    }
    end
}

fn footer_end(text: &str, start: usize, title_length: usize) -> usize {
    run_end(text, start, MAX_TITLE_BYTES, |byte| byte == b'-') + title_length + DASHES.len()
}

fn is_encoded(line: &str, follows_encoded: bool) -> bool {
    // Keys in the DER format begin so.
    let begins_key = line.starts_with("MII");
    let ends_key = follows_encoded && line.ends_with('=');
    let is_full = line.len() >= FULL_LINE_BYTES && (has_both_cases(line) || !line.contains('/'));
    begins_key || ends_key || is_full || (line.len() >= MIN_LINE_BYTES && is_random(line))
}
