//! Secrets that are known by their label, as in `password=…`.

use std::ops::Range;

use super::values::{MAX_GAP_BYTES, MAX_VALUE_BYTES, is_random, run_end, value_at};
use crate::util::text::is_listed;

/// A name that ends in one of these, ignoring case and separators, labels a secret.
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "keybase",
    "credential",
    "credentials",
    "cookie",
];
const SECRET_SUFFIXES: &[&str] = &[
    "_KEY", "_PASS", "_PWD", "_PAT", "_AUTH", "_auth", "_pass", "_pwd",
];

/// Every secret name ends in one of these letters. Testing that first spares most words the rest.
const LAST_LETTERS: &[u8] = b"dehlnsty";
const MIN_NAME_BYTES: usize = 5;

const SEPARATORS: [&str; 5] = ["=>", ":=", "=", ":", "is "];

/// What follows a label in source code.
const KEYWORDS: &str = "true false null none None nil string String str";

/// The least length of a secret. The less else there is to tell it by, the longer it must be.
const MIN_ASSIGNED: usize = 4;
const MIN_WITH_DIGIT: usize = 6;
const MIN_IN_PROSE: usize = 7;
const MIN_PASSWORD: usize = 8;
const MIN_WITHOUT_SIGNS: usize = 20;

/// A value that follows a secret name.
struct Labelled<'a> {
    name: &'a str,
    separator: Option<&'static str>,
    value: &'a str,
    is_quoted: bool,
    is_single_quoted: bool,
    /// `name=value` without spaces, as in an environment file or a URL.
    is_assignment: bool,
}

/// The value in `name=value`, `"name": "value"`, `--name value` or "the name is value".
pub(super) fn labelled_value(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let last_letter = name.as_bytes().last()?.to_ascii_lowercase();
    if name.len() < MIN_NAME_BYTES || !LAST_LETTERS.contains(&last_letter) {
        return None;
    }

    let gap_end = run_end(text, word.end, MAX_GAP_BYTES, |byte| {
        b"\\\"' \t".contains(&byte)
    });
    let has_gap = gap_end > word.end;
    let separator = SEPARATORS
        .into_iter()
        .find(|mark| text[gap_end..].starts_with(mark));
    if (separator.is_none() && !has_gap) || !is_secret_name(name) {
        return None;
    }

    let label_end = separator.map_or(word.end, |mark| gap_end + mark.len());
    let mut range = value_at(text, label_end)?;
    let before = &text[..range.start];
    let labelled = Labelled {
        name,
        separator,
        value: &text[range.clone()],
        is_quoted: before.ends_with(['"', '\'']),
        is_single_quoted: before.ends_with('\''),
        is_assignment: separator == Some("=") && !has_gap && range.start <= label_end + 1,
    };
    if labelled.is_reference() || !labelled.is_secret() {
        return None;
    }

    // In `DB_PASSWORD=ab,cd`, the comma is part of the value.
    if labelled.sets_variable() && !labelled.is_quoted {
        let end = run_end(text, range.start, MAX_VALUE_BYTES, |byte| {
            byte > b' ' && !b"\"'`;\\".contains(&byte)
        });
        range.end = text.floor_char_boundary(end);
    }
    if range.len() < MIN_ASSIGNED {
        return None;
    }
    Some(range)
}

fn is_secret_name(name: &str) -> bool {
    let ends_in = |ending: &&str| {
        let letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        let lower_case = letters.map(|letter| letter.to_ascii_lowercase());
        lower_case.take(ending.len()).eq(ending.bytes().rev())
    };
    SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) || SECRET_NAMES.iter().any(ends_in)
}

impl Labelled<'_> {
    /// `NAME=value`, where whatever follows is the value.
    fn sets_variable(&self) -> bool {
        self.is_assignment && !self.name.bytes().any(|byte| byte.is_ascii_lowercase())
    }

    /// Whether the value only says where the secret is: a variable, a file or a piece of code.
    fn is_reference(&self) -> bool {
        let value = self.value;
        let is_placeholder = value.starts_with(['$', '<', '{']) && !self.is_single_quoted;
        let is_key_file = self.name.ends_with("_KEY")
            && value.starts_with(['/', '.', '~'])
            && (value.contains('.') || !is_random(value, MIN_WITHOUT_SIGNS));

        let is_literal = self.is_quoted || self.sets_variable();
        let looks_like_code = value.contains(['(', '[', '<'])
            || value.starts_with(['/', '.', '~', '=', ':', '&', '-', '*']);

        is_placeholder
            || is_key_file
            || is_listed(KEYWORDS, value)
            || (looks_like_code && !is_literal)
    }

    fn is_secret(&self) -> bool {
        if self.is_assignment {
            return true;
        }

        let length = self.value.len();
        let has_digit = self.value.bytes().any(|byte| byte.is_ascii_digit());
        let may_be_identifier = self.value.contains(['.', '_']);
        match self.separator {
            None if self.name.starts_with("--") => true,
            None | Some("is ") => {
                length >= MIN_IN_PROSE && has_digit && !self.value.contains(['/', '='])
            }
            Some(separator) => {
                let is_password_field =
                    separator == ":" && self.name.eq_ignore_ascii_case("password");
                let min_plain = if is_password_field {
                    MIN_PASSWORD
                } else {
                    MIN_WITHOUT_SIGNS
                };
                self.is_quoted
                    || (has_digit && length >= MIN_WITH_DIGIT)
                    || (!may_be_identifier && length >= min_plain)
            }
        }
    }
}
