//! Shortening, quoting and listing text for people and models.

use std::borrow::Cow;
use std::fmt::Display;

const ELLIPSIS: &str = "…";

/// At most `max_bytes`, cut at a character and marked.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes.saturating_sub(ELLIPSIS.len()));
    [text[..end].trim_end(), ELLIPSIS].concat()
}

/// Keeps both ends: a request often follows a long paste.
pub fn shorten_middle(text: &str, max_bytes: usize) -> String {
    const GAP: &str = " […] ";
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let room = max_bytes.saturating_sub(GAP.len());
    let head = text.floor_char_boundary(room * 2 / 3);
    let tail = text.ceil_char_boundary(text.len() - room / 3);
    [&text[..head], GAP, &text[tail..]].concat()
}

/// Spells out characters that could move a cursor or reorder text, except those in `keep`.
pub fn escape_controls<'a>(text: &'a str, keep: &str) -> Cow<'a, str> {
    let is_unsafe = |c: char| is_layout_control(c) && !keep.contains(c);
    if !text.contains(is_unsafe) {
        return text.into();
    }

    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// A control character, a Unicode line separator, or a mark that changes the direction of text.
fn is_layout_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The words of `text` on one line of at most `max_bytes`, safe to print.
pub fn one_line(text: &str, max_bytes: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if line.len() > max_bytes {
            break;
        }
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(&escape_controls(word, ""));
    }
    shorten(&line, max_bytes)
}

/// Someone else's words as data: one line, in quotes that they cannot close.
pub fn quote(text: &str, max_bytes: usize) -> String {
    format!("\"{}\"", one_line(text, max_bytes).replace('"', "'"))
}

/// A command line in backticks.
pub fn code(text: &str, max_bytes: usize) -> String {
    format!("`{}`", one_line(text, max_bytes).replace('`', "'"))
}

/// `word` as a POSIX shell must be given it.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.replace('\0', ""), Cow::into_owned)
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b and 3 more".
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(limit)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn size(bytes: u64) -> String {
    const KIB: u64 = 1 << 10;
    const MIB: u64 = 1 << 20;
    const GIB: u64 = 1 << 30;

    match bytes {
        0..KIB => format!("{bytes} B"),
        KIB..MIB => format!("{} KiB", bytes / KIB),
        MIB..GIB => format!("{} MiB", bytes / MIB),
        _ => format!("{:.1} GiB", bytes as f64 / GIB as f64),
    }
}

/// Whether the space-separated `words` include `word`. Tables are written this way.
pub fn is_listed(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split_ascii_whitespace().any(|listed| listed == word)
}

/// The line and column, from 1, of a byte offset.
pub fn line_and_column(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
    (line, column)
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Lower-case words joined by dashes, for a file name.
pub fn slug(text: &str, max_bytes: usize) -> String {
    let lower = text.to_lowercase();
    let joined = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let cut = joined[..joined.floor_char_boundary(max_bytes)].trim_end_matches('-');
    if cut.is_empty() { "untitled" } else { cut }.to_owned()
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
