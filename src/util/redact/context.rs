//! Secrets that are known by their place: in a header, a URL, a key block or a program's option.

use std::ops::Range;

use super::values::{is_random, run_end, value_at};

const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "api.telegram.org/bot",
];

const MIN_CREDENTIAL_BYTES: usize = 12;
const MIN_WEBHOOK_BYTES: usize = 16;
const MIN_URL_TOKEN_BYTES: usize = 20;

/// How far each search goes from the word that began it.
const MAX_KEY_TITLE_BYTES: usize = 48;
const MAX_COMMAND_BYTES: usize = 120;
const MAX_URL_BYTES: usize = 512;
const MAX_HEADER_BYTES: usize = 8_192;

pub(super) fn secret_after(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let rest = &text[word.end..];

    match name {
        // A removed line of a diff has one more dash.
        _ if name.ends_with("-----BEGIN") => private_key(text, word.start),
        "Bearer" | "bearer" | "Basic" => {
            let value = value_at(text, word.end)?;
            is_random(&text[value.clone()], MIN_CREDENTIAL_BYTES).then_some(value)
        }
        "Authorization" | "authorization" | "Cookie" | "Set-Cookie" => header_value(text, word.end),
        "-u" | "--user" => password_of_pair(text, value_at(text, word.end)?),
        _ if name.starts_with("-u") && rest.starts_with(':') => {
            password_of_pair(text, value_at(text, word.start + "-u".len())?)
        }
        "-a" => option_value(text, word.start, &["redis-cli"]),
        "hooks" | "discord" | "api" if rest.starts_with('.') => webhook(text, word.start),
        _ if rest.starts_with("://") => url_password(text, word.end + "://".len()),
        _ if name.starts_with("-p") => password_option(text, word.start),
        _ => None,
    }
}

/// A key whose footer is missing runs to the end of the text.
fn private_key(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    let title = &rest[..rest.floor_char_boundary(MAX_KEY_TITLE_BYTES)];
    if !title.contains("PRIVATE KEY") {
        return None;
    }

    if let Some((_, footer)) = rest.split_once("-----END")
        && let Some((_, after)) = footer.split_once("-----")
    {
        return Some(start..text.len() - after.len());
    }
    Some(start..text.len())
}

fn webhook(text: &str, start: usize) -> Option<Range<usize>> {
    let prefix = WEBHOOKS
        .iter()
        .find(|prefix| text[start..].starts_with(**prefix))?;
    value_at(text, start + prefix.len()).filter(|value| value.len() >= MIN_WEBHOOK_BYTES)
}

/// All of an HTTP header's value, but for the name of its scheme.
fn header_value(text: &str, name_end: usize) -> Option<Range<usize>> {
    let rest = text[name_end..].strip_prefix(':')?.trim_start_matches(' ');
    let rest = ["Bearer ", "Basic "]
        .iter()
        .find_map(|scheme| rest.strip_prefix(scheme))
        .unwrap_or(rest);
    let is_placeholder = rest.starts_with(['$', '<', '{']);
    if is_placeholder {
        return None;
    }

    let start = text.len() - rest.len();
    let end = run_end(text, start, MAX_HEADER_BYTES, |byte| {
        !b"\n\r\"'`\\".contains(&byte)
    });
    let value = start..text.floor_char_boundary(end);

    // "Authorization: needed for admins" is prose.
    let mut first_words = text[value.clone()].split(' ').take(2);
    let is_credential =
        first_words.any(|word| word.contains('=') || is_random(word, MIN_CREDENTIAL_BYTES));
    is_credential.then_some(value)
}

/// The password in `://user:password@`, or the token in `://token@`.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let end = run_end(text, start, MAX_URL_BYTES, |byte| {
        byte.is_ascii_graphic() && !b"\"'".contains(&byte)
    });
    let login = login_of(&text[start..end])?;
    let login_range = start..start + login.len();

    let is_token = !login.contains([':', '$']) && is_random(login, MIN_URL_TOKEN_BYTES);
    if is_token {
        Some(login_range)
    } else {
        password_of_pair(text, login_range)
    }
}

/// What stands before the `@` in a URL without its scheme.
fn login_of(url: &str) -> Option<&str> {
    let authority = url.split('/').next()?;
    if let Some((login, _)) = authority.rsplit_once('@') {
        return Some(login);
    }

    // In `user:p/x@host` the slash is part of the password, but in `host:80/a@b` it is not.
    let (_, after_colon) = authority.rsplit_once(':')?;
    let is_port = after_colon.bytes().all(|byte| byte.is_ascii_digit());
    if is_port {
        return None;
    }
    let (login, _) = url.split_once('@')?;
    Some(login)
}

/// The second half of `user:password`. The `1000:1000` of `docker run -u` is not such a pair.
fn password_of_pair(text: &str, pair: Range<usize>) -> Option<Range<usize>> {
    let (user, password) = text[pair.clone()].split_once(':')?;
    let is_user_id = !user.is_empty() && user.bytes().all(|byte| byte.is_ascii_digit());
    if is_user_id || password.is_empty() || password.starts_with(['$', '/']) {
        return None;
    }
    Some(pair.end - password.len()..pair.end)
}

/// `-p` means a password only to a few programs.
fn password_option(text: &str, start: usize) -> Option<Range<usize>> {
    let is_attached = text[start + "-p".len()..].starts_with(|c: char| !c.is_whitespace());
    if is_attached {
        option_value(text, start, &["mysql", "mariadb", "sshpass"])
    } else {
        option_value(text, start, &["sshpass", " login "])
    }
}

/// The value of the one-letter option at `start`, if it is given to one of `programs`.
fn option_value(text: &str, start: usize, programs: &[&str]) -> Option<Range<usize>> {
    let from = text.floor_char_boundary(start.saturating_sub(MAX_COMMAND_BYTES));
    let command = text[from..start].rsplit(['\n', ';', '|', '&']).next()?;
    if !programs.iter().any(|program| command.contains(program)) {
        return None;
    }
    value_at(text, start + "-x".len())
}
