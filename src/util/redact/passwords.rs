//! Passwords that no label introduces: a value that looks like one, near talk of a login.

use super::names::{is_among, parts};
use super::randomness::has_digit;
use super::spans::{QUOTES, Span, after, before, is_quoted, run_end, word_before};
use super::values::{Likeness, MAX_PASSWORD_BYTES, password_likeness};

/// Words that speak of a password.
const PASSWORD_HINTS: &str = "password passwords passwd passphrase pwd pw pgpass htpasswd \
    chpasswd login logon signin credential credentials creds authenticate";
const LOGIN_PHRASES: [&str; 4] = ["log in", "Log in", "sign in", "Sign in"];
/// "Password" in other languages. Some lack their first letter, which may be in either case.
const TRANSLATIONS: [&str; 8] = [
    "ot de passe",
    "ontraseña",
    "senha",
    "ароль",
    "密码",
    "密碼",
    "パスワード",
    "비밀번호",
];
/// Words that speak of something that takes a password.
const LOGIN_HINTS: &str = "pass secret auth user username admin root account connect connection \
    bind unlock decrypt encrypt sudo ssh ftp smtp imap ldap vpn wifi mysql psql postgres mongo \
    redis sqlplus keystore identified secure jwt snmpwalk";

/// Without a digit, a value must be in quotes and this long.
const MIN_STRING_BYTES: usize = 12;
/// How far a hint may be from the value.
const NEAR_BYTES: usize = 80;

/// The password that begins with `word`.
pub(super) fn password_at(text: &str, word: Span) -> Option<Span> {
    let value = candidate(text, word)?;
    let likeness = password_likeness(&text[value.clone()]);
    if likeness == Likeness::Unlike {
        return None;
    }

    let earlier = before(text, value.start, NEAR_BYTES);
    let later = after(text, value.end, NEAR_BYTES);
    let is_password = if likeness == Likeness::Likely {
        !names_another_thing(text, &value) && [earlier, later].into_iter().any(hints_at_login)
    } else {
        has_place_of_password(earlier, later, is_quoted(text, &value))
    };
    is_password.then_some(value)
}

/// The text from `word` to the next delimiter, if a delimiter also stands before it.
fn candidate(text: &str, word: Span) -> Option<Span> {
    let bytes = text.as_bytes();

    // Most words have no digit and end at a delimiter.
    let ends_here = bytes.get(word.end).is_none_or(|byte| is_delimiter(*byte));
    let is_long_string = word.len() >= MIN_STRING_BYTES && is_quoted(text, &word);
    if ends_here && !is_long_string && !has_digit(&text[word.clone()]) {
        return None;
    }
    if let Some(previous) = bytes[..word.start].last()
        && (*previous == b'/' || (!is_delimiter(*previous) && *previous != b'='))
    {
        return None;
    }

    // A dot within a value makes it a file's name, a version or an address.
    if text[word.end..].starts_with('.')
        && bytes
            .get(word.end + 1)
            .is_some_and(u8::is_ascii_alphanumeric)
    {
        return None;
    }

    let end = run_end(text, word.start, MAX_PASSWORD_BYTES + 1, |byte| {
        !is_delimiter(byte)
    });
    let value = text[word.start..end].trim_end_matches('.');
    let is_function_or_directory = text[end..].starts_with(['(', '/']);
    ((is_long_string || has_digit(value)) && !is_function_or_directory)
        .then_some(word.start..word.start + value.len())
}

fn is_delimiter(byte: u8) -> bool {
    let is_quote = matches!(byte, b'"' | b'\'' | b'`' | b'\\');
    let is_punctuation = matches!(
        byte,
        b',' | b';' | b':' | b'(' | b')' | b'<' | b'>' | b'|' | b'/'
    );
    is_quote || is_punctuation || !byte.is_ascii_graphic()
}

/// Whether the value is that of a field such as `id=` or `user:`.
fn names_another_thing(text: &str, value: &Span) -> bool {
    let field = word_before(text, value.start, b" \"':=");
    let last_part = parts(field).next_back().unwrap_or_default();
    is_among(
        "id name user username host version tag build request trace",
        last_part,
    )
}

fn hints_at_login(near: &str) -> bool {
    hints_at_password(near) || parts(near).any(|part| is_among(LOGIN_HINTS, part))
}

fn hints_at_password(near: &str) -> bool {
    parts(near).any(|part| is_among(PASSWORD_HINTS, part))
        || LOGIN_PHRASES
            .iter()
            .chain(&TRANSLATIONS)
            .any(|phrase| near.contains(phrase))
}

/// Whether a word with digits stands where nothing but a password would.
fn has_place_of_password(earlier: &str, later: &str, is_quoted: bool) -> bool {
    let earlier = earlier.rsplit('\n').next().unwrap_or_default();
    let later = later.lines().next().unwrap_or_default();

    // "Use … as the password."
    let following = later.trim_start_matches(QUOTES).trim_start();
    for link in ["as the ", "is the ", "as my ", "is my ", "for the ", "as "] {
        if let Some(rest) = following.strip_prefix(link) {
            return rest.split(' ').take(2).any(hints_at_password);
        }
    }

    // `login("bob", "…")` and `getByLabel("Password").fill("…")`.
    let opening = earlier.trim_end_matches(QUOTES).trim_end();
    if is_quoted && following.starts_with(')') {
        let follows_user = opening.trim_end_matches(',').ends_with(QUOTES);
        let is_typed = ["fill(", "type(", "keys(", "Keys("]
            .iter()
            .any(|call| opening.ends_with(call));
        return (follows_user && hints_at_login(earlier))
            || (is_typed && hints_at_password(earlier));
    }

    // "Log in with bob / …", and "密码是 …".
    let follows_user = opening.ends_with(" /");
    let follows_phrase = TRANSLATIONS.iter().any(|phrase| opening.contains(phrase));
    // `host:5432:db:user:…` is a line of `.pgpass`.
    let last_word = earlier.rsplit(' ').next().unwrap_or_default();
    let is_last_field = last_word.ends_with(':') && !later.starts_with([':', '/', '@']);
    let is_pgpass_line = is_last_field && last_word.contains(":5432:");

    let ends_htpasswd = earlier.contains("htpasswd -") && following.is_empty();

    follows_phrase
        || ends_htpasswd
        || is_pgpass_line
        || (follows_user && hints_at_login(earlier))
        || (is_last_field && (hints_at_password(earlier) || hints_at_password(later)))
}
