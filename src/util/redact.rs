//! Removes secrets from text before it is stored or shown.
//!
//! One linear pass over words, because compiling a set of regular expressions would cost a hook
//! more than all its other work. A secret is known by its own shape (`ghp_…`) or by what stands
//! before it (`password=`, `Bearer `, `://user:`). Entropy is no signal: hashes must stay whole.

use std::borrow::Cow;
use std::ops::Range;

use super::text::is_listed;

pub const MARK: &str = "[redacted]";

/// Prefixes of well-known tokens, with the least length of what follows. Each has a sample in the tests.
const TOKENS: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("rk_live_", 10),
    ("whsec_", 20),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xoxa-", 10),
    ("xoxs-", 10),
    ("xapp-", 10),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("GOCSPX-", 20),
    ("ya29.", 20),
    ("npm_", 30),
    ("pypi-", 30),
    ("hf_", 30),
    ("gsk_", 30),
    ("xai-", 30),
    ("r8_", 30),
    ("pplx-", 30),
    ("SG.", 30),
    ("dop_v1_", 30),
    ("dckr_pat_", 20),
    ("shpat_", 30),
    ("lin_api_", 30),
    ("ntn_", 30),
    ("sbp_", 30),
    ("hvs.", 20),
    ("dapi", 32),
    ("glsa_", 30),
    ("sntrys_", 30),
    ("ATATT", 30),
    ("PMAK-", 30),
    ("AGE-SECRET-KEY-", 30),
    ("eyJ", 30),
];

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
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "api.telegram.org/bot",
];

const fn byte_class(extra: &[u8]) -> [bool; 256] {
    let mut class = [false; 256];
    let mut index = 0;
    while index < 256 {
        class[index] = (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < extra.len() {
        class[extra[index] as usize] = true;
        index += 1;
    }
    class
}
const WORD: [bool; 256] = byte_class(b"_-");
const TOKEN: [bool; 256] = byte_class(b"_-.+/=");

pub fn redact(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let (mut clean, mut copied, mut index) = (String::new(), 0, 0);
    while index < bytes.len() {
        if !WORD[bytes[index] as usize] {
            // The letter of an escape such as `\n` does not belong to the next word.
            index += if bytes[index] == b'\\' && matches!(bytes.get(index + 1), Some(b'n' | b't')) {
                2
            } else {
                1
            };
            continue;
        }
        let word = index..run_end(bytes, index, usize::MAX, |byte| WORD[byte as usize]);
        index = word.end;
        if let Some(secret) =
            secret_at(text, word).filter(|secret| !text[secret.start..].starts_with(MARK))
        {
            clean.extend([&text[copied..secret.start], MARK]);
            (copied, index) = (secret.end, secret.end);
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (clean + &text[copied..]).into()
    }
}

/// Redacts first, so that a cut cannot leave part of a secret unrecognised.
pub fn redact_and_shorten(text: &str, max_bytes: usize) -> String {
    super::text::shorten_middle(redact(text).trim(), max_bytes)
}

/// The end of the run of at most `limit` bytes that `belongs` accepts.
fn run_end(bytes: &[u8], start: usize, limit: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start
        + bytes[start..]
            .iter()
            .take(limit)
            .take_while(|byte| belongs(**byte))
            .count()
}

fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    let found = match name {
        // A removed line of a diff has one more dash.
        _ if name.ends_with("-----BEGIN") => private_key(text, word.start),
        "Bearer" | "bearer" | "Basic" => {
            value_at(text, word.end).filter(|value| is_random(&text[value.clone()], 12))
        }
        "-u" | "--user" => value_at(text, word.end).and_then(|value| password_of_pair(text, value)),
        "Authorization" | "authorization" | "Cookie" | "Set-Cookie" => header_value(text, word.end),
        _ if name.starts_with("-u") && rest.starts_with(':') => {
            value_at(text, word.start + 2).and_then(|value| password_of_pair(text, value))
        }
        "-a" => follows_program(text, word.start, &["redis-cli"])
            .then(|| value_at(text, word.end))
            .flatten(),
        "hooks" | "discord" | "api" if rest.starts_with('.') => webhook(text, word.start),
        _ if rest.starts_with("://") => url_password(text, word.end + 3),
        _ if name.starts_with("-p") => short_password_flag(text, word.clone()),
        _ => None,
    };
    found
        .or_else(|| known_token(text, word.clone()))
        .or_else(|| labelled_value(text, word))
}

fn is_random(value: &str, min_length: usize) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().skip(1).any(test);
    value.len() >= min_length && (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase))
}

fn known_token(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    if word.len() < 14 && bytes.get(word.end) != Some(&b'.') {
        return None;
    }
    // A removed line of a diff begins with a dash.
    let start = run_end(bytes, word.start, 1, |byte| byte == b'-');
    let first = *bytes.get(start)?;
    let (prefix, least) = TOKENS
        .iter()
        .find(|(prefix, _)| prefix.as_bytes()[0] == first && text[start..].starts_with(prefix))?;
    let body = start + prefix.len();
    let sample = &text[body..run_end(bytes, body, 80, |byte| WORD[byte as usize] || byte == b'.')];
    // Words joined by dashes, such as a branch name, have no long unbroken run.
    let has_long_run = sample.split(['-', '_', '.']).any(|run| run.len() >= 10);
    if sample.len() < *least
        || !has_long_run
        || (!is_random(sample, 0) && sample.contains(['-', '_', '.']))
    {
        return None;
    }
    let end = run_end(bytes, body, usize::MAX, |byte| TOKEN[byte as usize]);
    Some(start..start + text[start..end].trim_end_matches('.').len())
}

fn private_key(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    rest[..rest.floor_char_boundary(48)]
        .contains("PRIVATE KEY")
        .then(|| {
            let footer = rest.find("-----END").map(|at| at + "-----END".len());
            let end = footer.and_then(|at| Some(at + rest[at..].find("-----")? + "-----".len()));
            start..start + end.unwrap_or(rest.len())
        })
}

fn webhook(text: &str, start: usize) -> Option<Range<usize>> {
    let prefix = WEBHOOKS
        .iter()
        .find(|prefix| text[start..].starts_with(**prefix))?;
    value_at(text, start + prefix.len()).filter(|value| value.len() >= 16)
}

/// All of an HTTP header's value, but for the name of its scheme.
fn header_value(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = text[start..].strip_prefix(':')?.trim_start_matches(' ');
    let rest = ["Bearer ", "Basic "]
        .iter()
        .find_map(|scheme| rest.strip_prefix(scheme))
        .unwrap_or(rest);
    let start = text.len() - rest.len();
    let end = text.floor_char_boundary(run_end(text.as_bytes(), start, 8_192, |byte| {
        !b"\n\r\"'`\\".contains(&byte)
    }));
    let first_word = text[start..end]
        .split(' ')
        .take(2)
        .find(|word| word.contains('=') || is_random(word, 12));
    first_word
        .filter(|_| !rest.starts_with(['$', '<', '{']))
        .map(|_| start..end)
}

/// The password in `://user:password@`, or the token in `://token@`.
fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let url = &text[start..run_end(text.as_bytes(), start, 512, |byte| {
        byte.is_ascii_graphic() && !b"\"'".contains(&byte)
    })];
    let authority = url.split('/').next()?;
    let is_port = |(_, after): (&str, &str)| after.bytes().all(|byte| byte.is_ascii_digit());
    // A slash may be part of the password, unless what precedes it is a host.
    let at = authority.rfind('@').or_else(|| {
        url.find('@')
            .filter(|_| !authority.rsplit_once(':').is_none_or(is_port))
    })?;
    password_of_pair(text, start..start + at).or_else(|| {
        (!url[..at].contains([':', '$']) && is_random(&url[..at], 20)).then_some(start..start + at)
    })
}

fn follows_program(text: &str, at: usize, programs: &[&str]) -> bool {
    let before = &text[text.floor_char_boundary(at.saturating_sub(120))..at];
    before
        .rsplit(['\n', ';', '|', '&'])
        .next()
        .is_some_and(|command| programs.iter().any(|program| command.contains(program)))
}

/// The second half of `user:password`.
fn password_of_pair(text: &str, pair: Range<usize>) -> Option<Range<usize>> {
    let (user, password) = text[pair.clone()].split_once(':')?;
    let is_user_id = !user.is_empty() && user.bytes().all(|byte| byte.is_ascii_digit());
    (!password.is_empty() && !password.starts_with(['$', '/']) && !is_user_id)
        .then(|| pair.end - password.len()..pair.end)
}

/// `-p` means a password only to a few programs.
fn short_password_flag(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let is_attached = text[word.start + 2..].starts_with(|c: char| !c.is_whitespace());
    let programs: &[&str] = if is_attached {
        &["mysql", "mariadb", "sshpass"]
    } else {
        &["sshpass", " login "]
    };
    follows_program(text, word.start, programs).then(|| value_at(text, word.start + 2))?
}

fn is_secret_name(name: &str) -> bool {
    let letters = || {
        name.bytes()
            .rev()
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| byte.to_ascii_lowercase())
    };
    SECRET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || SECRET_NAMES
            .iter()
            .any(|ending| letters().take(ending.len()).eq(ending.bytes().rev()))
}

/// The value in `name=value`, `"name": "value"`, `--name value` or "the name is value".
fn labelled_value(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    if name.len() < 5
        || !matches!(
            name.as_bytes()[name.len() - 1] | 0x20,
            b'd' | b'e' | b't' | b'n' | b'y' | b'l' | b's' | b'h'
        )
    {
        return None;
    }
    let after = run_end(text.as_bytes(), word.end, 8, |byte| {
        b"\\\"' \t".contains(&byte)
    });
    let separator = ["=>", ":=", "=", ":", "is "]
        .into_iter()
        .find(|mark| text[after..].starts_with(mark));
    if (separator.is_none() && after == word.end) || !is_secret_name(name) {
        return None;
    }
    let start = separator.map_or(word.end, |mark| after + mark.len());
    let range = value_at(text, start)?;
    let value = &text[range.clone()];
    let is_quoted = text[..range.start].ends_with(['"', '\'']);
    // As in an environment file or a URL, where whatever follows is the value.
    let is_assignment = separator == Some("=") && after == word.end && range.start <= start + 1;
    let is_variable = name.bytes().all(|byte| !byte.is_ascii_lowercase());
    let is_key_file = name.ends_with("_KEY")
        && value.starts_with(['/', '.', '~'])
        && (value.contains('.') || !is_random(value, 20));
    let is_reference = (value.starts_with(['$', '<', '{']) && !text[..range.start].ends_with('\''))
        || is_listed("true false null none None nil string String str", value)
        || is_key_file
        || (!(is_quoted || is_assignment && is_variable)
            && (value.contains(['(', '[', '<'])
                || value.starts_with(['/', '.', '~', '=', ':', '&', '-', '*'])));
    let mut range = range;
    if is_assignment && is_variable && !is_quoted {
        range.end =
            text.floor_char_boundary(run_end(text.as_bytes(), range.start, 4_096, |byte| {
                byte > b' ' && !b"\"'`;\\".contains(&byte)
            }));
    }
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let is_secret = match separator {
        _ if is_assignment => true,
        Some(":")
            if name.eq_ignore_ascii_case("password")
                && value.len() >= 8
                && !value.contains(['.', '_']) =>
        {
            true
        }
        None if name.starts_with("--") => true,
        None | Some("is ") => value.len() >= 7 && has_digit && !value.contains(['/', '=']),
        Some(_) => {
            is_quoted
                || (value.len() >= 6 && has_digit)
                || (value.len() >= 20 && !value.contains(['.', '_']))
        }
    };
    (is_secret && !is_reference && range.len() >= 4).then_some(range)
}

/// The quoted or bare value that follows `start`, after any spaces.
fn value_at(text: &str, start: usize) -> Option<Range<usize>> {
    const LOOKAHEAD: usize = 4_096;
    let bytes = text.as_bytes();
    let start = run_end(bytes, start, 8, |byte| b" \t\\".contains(&byte));
    let range = match *bytes.get(start)? {
        quote @ (b'"' | b'\'' | b'`') => {
            start + 1..run_end(bytes, start + 1, LOOKAHEAD, |byte| {
                byte != quote && byte != b'\n'
            })
        }
        _ => {
            start..run_end(bytes, start, LOOKAHEAD, |byte| {
                byte > b' ' && !b"\"'`,;\\".contains(&byte)
            })
        }
    };
    let value = text[range.start..text.floor_char_boundary(range.end)].trim_end_matches('\\');
    (!value.is_empty()).then(|| range.start..range.start + value.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

    #[test]
    fn every_known_token_is_removed_whole() {
        for (prefix, _) in TOKENS {
            assert_eq!(
                redact(&format!("use {prefix}{BODY}.")),
                "use [redacted].",
                "{prefix}"
            );
            assert_eq!(
                redact(&format!("a\\n{prefix}{BODY}")),
                "a\\n[redacted]",
                "{prefix}"
            );
        }
    }

    #[test]
    fn a_secret_is_known_by_what_stands_before_it() {
        for template in [
            "export DB_PASSWORD=@",
            "AWS_SECRET_ACCESS_KEY=@ aws s3 ls",
            "aws_secret_access_key = @",
            "{\"apiKey\": \"@\"}",
            "{\\\"client_secret\\\":\\\"@\\\"}",
            "password: @",
            "the password is @ for now",
            "login --token @ --verbose",
            "curl -H 'Authorization: Bearer @' x",
            "curl -H \"Authorization: Basic @\" x",
            "curl -u admin:@ x",
            "curl -uadmin:@ x",
            "curl -H 'Authorization: @' x",
            "redis-cli -a @ ping",
            "db_pass=@",
            "mysql -u root -p@ db",
            "sshpass -p @ ssh host",
            "https://hooks.slack.com/services/@",
            "https://example.com/?access_token=@",
            "//registry/:_authToken=@",
            "DefaultEndpointsProtocol=https;AccountKey=@;x",
        ] {
            assert_eq!(
                redact(&template.replace('@', BODY)),
                template.replace('@', MARK)
            );
        }
        assert_eq!(
            redact("postgres://app:p@ss@db/x"),
            "postgres://app:[redacted]@db/x"
        );
        for (text, clean) in [
            (
                "AWS_SECRET_ACCESS_KEY=/Jalr1UtnFEMIK7MDENGbPxRfi run",
                "AWS_SECRET_ACCESS_KEY=[redacted] run",
            ),
            ("DB_PASSWORD=ab,rest run", "DB_PASSWORD=[redacted] run"),
            ("DB_PASSWORD='$ecret' run", "DB_PASSWORD='[redacted]' run"),
            ("password: Correcthorse", "password: [redacted]"),
            ("-H 'Cookie: a=b; sid=c' x", "-H 'Cookie: [redacted]' x"),
            (
                "postgres://u:p/x@host/db",
                "postgres://u:[redacted]@host/db",
            ),
            (
                "https://0123456789abcdef0123456789@host",
                "https://[redacted]@host",
            ),
        ] {
            assert_eq!(redact(text), clean);
        }
        assert_eq!(
            redact("PASSWORD='two words' run"),
            "PASSWORD='[redacted]' run"
        );
    }

    #[test]
    fn a_private_key_is_removed_even_when_its_end_is_missing() {
        let begin = ["-----BEGIN RSA PRIVATE", " KEY-----\nMIIE\n"].concat();
        assert_eq!(
            redact(&format!("a {begin}-----END RSA PRIVATE KEY----- b")),
            "a [redacted] b"
        );
        assert_eq!(redact(&format!("a {begin}")), "a [redacted]");
        assert_eq!(redact(&format!("-{begin}")), "[redacted]");
    }

    #[test]
    fn ordinary_words_stay_whole() {
        for text in [
            "the task-runner and disk-usage-monitoring-service-2024",
            "git checkout sk-fix-the-login-page-for-2024",
            "commit 69f606e30fe8f854f549133313b44cc45b22011a",
            "add token refresh; the token is expired; password reset flow",
            "let token = next_token(); token: String, password: Option<String>",
            "TOKEN=$GITHUB_TOKEN max_tokens=4096 mkdir -p src/a",
            "docker run -u 1000:1000 -p 8080:80 http://localhost:3000/a@b",
            "npm_config_registry_with_a_very_long_name_indeed",
            "Basic authentication and Bearer tokens",
            "Authorization: needed for admins; SSH_KEY=~/.ssh/id_ed25519; ssh://git@host/a",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(2_000))]
        #[test]
        fn no_surroundings_let_a_token_through(
            around in "(token|password|-p|mysql |Bearer|://|@|[=:\"' \\\\\né]|-----BEGIN|x1){0,12}",
        ) {
            let text = format!("{around} ghp_{BODY} {around}");
            assert!(!redact(&text).contains(BODY));
        }
    }
}
