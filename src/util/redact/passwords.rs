//! Passwords that no label introduces: a value that looks like one, near talk of a login.

use super::names::{is_among, parts};
use super::randomness::has_digit;
use super::spans::{QUOTES, Span, after, before, is_quoted, run_end, word_before};
use super::values::{Likeness, MAX_PASSWORD_BYTES, password_likeness};

/// Words that speak of a password.
const PASSWORD_HINTS: &str = "password passwords passwd passphrase pwd pgpass htpasswd \
    chpasswd login logon signin credential credentials creds authenticate";
const LOGIN_PHRASES: [&str; 6] = [" pw ", "WiFi", "log in", "Log in", "sign in", "Sign in"];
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
    redis sqlplus keystore identified secure jwt snmpwalk mysqli pdo";

/// What leads from a value to the word that says what it is.
const LINKS_TO_NAME: [&str; 6] = ["as the ", "is the ", "as my ", "is my ", "for the ", "as "];
/// How tests type into a form.
const TYPING_CALLS: [&str; 4] = ["fill(", "type(", "send_keys(", "sendKeys("];

/// Without a digit, a value must be in quotes and this long.
const MIN_STRING_BYTES: usize = 12;
const MIN_HINT_BYTES: usize = 3;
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
    let place = Place::new(earlier, later, is_quoted(text, &value));

    let is_near_login = || hints_at_login(earlier) || hints_at_login(later);
    let is_password = place.is_for_password()
        || (likeness == Likeness::Likely
            && !names_another_thing(text, &value)
            && (place.follows_password_option() || is_near_login()));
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
    has_hint(near, LOGIN_HINTS) || hints_at_password(near)
}

fn hints_at_password(near: &str) -> bool {
    let mut phrases = LOGIN_PHRASES.iter().chain(&TRANSLATIONS);
    has_hint(near, PASSWORD_HINTS) || phrases.any(|phrase| near.contains(phrase))
}

fn has_hint(near: &str, hints: &str) -> bool {
    // Random text is full of shorter parts.
    parts(near).any(|part| part.len() >= MIN_HINT_BYTES && is_among(hints, part))
}

/// What stands around a value on its line, without the value's quotes.
struct Place<'a> {
    earlier: &'a str,
    later: &'a str,
    is_quoted: bool,
}

impl<'a> Place<'a> {
    fn new(earlier: &'a str, later: &'a str, is_quoted: bool) -> Self {
        let earlier = earlier.rsplit('\n').next().unwrap_or_default();
        let later = later.lines().next().unwrap_or_default();
        Self {
            earlier: earlier.trim_end_matches(QUOTES),
            later: later.trim_start_matches(QUOTES),
            is_quoted,
        }
    }

    /// Whether even a word with digits can be nothing but a password here.
    fn is_for_password(&self) -> bool {
        self.is_called_password()
            || self.is_argument_of_login()
            || self.is_second_of_pair()
            || self.is_argument_of_command()
    }

    /// "Use … as the password", and "密码是 …".
    fn is_called_password(&self) -> bool {
        let later = self.later.trim_start();
        if let Some(rest) = LINKS_TO_NAME
            .iter()
            .find_map(|link| later.strip_prefix(link))
        {
            return rest.split(' ').take(2).any(hints_at_password);
        }
        TRANSLATIONS.iter().any(|word| self.earlier.contains(word))
    }

    /// `login("bob", "…")` and `getByLabel("Password").fill("…")`.
    fn is_argument_of_login(&self) -> bool {
        if !self.is_quoted || !self.earlier.contains('(') || !self.later.starts_with([')', ',']) {
            return false;
        }

        if TYPING_CALLS.iter().any(|call| self.earlier.ends_with(call)) {
            return hints_at_password(self.earlier);
        }
        let Some(previous) = self.earlier.trim_end().strip_suffix(',') else {
            return false;
        };
        // Before a password comes a user. In `("user", "bob42")`, what comes before is a field.
        let follows_user = previous.ends_with(QUOTES)
            && !is_among(
                "user username name id host",
                word_before(previous, previous.len(), b"\"'"),
            );
        follows_user && hints_at_login(self.earlier)
    }

    /// `bob / …`, `bob:…`, and `host:5432:db:bob:…` as in `.pgpass`.
    fn is_second_of_pair(&self) -> bool {
        if self.earlier.ends_with(" / ") {
            return hints_at_login(self.earlier);
        }

        let last_word = self.earlier.rsplit(' ').next().unwrap_or_default();
        let is_last_field = last_word.ends_with(':') && !self.later.starts_with([':', '/', '@']);
        is_last_field
            && (last_word.contains(":5432:")
                || hints_at_password(self.earlier)
                || hints_at_password(self.later))
    }

    /// `-u bob -p …`, and the last word of `htpasswd -b`.
    fn is_argument_of_command(&self) -> bool {
        let names_user = [" -u ", " -U ", " --user"]
            .iter()
            .any(|option| self.earlier.contains(option));
        // To MySQL's programs, what follows `-p` and a space is a database.
        let follows_user =
            names_user && self.follows_password_option() && !self.earlier.contains("mysql");
        follows_user || (self.earlier.contains("htpasswd -") && self.later.trim().is_empty())
    }

    fn follows_password_option(&self) -> bool {
        self.earlier.ends_with(" -p ") || self.earlier.ends_with(" -P ")
    }
}
