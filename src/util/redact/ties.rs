//! Finds the values that a label could be meant for, in settings, code, commands and prose.

use super::names::is_among;
use super::randomness::has_lower_case;
use super::spans::{
    MAX_GAP_BYTES, MAX_VALUE_BYTES, QUOTES, Span, after, is_quoted, is_word_byte, next_word,
    run_end, skip_blanks, value_at, word_before,
};
use super::values::is_code;

const SEPARATORS: [&str; 10] = ["===", "==", "!=", "=>", ":=", "?=", "<-", "=", ":", "："];
/// What may stand between a separator and a quoted value.
const WRAPPERS: [&str; 5] = ["b\"", "b'", "r\"", "@\"", "N'"];
/// What stands between the name of a variable and the value to use without it.
const FALLBACKS: [&str; 5] = ["||", "??", "?:", "or ", "{"];
/// Functions that only change a string's type.
const CONVERSIONS: &str = "byte bytes getbytes from some string secret secretstr secretstring";
/// The fields that hold the value of a named entry, as in `{"name": …, "value": …}`.
const VALUE_FIELDS: &str = "value body parametervalue secret-string string default";
/// In prose, one of these stands before a value that is some words after its label.
const INTRODUCERS: &str = "is was to be now use using as it's its try";

/// How far a value may be from its label.
const MAX_WORDS_BETWEEN: usize = 8;
const MAX_FIELD_DISTANCE_BYTES: usize = 48;

/// How firmly a value is tied to its label, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tie {
    /// Some words later: "the password for staging is …".
    Distant,
    /// Next to it: `password …` or `("password", "…")`.
    Adjacent,
    /// `password: …` without quotes, which may also be code or prose.
    Field,
    /// `PASSWORD=…`, `--password …` or `password: "…"`.
    Literal,
}

pub(super) struct Candidate {
    pub value: Span,
    pub tie: Tie,
}

/// The name that labels a secret, in its text.
pub(super) struct Site<'a> {
    pub text: &'a str,
    pub name: Span,
}

impl Site<'_> {
    /// What `judge` makes of the first candidate that it takes.
    pub fn find(&self, judge: impl Fn(Candidate) -> Option<Span>) -> Option<Span> {
        let accept = |candidate: Option<Candidate>| judge(candidate?);

        // The name may be in quotes, brackets or bold type.
        let end = run_end(self.text, self.name.end, MAX_GAP_BYTES, |byte| {
            b"\\\"'`]*".contains(&byte)
        });

        let separator_start = skip_blanks(self.text, end);
        let rest = &self.text[separator_start..];
        if let Some(separator) = SEPARATORS.iter().find(|mark| rest.starts_with(**mark)) {
            let start = separator_start + separator.len();
            return accept(self.assigned(start))
                .or_else(|| accept(self.after_type(start)))
                .or_else(|| accept(self.in_value_field(start)));
        }

        accept(self.adjacent(end))
            .or_else(|| accept(self.in_value_field(end)))
            .or_else(|| accept(self.after_type(end)))
            .or_else(|| accept(self.fallback(end)))
            .or_else(|| self.in_prose(end, accept))
    }

    pub fn name(&self) -> &str {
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
        if is_tight && text[start..].starts_with('`') {
            // A shell runs what is between the backticks.
            return None;
        }
        if is_tight && !text[start..].starts_with([' ', '\\', '"', '\'']) {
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
        let is_shell_word = (before.is_empty() || before.ends_with(' '))
            && ends_word
            && !is_code(&text[value.clone()]);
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
            [b' ', b'(', ..] => end + 2,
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

    /// The value in `env.KEY || "…"` or `fetch("KEY") { "…" }`.
    fn fallback(&self, name_end: usize) -> Option<Candidate> {
        let text = self.text;
        let operator_start = run_end(text, name_end, MAX_GAP_BYTES, |byte| b") ".contains(&byte));
        let operator = FALLBACKS
            .iter()
            .find(|mark| text[operator_start..].starts_with(**mark))?;

        let value = value_at(text, operator_start + operator.len())?;
        is_quoted(text, &value).then_some(Candidate {
            value,
            tie: Tie::Adjacent,
        })
    }

    /// The value in `name: KEY` `value: …`, `key="KEY" value="…"` or `KEY --body …`.
    fn in_value_field(&self, start: usize) -> Option<Candidate> {
        let text = self.text;
        let near = after(text, start, MAX_FIELD_DISTANCE_BYTES);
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
    fn in_prose(
        &self,
        start: usize,
        accept: impl Fn(Option<Candidate>) -> Option<Span>,
    ) -> Option<Span> {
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
                if let Some(secret) = accept(candidate) {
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

/// Where `&name=` begins in the value of a URL's parameter.
fn next_parameter(value: &str) -> Option<usize> {
    let (first, rest) = value.split_once('&')?;
    let (name, _) = rest.split_once('=')?;
    name.bytes().all(is_word_byte).then_some(first.len())
}
