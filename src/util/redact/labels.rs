//! Secrets that follow a label, as in `password=…`. The label and the value are judged together.

use super::names::{Label, Meaning, is_among, meaning_of, parts};
use super::randomness::{has_digit, has_lower_case, is_hex, is_number, is_random, is_uuid, runs};
use super::spans::{
    MAX_GAP_BYTES, MAX_VALUE_BYTES, QUOTES, Span, after, is_quoted, is_word_byte, next_word,
    run_end, skip_blanks, value_at, whole_secret, word_before,
};
use super::unlabelled::has_public_start;
use super::values::{Likeness, is_code, is_generated, is_stand_in, password_likeness};

const SEPARATORS: [&str; 10] = ["===", "==", "!=", "=>", ":=", "?=", "<-", "=", ":", "："];
/// What may stand between a separator and a quoted value.
const WRAPPERS: [&str; 4] = ["b\"", "b'", "r\"", "@\""];
/// Functions that only change a string's type.
const CONVERSIONS: &str = "byte bytes getbytes from some string secret secretstr secretstring";
/// The fields that hold the value of a named entry, as in `{"name": …, "value": …}`.
const VALUE_FIELDS: &str = "value body parametervalue secret-string string default";
/// In prose, one of these stands before a value that is some words after its label.
const INTRODUCERS: &str = "is was to be now use using as it's its try";
/// A quoted value with one of these words is a message, and no passphrase.
const MESSAGE_WORDS: &str = "password passphrase secret token must the is are not please \
    required invalid to of for be new confirm de";

/// The least length of a secret. The less else there is to tell it by, the longer it must be.
const MIN_CHOSEN_BYTES: usize = 4;
const MIN_WORD_BYTES: usize = 8;
const MIN_TOKEN_BYTES: usize = 10;
const MIN_DISTANT_TOKEN_BYTES: usize = 16;
const MIN_VAGUE_BYTES: usize = 20;

/// How far a value may be from its label.
const MAX_WORDS_BETWEEN: usize = 8;
const MAX_FIELD_DISTANCE: usize = 48;

/// How firmly a value is tied to its label, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    /// Some words later: "the password for staging is …".
    Distant,
    /// Next to it: `password …` or `("password", "…")`.
    Adjacent,
    /// `password: …` without quotes, which may also be code or prose.
    Field,
    /// `PASSWORD=…`, `--password …` or `password: "…"`.
    Literal,
}

struct Candidate {
    value: Span,
    tie: Tie,
}

pub(super) fn labelled_value(text: &str, name: Span) -> Option<Span> {
    let meaning = meaning_of(text, name.clone())?;
    let labelled = Labelled {
        text,
        name,
        meaning,
    };
    Some(whole_secret(text, labelled.secret()?))
}

/// A name that labels a secret, in its text.
struct Labelled<'a> {
    text: &'a str,
    name: Span,
    meaning: Meaning,
}

impl Labelled<'_> {
    fn secret(&self) -> Option<Span> {
        // The name may be in quotes, brackets or bold type.
        let end = run_end(self.text, self.name.end, MAX_GAP_BYTES, |byte| {
            b"\\\"'`]*".contains(&byte)
        });

        let separator_start = skip_blanks(self.text, end);
        let rest = &self.text[separator_start..];
        if let Some(separator) = SEPARATORS.iter().find(|mark| rest.starts_with(**mark)) {
            let start = separator_start + separator.len();
            return self
                .accept(self.assigned(start))
                .or_else(|| self.accept(self.after_type(start)))
                .or_else(|| self.accept(self.in_value_field(start)));
        }

        self.accept(self.adjacent(end))
            .or_else(|| self.accept(self.in_value_field(end)))
            .or_else(|| self.accept(self.after_type(end)))
            .or_else(|| self.in_prose(end))
    }

    fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    /// The value after a separator that ends at `start`.
    fn assigned(&self, start: usize) -> Option<Candidate> {
        let text = self.text;
        let bytes = text.as_bytes();

        // In `grep "password=" src`, the quote closes the string that holds the label.
        let next = skip_blanks(text, start);
        let closes_string = text[next..].starts_with(QUOTES)
            && bytes
                .get(next + 1)
                .is_none_or(|byte| b" ,;)\n".contains(byte));
        // `token::Kind` is a path, and `…:secret:name` is part of a longer name.
        let is_in_path = text[start..].starts_with(':')
            || (text[..self.name.start].ends_with(':')
                && bytes[start - 1] == b':'
                && next == start);
        if closes_string || is_in_path {
            return None;
        }

        let is_tight = bytes[start - 1] == b'=' && start == self.name.end + 1;
        if is_tight && !text[start..].starts_with([' ', '\\', '"', '\'', '`']) {
            return self.unquoted_assignment(start);
        }

        let value = value_at(text, value_start(text, start))?;
        let tie = if is_quoted(text, &value) {
            Tie::Literal
        } else {
            Tie::Field
        };
        Some(Candidate { value, tie })
    }

    /// `name=value`, in an environment, a URL, a connection string or a call.
    fn unquoted_assignment(&self, start: usize) -> Option<Candidate> {
        let text = self.text;
        let before = &text[..self.name.start];
        let is_variable = !has_lower_case(self.name());
        let is_option = self.name().starts_with('-');

        let mut value = value_at(text, value_start(text, start))?;
        if is_quoted(text, &value) {
            return Some(Candidate {
                value,
                tie: Tie::Literal,
            });
        }

        if let Some(length) = next_parameter(&text[value.clone()]) {
            value.end = value.start + length;
        } else if is_variable && text[value.end..].starts_with(',') {
            // In `DB_PASSWORD=ab,cd`, the comma is part of the value.
            let end = run_end(text, value.end, MAX_VALUE_BYTES, |byte| {
                byte > b' ' && !b"\"'`;\\=".contains(&byte)
            });
            if end > value.end + 1 && !text[end..].starts_with('=') {
                value.end = end;
            }
        }

        // In a call, `password=name` passes a variable, and a comma or a bracket follows.
        let ends_word = value.end == text.len() || text[value.end..].starts_with(' ');
        let is_shell_word = before.ends_with(' ') && ends_word && !is_code(&text[value.clone()]);
        let is_literal =
            is_variable || is_option || is_shell_word || before.ends_with([';', '?', '&', '.']);
        let tie = if is_literal { Tie::Literal } else { Tie::Field };
        Some(Candidate { value, tie })
    }

    /// The value in `key: &str = "…"`, `key[] = "…"` or `key = Secret("…")`.
    fn after_type(&self, start: usize) -> Option<Candidate> {
        let text = self.text;
        let end = run_end(text, start, MAX_GAP_BYTES, |byte| {
            is_word_byte(byte) || b" &[]?.:<>=(".contains(&byte)
        });
        let between = text[start..end].trim_end();
        if !text[end..].starts_with(QUOTES) || between.split(' ').count() > 4 {
            return None;
        }

        let tie = match between.as_bytes() {
            [.., b' ', b'='] => Tie::Literal,
            [.., b'('] if is_among(CONVERSIONS, word_before(text, end, b"(")) => Tie::Literal,
            [.., b'('] => Tie::Adjacent,
            _ => return None,
        };
        let value = value_at(text, end)?;
        Some(Candidate { value, tie })
    }

    /// The value after a name with no separator, which ends at `end`.
    fn adjacent(&self, end: usize) -> Option<Candidate> {
        let text = self.text;
        let rest = &text[end..];
        let name_is_quoted = text[..end].ends_with(QUOTES);

        let is_tag = rest.starts_with('>') && !text[..self.name.start].ends_with('/');
        if is_tag {
            let value = value_at(text, end + 1)?;
            let is_element = text[value.end..].starts_with("</");
            return is_element.then_some(Candidate {
                value,
                tie: Tie::Literal,
            });
        }

        let start = match rest.as_bytes() {
            [b'(', ..] => end + 1,
            [b',', ..] if name_is_quoted => end + 1,
            [b' ', b'|' | b'-', b' ', ..] => end + 2,
            [b' ' | b'\t', ..] => end,
            _ => return None,
        };
        let value = value_at(text, start)?;
        if rest.starts_with(['(', ',']) && !is_quoted(text, &value) {
            return None;
        }

        let is_option = self.name().starts_with("--") && !text[value.clone()].starts_with('-');
        let is_declared = !has_lower_case(self.name())
            && is_among(
                "env define setenv setx -x -gx",
                word_before(text, self.name.start, b" "),
            );
        let is_sql = self.name() == "PASSWORD" && text[..value.start].ends_with(" '");
        let tie = if is_declared || is_sql {
            Tie::Literal
        } else if is_option {
            if is_quoted(text, &value) {
                Tie::Literal
            } else {
                Tie::Field
            }
        } else {
            Tie::Adjacent
        };
        Some(Candidate { value, tie })
    }

    /// The value in `name: KEY` `value: …`, `key="KEY" value="…"` or `KEY --body …`.
    fn in_value_field(&self, start: usize) -> Option<Candidate> {
        let text = self.text;
        let near = after(text, start, MAX_FIELD_DISTANCE);
        let field = next_word(near, 0)?;
        if !is_among(VALUE_FIELDS, near[field.clone()].trim_start_matches('-')) {
            return None;
        }

        let field_end = start + field.end;
        let gap_end = run_end(text, field_end, MAX_GAP_BYTES, |byte| {
            b"\\\"'".contains(&byte)
        });
        let separator = skip_blanks(text, gap_end);
        let value = if text[separator..].starts_with([':', '=', '>']) {
            value_at(text, separator + 1)?
        } else if near[field].starts_with("--") {
            value_at(text, field_end)?
        } else {
            return None;
        };
        Some(Candidate {
            value,
            tie: Tie::Literal,
        })
    }

    /// A value that a sentence introduces: "my api key for staging is …".
    fn in_prose(&self, start: usize) -> Option<Span> {
        let text = self.text;
        let mut position = start;
        for _ in 0..MAX_WORDS_BETWEEN {
            let word_start = skip_blanks(text, position);
            let word_end = run_end(text, word_start, MAX_GAP_BYTES, |byte| byte > b' ');
            let word = &text[word_start..word_end];
            if word_start == position || word.is_empty() || word.ends_with(['.', ';', '{']) {
                return None;
            }

            if word.ends_with([':', '=']) || is_among(INTRODUCERS, word) {
                let candidate = self.introduced(word_end, position == start);
                if let Some(secret) = self.accept(candidate) {
                    return Some(secret);
                }
            }
            position = word_end;
        }
        None
    }

    /// The value after a word such as "is", which ends at `start`.
    fn introduced(&self, start: usize, follows_label: bool) -> Option<Candidate> {
        let value = value_at(self.text, value_start(self.text, start))?;
        // Backticks hold names as often as values.
        let is_in_quotes = self.text[..value.start].ends_with(['"', '\'']);
        let tie = match (follows_label, is_in_quotes) {
            (true, true) => Tie::Literal,
            (true, false) => Tie::Adjacent,
            (false, _) => Tie::Distant,
        };
        Some(Candidate { value, tie })
    }

    fn accept(&self, candidate: Option<Candidate>) -> Option<Span> {
        let Candidate { value, tie } = candidate?;
        let span = without_decoration(self.text, value);
        let value = &self.text[span.clone()];

        // In single quotes, a shell expands nothing.
        let is_verbatim = self.text[..span.start].ends_with("='")
            && value.starts_with('$')
            && has_lower_case(value)
            && !value.contains(['{', '(']);
        let may_be_code =
            !is_quoted(self.text, &span) && (tie < Tie::Literal || value.contains('('));
        if value.len() < MIN_CHOSEN_BYTES
            || (is_stand_in(value) && !is_verbatim)
            || (may_be_code && is_code(value))
            || has_public_start(value)
        {
            return None;
        }

        if self.meaning.is_doubtful && tie < Tie::Field {
            return None;
        }

        let tie = if self.meaning.is_doubtful {
            Tie::Distant
        } else {
            tie
        };
        let is_secret = match self.meaning.label {
            Label::Vague => self.is_key_material(value, tie),
            Label::Token => is_token(value, tie),
            Label::Password => self.is_password(value, tie) || is_token(value, tie),
        };
        is_secret.then_some(span)
    }

    fn is_key_material(&self, value: &str, tie: Tie) -> bool {
        // `STRIPE_KEY=…` and `?key=…` say more than the `key` of a map does.
        let is_setting = !has_lower_case(self.name()) && self.name().contains('_');
        let is_parameter = self.text[..self.name.start].ends_with(['?', '&']);
        if (is_setting || is_parameter) && tie == Tie::Literal {
            return is_generated(value, MIN_DISTANT_TOKEN_BYTES)
                || password_likeness(value) == Likeness::Likely;
        }

        // Outside a URL, a signature only proves who wrote something.
        if self.name().to_ascii_lowercase().ends_with("signature") {
            return false;
        }

        let has_long_run = runs(value).any(|run| is_generated(run, MIN_VAGUE_BYTES));
        let is_base64 = value.ends_with('=') && is_generated(value, MIN_DISTANT_TOKEN_BYTES);
        let is_one_token = !value.contains([':', '.', '-', '_']);
        let is_commit_id = is_hex(value) && value.len() == 40;
        tie > Tie::Distant && (has_long_run || is_base64) && is_one_token && !is_commit_id
    }

    fn is_password(&self, value: &str, tie: Tie) -> bool {
        let likeness = password_likeness(value);
        // Tests pass, a shell has `PWD`, and Kubernetes gives each `secret` a name.
        let is_ambiguous =
            is_among("pass secret", self.name().trim_start_matches('-')) || self.name() == "PWD";
        let names_itself = parts(value).any(|part| is_among(MESSAGE_WORDS, part));

        match tie {
            Tie::Distant | Tie::Adjacent if self.name().eq_ignore_ascii_case("pass") => {
                likeness == Likeness::Likely
            }
            Tie::Distant | Tie::Adjacent => likeness >= Likeness::Possible,
            _ if likeness >= Likeness::Possible => true,
            Tie::Literal if value.contains(' ') => {
                !names_itself && !is_ambiguous && value.is_ascii()
            }
            Tie::Literal => {
                let is_name = names_itself && has_lower_case(self.name()) && !has_digit(value);
                !is_name && (!is_ambiguous || !has_lower_case(self.name()) && !is_number(value))
            }
            Tie::Field => {
                let is_pin = is_number(value) && value.len() > MIN_CHOSEN_BYTES;
                let has_signs = has_digit(value) && value.contains(|c: char| !c.is_alphanumeric());
                let is_word =
                    value.len() >= MIN_WORD_BYTES && !names_itself && self.ends_line(value);
                !is_ambiguous && (is_pin || has_signs || is_word)
            }
        }
    }

    /// Whether a bare word ends its line as a setting's value does, and not as code or prose.
    fn ends_line(&self, value: &str) -> bool {
        let line = after(self.text, self.name.end, MAX_VALUE_BYTES)
            .lines()
            .next();
        let line = line.unwrap_or_default().trim_end();
        let is_camel_case = parts(value).count() > 1 && !value.contains('-');
        self.name().starts_with("--")
            || (line.ends_with(value) && !is_camel_case && value.is_ascii())
    }
}

fn is_token(value: &str, tie: Tie) -> bool {
    match tie {
        // "The token bug was fixed in 69f606e…" speaks of a commit.
        Tie::Distant => {
            let is_id = is_uuid(value) || (is_hex(value) && value.len() == 40);
            !is_id && runs(value).any(|run| is_generated(run, MIN_DISTANT_TOKEN_BYTES))
        }
        Tie::Adjacent => {
            let has_long_run = runs(value).any(|run| is_generated(run, MIN_TOKEN_BYTES + 2));
            has_long_run || is_uuid(value) || password_likeness(value) == Likeness::Likely
        }
        Tie::Field => {
            is_generated(value, MIN_TOKEN_BYTES) || password_likeness(value) == Likeness::Likely
        }
        Tie::Literal => {
            let is_long = value.len() >= MIN_VAGUE_BYTES && !value.contains(' ');
            is_generated(value, MIN_TOKEN_BYTES)
                || (is_long && has_digit(value))
                || (value.len() >= MIN_WORD_BYTES && password_likeness(value) >= Likeness::Possible)
                || (value.len() >= MIN_WORD_BYTES && is_random(value) && has_digit(value))
        }
    }
}

/// Where the value begins after a separator: past bold marks, a line break or a string's prefix.
fn value_start(text: &str, separator_end: usize) -> usize {
    let mut start = separator_end;
    if text[start..].starts_with("** ") {
        start += "**".len();
    }
    start = skip_blanks(text, start);

    // A value may stand alone on the next line, also in one of YAML's blocks.
    let block_mark_end = run_end(text, start, ">-".len(), |byte| b"|>-".contains(&byte));
    if text[block_mark_end..].starts_with(['\n', '\r']) {
        start = block_mark_end;
    }
    if text[start..].starts_with(['\n', '\r']) && text[..separator_end].ends_with(':') {
        let next = run_end(text, start, MAX_GAP_BYTES, |byte| {
            byte.is_ascii_whitespace()
        });
        let line = after(text, next, MAX_VALUE_BYTES)
            .lines()
            .next()
            .unwrap_or_default();
        if !line.trim_end().contains([' ', ':']) {
            return next;
        }
    }

    let is_wrapped = WRAPPERS
        .iter()
        .any(|wrapper| text[start..].starts_with(wrapper));
    start + usize::from(is_wrapped)
}

/// The secret within `**…**`, `${NAME:-…}`, `base64:…` or `pass:…`.
fn without_decoration(text: &str, span: Span) -> Span {
    let value = &text[span.clone()];
    if let Some(inner) = value.strip_prefix("**")
        && let Some(inner) = inner.strip_suffix("**")
    {
        return span.start + "**".len()..span.start + "**".len() + inner.len();
    }
    if value.starts_with("${")
        && let Some((_, default)) = value.split_once(':')
        && let Some(default) = default.trim_start_matches(['-', '=']).strip_suffix('}')
        && !default.starts_with('?')
    {
        let end = span.end - "}".len();
        return end - default.len()..end;
    }

    for prefix in ["base64:", "pass:"] {
        if value.starts_with(prefix) {
            return span.start + prefix.len()..span.end;
        }
    }
    span
}

/// Where `&name=` begins in the value of a URL's parameter.
fn next_parameter(value: &str) -> Option<usize> {
    let (first, rest) = value.split_once('&')?;
    let (name, _) = rest.split_once('=')?;
    name.bytes().all(is_word_byte).then_some(first.len())
}
