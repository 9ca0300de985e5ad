//! Removes secrets from text before it is stored or shown.
//!
//! One linear pass over words, because compiling a set of regular expressions would cost a hook
//! more than all its other work. A secret is known by its own shape (`ghp_…`) or by what stands
//! before it (`password=`, `Bearer `, `://user:`). Entropy is not used, because commit ids and
//! other hashes must stay whole.

mod context;
mod labels;
mod tokens;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::text::shorten_middle;
use values::{UNLIMITED, is_word_byte, run_end};

pub const MARK: &str = "[redacted]";
/// Far more than the longest secret.
const MAX_EXAMINED_BYTES: usize = 1 << 20;

pub fn redact(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut clean = String::new();
    let mut copied_up_to = 0;

    let mut index = 0;
    while index < bytes.len() {
        if !is_word_byte(bytes[index]) {
            // The letter of an escape such as `\n` does not belong to the next word.
            let is_escape =
                bytes[index] == b'\\' && matches!(bytes.get(index + 1), Some(b'n' | b't'));
            index += if is_escape { 2 } else { 1 };
            continue;
        }

        let word = index..run_end(text, index, UNLIMITED, is_word_byte);
        index = word.end;
        if let Some(secret) = secret_at(text, word)
            && !text[secret.start..].starts_with(MARK)
        {
            clean.push_str(&text[copied_up_to..secret.start]);
            clean.push_str(MARK);
            copied_up_to = secret.end;
            index = secret.end;
        }
    }

    if copied_up_to == 0 {
        return text.into();
    }
    (clean + &text[copied_up_to..]).into()
}

/// Redacts first, so that a cut cannot leave part of a secret unrecognised.
pub fn redact_and_shorten(text: &str, max_bytes: usize) -> String {
    // Of a huge paste, the middle is far from anything that is kept, and is not worth reading.
    let text = shorten_middle(text, MAX_EXAMINED_BYTES.max(max_bytes));
    shorten_middle(redact(&text).trim(), max_bytes)
}

/// Passes each string in `value` through `clean`, which is one of the functions above.
pub fn redact_strings(value: &mut Value, clean: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = clean(text),
        Value::Array(items) => {
            for item in items {
                redact_strings(item, clean);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                redact_strings(field, clean);
            }
        }
        _ => {}
    }
}

/// The secret that `word` begins or introduces.
fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    context::secret_after(text, word.clone())
        .or_else(|| tokens::known_token(text, word.clone()))
        .or_else(|| labels::labelled_value(text, word))
}

#[cfg(test)]
mod tests;
