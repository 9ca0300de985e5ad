//! Judging a value by itself: whether it stands in for a secret, and how much it looks like one.

use super::names::{is_among, parts};
use super::randomness::{
    has_both_cases, has_digit, has_lower_case, has_upper_case, is_hex, is_number, is_random,
    is_uuid, is_word, runs,
};
use super::spans::is_word_byte;

/// What follows a label in source code, settings and forms, where there is no secret.
const KEYWORDS: &str = "true false yes no on off null none nil undefined empty unset string str \
    text bytes bool boolean int integer number any object required optional enabled disabled \
    default auto always never prompt ask hidden missing invalid expired incorrect wrong unknown \
    password passwd passwort pass pwd passphrase secret token key value credentials write read \
    hashed encrypted include omit inherit changeme change-me change_me";
/// A value with one of these words asks to be replaced.
const PLACEHOLDER_WORDS: &str = "your yours replace placeholder redacted removed masked filtered \
    todo tbd fixme here insert enter example dummy sample";
const EXTENSIONS: &str = "pem key crt der pub p8 p12 pfx jks gpg asc enc txt json yaml yml toml \
    env ini conf cfg xml html md js ts tsx py rb rs go java sh";
const MASKS: [&str; 6] = ["***", "xxxx", "XXXX", "...", "…", "•••"];
/// With their digits, these are the names of technologies.
const TECHNICAL_NAMES: &str = "base sha md utf aes rsa des ed ecdsa secp curve chacha poly argon \
    pbkdf pkcs bcrypt blake crc hs rs es ps tls ssl http oauth saml ipv int uint float win \
    windows amd arm aarch python py node java jdk net ubuntu debian alpine postgres pg mysql \
    redis sqlite iso rfc cve cp latin gpt log fido wpa auth ec port line issue pr step phase \
    version v top test user host server db web app worker arg";

const PASSWORD_SIGNS: [char; 10] = ['!', '@', '#', '$', '%', '^', '&', '*', '?', '+'];
const MIN_PASSWORD_BYTES: usize = 6;
const MIN_PASSWORD_LETTERS: usize = 3;
pub(super) const MAX_PASSWORD_BYTES: usize = 64;
const MIN_RANDOM_BYTES: usize = 12;

/// Whether `value` only stands in for a secret, or says where one is.
pub(super) fn is_stand_in(value: &str) -> bool {
    // `required|min:8` is a list of rules.
    let first_rule = value.split('|').next().unwrap_or(value);
    is_among(KEYWORDS, first_rule)
        || is_variable(value)
        || is_placeholder(value)
        || is_location(value)
}

/// `$NAME`, `${…}`, `{name}`, `<name>`, `%NAME%`, `%s`, `#{…}` and the like.
fn is_variable(value: &str) -> bool {
    if ["${", "$(", "{{", "#{", "<%", "%(", "%{"]
        .iter()
        .any(|open| value.contains(open))
    {
        return true;
    }

    let is_enclosed = |open, close| value.starts_with(open) && value.contains(close);
    match value.as_bytes() {
        [b'$', rest @ ..] => {
            let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_:.->".contains(byte);
            rest.iter().all(is_name_byte) && !(has_digit(value) && has_both_cases(value))
        }
        [b'%', .., b'%'] | [b'%', b's' | b'v', ..] | [b'{' | b'['] => true,
        [b'[', ..] if !value.contains(PASSWORD_SIGNS) => true,
        [b'<', ..] => !has_digit(value) || value.contains('>'),
        _ => is_enclosed('{', '}') || is_enclosed('[', ']') || is_enclosed('(', ')'),
    }
}

pub(super) fn is_placeholder(value: &str) -> bool {
    if MASKS.iter().any(|mask| value.contains(mask)) && !has_random_run(value) {
        return true;
    }

    let is_all_words = runs(value).all(|run| is_word(run) || run.len() <= 2);
    let is_constant_name = value.contains('_') && !has_lower_case(value);
    is_all_words && (is_constant_name || parts(value).any(|part| is_among(PLACEHOLDER_WORDS, part)))
}

/// A path, a file name, a URL, or an entry in a store of secrets.
fn is_location(value: &str) -> bool {
    let has_scheme = ["arn:", "env:", "file:", "vault:", "ssm:"]
        .iter()
        .any(|scheme| value.starts_with(scheme));
    let is_anchored = ["./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start));
    if has_scheme || is_anchored || value.contains("://") || value.contains(":\\") {
        return true;
    }

    let has_directories = match value.matches('/').count() {
        0 => false,
        1 => value.starts_with(|c: char| c == '/' || c.is_ascii_lowercase()),
        _ => true,
    };
    let is_path = has_directories && !value.contains(PASSWORD_SIGNS) && !is_random(value);
    (is_path || has_extension(value)) && !has_random_run(value)
}

fn has_extension(value: &str) -> bool {
    value
        .rsplit_once('.')
        .is_some_and(|(_, extension)| is_among(EXTENSIONS, extension))
}

/// Whether an unquoted `value` is an expression, such as `config.key` or `Option<String>`.
pub(super) fn is_code(value: &str) -> bool {
    let name = value.trim_start_matches(['&', '*', '!', '@', ':', '-', '=', '>', '~', '|', '?']);
    let name_end = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (first, rest) = name.split_at(name_end.unwrap_or(name.len()));
    if first.is_empty() {
        return !has_digit(value) || name.starts_with(['[', '(']);
    }
    if is_random(first) && first.len() > MIN_PASSWORD_BYTES {
        return false;
    }

    let is_member = |rest: &str| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let has_member = [".", "?.", "::", "->"]
        .iter()
        .any(|access| rest.strip_prefix(access).is_some_and(is_member));
    let is_call = ["(", "[", "<", "{", "!(", "!["]
        .iter()
        .any(|open| rest.starts_with(open));
    let is_snake_case = first.contains('_') && !has_both_cases(first) && rest.is_empty();
    (has_member || is_call || is_snake_case) && !has_random_run(value)
}

fn has_random_run(value: &str) -> bool {
    runs(value).any(|run| is_generated(run, MIN_RANDOM_BYTES))
}

/// Whether a machine made `value`. Unlike a token that stands alone, it may be hex or a UUID.
pub(super) fn is_generated(value: &str, min_bytes: usize) -> bool {
    if value.len() < min_bytes || value.contains(' ') {
        return false;
    }
    let is_random_run = |run: &str| {
        let is_mixed_hex = is_hex(run) && has_digit(run) && !is_number(run);
        run.len() >= min_bytes && (is_mixed_hex || is_random(run))
    };
    is_uuid(value) || is_random(value) || runs(value).any(is_random_run)
}

/// How much a value looks like a password that a person chose.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unlike,
    /// A word with digits, such as `walrus772`. Many other things look so too.
    Possible,
    /// Letters mixed with digits and signs, such as `autumn58#rocket` or `B1scu1t31`.
    Likely,
}

pub(super) fn password_likeness(value: &str) -> Likeness {
    let likeness = likeness_of_shape(value);
    if likeness == Likeness::Unlike || is_technical(value) || is_stand_in(value) {
        return Likeness::Unlike;
    }
    likeness
}

fn likeness_of_shape(value: &str) -> Likeness {
    let is_allowed = |byte: u8| is_word_byte(byte) || PASSWORD_SIGNS.contains(&char::from(byte));
    if !(MIN_PASSWORD_BYTES..=MAX_PASSWORD_BYTES).contains(&value.len())
        || !value.bytes().all(is_allowed)
        || value.bytes().filter(u8::is_ascii_alphabetic).count() < MIN_PASSWORD_LETTERS
        || value.starts_with('-')
        || value.starts_with("0x")
        || is_hex(value)
    {
        return Likeness::Unlike;
    }

    // A question mark or an exclamation mark may only end the sentence.
    let has_inner_sign = value.trim_end_matches(['?', '!']).contains(PASSWORD_SIGNS);
    if !has_digit(value) {
        let may_be_scrambled = has_inner_sign || value.len() >= MIN_RANDOM_BYTES;
        return if may_be_scrambled && is_random(value) {
            Likeness::Possible
        } else {
            Likeness::Unlike
        };
    }

    let is_one_run = !value.contains(['-', '_']);
    let is_scrambled =
        is_one_run && has_both_cases(value) && parts(value).count() > 3 && is_random(value);
    if has_inner_sign || value.ends_with('!') || is_scrambled {
        return Likeness::Likely;
    }

    // `deploy-key-2` and `AUTH_V2` are names.
    if is_one_run || has_both_cases(value) {
        Likeness::Possible
    } else {
        Likeness::Unlike
    }
}

/// `sha256`, `argon2id-hashed`, `react@18`, `issue#12`, `root@db01`, `1Password` and the like.
fn is_technical(value: &str) -> bool {
    let first = parts(value)
        .find(|part| !is_number(part))
        .unwrap_or_default();
    let is_one_letter = first.len() == 1;
    if (!is_one_letter && is_among(TECHNICAL_NAMES, first) && !value.contains(['!', '$', '*']))
        || is_among("1password b64enc b64dec", value)
    {
        return true;
    }

    // `cfg_wasip1!` is a macro, and `sqlite3_bind_*` a pattern.
    let name = value.trim_end_matches(['!', '*']);
    if name.contains('_') && !has_upper_case(name) && !name.contains(PASSWORD_SIGNS) {
        return true;
    }

    // `16*index` is arithmetic, and `a%3Ab` is part of a URL.
    if let Some((factor, _)) = value.split_once(['*', '+', '$'])
        && is_number(factor)
    {
        return true;
    }
    if ["%20", "%2F", "%3A", "%3D", "%0"]
        .iter()
        .any(|escape| value.contains(escape))
    {
        return true;
    }

    match value.split_once(['@', '#', '*', '+']) {
        Some((name, rest)) if !name.is_empty() && !has_digit(name) && !has_upper_case(value) => {
            let is_version = is_number(rest.trim_start_matches(['v', '^'])) && rest.len() <= 2;
            let is_host = value.contains('@') && rest.starts_with(char::is_alphabetic);
            is_version || is_host || (is_hex(rest) && !is_number(rest))
        }
        _ => false,
    }
}
