//! Removes secrets from text before it is stored or shown.
//!
//! One pass over words, because compiling a set of regular expressions would cost a hook more than
//! all its other work. Each word looks only a bounded way around itself, so the pass is linear.
//!
//! | A secret is known by | Example | File |
//! |---|---|---|
//! | Its prefix | `ghp_…` | `tokens.rs` |
//! | Being long and random | 24 random letters and digits | `unlabelled.rs` |
//! | Its label and its value together | `DB_PASSWORD=…`, but not `SORT_KEY=name` | `labels.rs` |
//! | Looking like a password, near talk of a login | `login("bob", "…")` | `passwords.rs` |
//! | Its place in a command | `mysql -p…` | `commands.rs` |
//! | Its place in a URL or a header | `://user:…@` | `http.rs` |
//! | The block around it | `-----BEGIN … PRIVATE KEY-----` | `pem.rs` |

mod commands;
mod http;
mod labels;
mod names;
mod passwords;
mod pem;
mod randomness;
mod spans;
mod ties;
mod tokens;
mod unlabelled;
mod values;

use std::borrow::Cow;

use serde_json::Value;

use super::text::shorten_middle;
use spans::{Span, next_word};
use unlabelled::Verdict;

pub const MARK: &str = "[redacted]";
/// Far more than the longest secret.
const MAX_EXAMINED_BYTES: usize = 1 << 20;

pub fn redact(text: &str) -> Cow<'_, str> {
    replace_secrets(text, |_| MARK.into())
}

/// A secret of several lines gets a mark on each, so that the lines keep their numbers.
pub fn redact_keeping_lines(text: &str) -> Cow<'_, str> {
    replace_secrets(text, |secret| {
        vec![MARK; secret.split('\n').count()].join("\n").into()
    })
}

fn replace_secrets(text: &str, mark_for: fn(&str) -> Cow<'static, str>) -> Cow<'_, str> {
    let mut secrets = find_secrets(text);
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_unstable_by_key(|secret| secret.start);

    let mut clean = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    let mut secrets = secrets.into_iter().peekable();
    while let Some(mut secret) = secrets.next() {
        // Secrets that overlap get one mark.
        while let Some(next) = secrets.next_if(|next| next.start < secret.end) {
            secret.end = secret.end.max(next.end);
        }
        clean.push_str(&text[copied_up_to..secret.start]);
        copied_up_to = secret.end;
        clean.push_str(&mark_for(&text[secret]));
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

fn find_secrets(text: &str) -> Vec<Span> {
    let mut secrets: Vec<Span> = Vec::new();
    // What is random before this position is known to be no secret, such as a certificate.
    let mut public_up_to = 0;

    let mut position = 0;
    while let Some(word) = next_word(text, position) {
        position = word.end;
        if is_plain_word(text, &word) {
            continue;
        }

        if let Some(secret) = secret_by_context(text, word.clone())
            && !text[secret.start..].starts_with(MARK)
        {
            secrets.push(secret);
        }

        let is_covered = secrets
            .last()
            .is_some_and(|last| last.contains(&word.start));
        if !is_covered && word.start >= public_up_to {
            match unlabelled::judge(text, word.clone()) {
                Verdict::Secret(secret) => secrets.push(secret),
                Verdict::PublicUpTo(end) => public_up_to = end,
                Verdict::Ordinary => {}
            }
        }

        // A secret that lies further on is not skipped to, since another may stand before it.
        if let Some(last) = secrets.last()
            && last.start <= position
        {
            position = position.max(last.end);
        }
    }
    secrets
}

/// Whether `word` is a short one of prose, which neither begins nor introduces a secret. Most are.
fn is_plain_word(text: &str, word: &Span) -> bool {
    let letters = &text[word.clone()];
    text[word.end..].starts_with([' ', '\n'])
        && letters.len() < unlabelled::MIN_FAIR_RUN_BYTES
        && letters.bytes().all(|byte| byte.is_ascii_lowercase())
        && !names::is_label_word(letters)
        && !commands::is_command_word(letters)
}

/// The secret that `word` begins or introduces.
fn secret_by_context(text: &str, word: Span) -> Option<Span> {
    pem::private_key(text, word.clone())
        .or_else(|| tokens::known_token(text, word.clone()))
        .or_else(|| http::secret_after(text, word.clone()))
        .or_else(|| commands::secret_after(text, word.clone()))
        .or_else(|| labels::labelled_value(text, word.clone()))
        .or_else(|| passwords::password_at(text, word))
}

#[cfg(test)]
mod tests;
