//! Secrets that are known by their place in a URL or in an HTTP header.

use super::randomness::{is_number, runs};
use super::spans::{MAX_VALUE_BYTES, Span, run_end, run_start, skip_blanks, value_at};
use super::values::{is_generated, is_stand_in};

/// An address whose path is the secret.
pub(super) struct SecretUrl {
    prefix: &'static str,
    #[cfg_attr(not(test), expect(dead_code))]
    pub sample: &'static str,
}

#[rustfmt::skip]
pub(super) const SECRET_URLS: &[SecretUrl] = &[
    SecretUrl { prefix: "slack.com/services/", sample: "hooks.slack.com/services/«T1/B2/{x24}»" },
    SecretUrl { prefix: "discord.com/api/webhooks/", sample: "discord.com/api/webhooks/«1/{x24}»" },
    SecretUrl { prefix: "telegram.org/bot", sample: "api.telegram.org/bot«12:{x24}»" },
    SecretUrl { prefix: "zapier.com/hooks/catch/", sample: "zapier.com/hooks/catch/«1/{x24}»" },
    SecretUrl { prefix: "office.com/webhookb2/", sample: "a.office.com/webhookb2/«{x32}»" },
    SecretUrl { prefix: "infura.io/v3/", sample: "https://mainnet.infura.io/v3/«{x32}»" },
];

const MIN_CREDENTIAL_BYTES: usize = 12;
const MIN_URL_TOKEN_BYTES: usize = 20;
const MAX_HEADER_BYTES: usize = 8_192;

pub(super) fn secret_after(text: &str, word: Span) -> Option<Span> {
    match &text[word.clone()] {
        "Authorization" | "authorization" | "Proxy-Authorization" => credentials(text, word.end),
        "Cookie" | "cookie" | "Set-Cookie" | "set-cookie" => cookies(text, word.end),
        "tcp" | "unix" if text[word.end..].starts_with('(') => {
            password_before_address(text, word.start)
        }
        "Basic" => {
            let value = value_at(text, word.end)?;
            is_generated(&text[value.clone()], MIN_CREDENTIAL_BYTES).then_some(value)
        }
        _ if text[word.end..].starts_with("://") => url_password(text, word.end + "://".len()),
        _ if is_before_domain(&text[word.end..]) => secret_path(text, word.start),
        _ => None,
    }
}

/// Go's MySQL driver takes `user:password@tcp(host)/database`.
fn password_before_address(text: &str, address_start: usize) -> Option<Span> {
    let end = text[..address_start].strip_suffix('@')?.len();
    let start = run_start(text, end, MAX_VALUE_BYTES, |byte| {
        byte.is_ascii_graphic() && !b"\"'`".contains(&byte)
    });
    let (_, password) = text[start..end].split_once(':')?;
    (!password.is_empty() && !is_stand_in(password)).then_some(end - password.len()..end)
}

fn is_before_domain(rest: &str) -> bool {
    rest.starts_with(".com/") || rest.starts_with(".org/") || rest.starts_with(".io/")
}

fn secret_path(text: &str, start: usize) -> Option<Span> {
    let url = SECRET_URLS
        .iter()
        .find(|url| text[start..].starts_with(url.prefix))?;
    let path = value_at(text, start + url.prefix.len())?;
    let has_token = runs(&text[path.clone()]).any(|run| is_generated(run, MIN_CREDENTIAL_BYTES));
    has_token.then_some(path)
}

/// The value of the header whose name ends at `name_end`, as a line or as a field in code.
fn header_value(text: &str, name_end: usize, limit: usize) -> Option<Span> {
    let is_quote = |byte: u8| b"\"'`\\".contains(&byte);
    let colon = run_end(text, name_end, 2, is_quote);
    if !text[colon..].starts_with([':', ',']) {
        return None;
    }

    let start = run_end(text, skip_blanks(text, colon + 1), 2, is_quote);
    let end = run_end(text, start, limit, |byte| byte >= b' ' && !is_quote(byte));
    Some(start..end)
}

/// What follows the name of the scheme, if there is one.
fn credentials(text: &str, name_end: usize) -> Option<Span> {
    let header = header_value(text, name_end, MAX_VALUE_BYTES)?;
    let (scheme, _) = text[header.clone()].split_once(' ').unwrap_or_default();
    let has_scheme = !scheme.is_empty() && !is_generated(scheme, MIN_CREDENTIAL_BYTES);

    let start = if has_scheme {
        header.start + scheme.len()
    } else {
        header.start
    };
    let value = value_at(text, start)?;
    let token = &text[value.clone()];
    // "Authorization: needed for admins" is prose.
    let is_credential = is_generated(token, MIN_CREDENTIAL_BYTES) && !is_stand_in(token);
    is_credential.then_some(value)
}

/// All of a header's cookies, if any of them could be a session's.
fn cookies(text: &str, name_end: usize) -> Option<Span> {
    let first = header_value(text, name_end, MAX_VALUE_BYTES)?;
    let mut pairs = text[first]
        .split("; ")
        .filter_map(|pair| pair.split_once('='));
    let has_session = pairs.any(|(name, value)| {
        let name = name.to_ascii_lowercase();
        let is_named_so = ["sess", "sid", "token", "auth"]
            .iter()
            .any(|part| name.contains(part));
        !is_stand_in(value)
            && !value.is_empty()
            && (is_named_so || is_generated(value, MIN_URL_TOKEN_BYTES))
    });

    if !has_session {
        return None;
    }
    header_value(text, name_end, MAX_HEADER_BYTES)
}

/// The password in `://user:password@`, or the token in `://token@`.
fn url_password(text: &str, start: usize) -> Option<Span> {
    let end = run_end(text, start, 2 * MAX_VALUE_BYTES, |byte| {
        byte.is_ascii_graphic() && !b"\"'".contains(&byte)
    });
    let login = login_of(&text[start..end])?;
    let login_span = start..start + login.len();

    // `://token:x-oauth-basic@` has the token in place of the user.
    let user = login.split(':').next()?;
    if is_generated(user, MIN_URL_TOKEN_BYTES) && !is_stand_in(user) {
        return Some(login_span);
    }

    // `p/x` would be taken for a path anywhere else.
    let (_, password) = login.split_once(':')?;
    let is_password = password
        .split('/')
        .any(|piece| !piece.is_empty() && !is_stand_in(piece));
    is_password.then_some(login_span.end - password.len()..login_span.end)
}

/// What stands before the `@` in a URL without its scheme.
fn login_of(url: &str) -> Option<&str> {
    let authority = url.split('/').next()?;
    if let Some((login, _)) = authority.rsplit_once('@') {
        return Some(login);
    }

    // In `user:p/x@host` the slash is part of the password, but in `host:80/a@b` it is not.
    let (_, after_colon) = authority.rsplit_once(':')?;
    if after_colon.is_empty() || is_number(after_colon) || after_colon.ends_with(']') {
        return None;
    }
    let (login, _) = url.split_once('@')?;
    Some(login)
}
