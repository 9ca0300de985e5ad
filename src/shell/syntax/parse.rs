//! Parses scripts and words, and keeps from the parser what would crash or stall it.
//!
//! Each function gives `None` for text that it cannot or will not parse. The caller then takes the
//! command as one that "may write", so the reason does not matter.

use brush_parser::word::{self, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};

use crate::shell::walker::MAX_DEPTH;

const MAX_SCRIPT_BYTES: usize = 1 << 20;
const BRACKETS: [char; 4] = ['(', ')', '{', '}'];
const EMPTY_QUOTES: &str = "\"\"";

pub(super) fn script(text: &str, options: &ParserOptions) -> Option<ast::Program> {
    if text.len() > MAX_SCRIPT_BYTES || nests_too_deeply(expansion_brackets(text)) {
        return None;
    }

    let mut tokens =
        brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).ok()?;
    for token in &mut tokens {
        if let Token::Word(word, _) = token {
            quote_huge_numbers(word);
        }
    }

    if nests_too_deeply(tokens.iter().map(Token::to_str)) {
        return None;
    }
    brush_parser::parse_tokens(&tokens, options).ok()
}

pub(super) fn word(raw: &str, options: &ParserOptions) -> Option<Vec<WordPieceWithSource>> {
    if raw.contains('$') && has_deep_brackets(raw) {
        return None;
    }
    word::parse(raw, options).ok()
}

/// Parses text in which quotes mean nothing, such as the body of a here-document.
pub(super) fn text(text: &str, options: &ParserOptions) -> Option<Vec<WordPieceWithSource>> {
    if has_deep_brackets(text) {
        return None;
    }
    word::parse_heredoc(text, options).ok()
}

pub(super) fn has_deep_brackets(text: &str) -> bool {
    nests_too_deeply(text.matches(BRACKETS))
}

/// The parser recurses and backtracks, so deep nesting must not reach it.
fn nests_too_deeply<'a>(tokens: impl Iterator<Item = &'a str>) -> bool {
    let mut depth = 0usize;
    for token in tokens {
        match token {
            "(" | "{" | "if" | "case" | "do" => depth += 1,
            ")" | "}" | "fi" | "esac" | "done" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return true;
        }
    }
    false
}

/// The brackets of `$(` and `${`, into which even the tokenizer recurses.
///
/// Every closing bracket is included, so that code in a here-document never counts as deep.
fn expansion_brackets(script: &str) -> impl Iterator<Item = &str> {
    let counts = |&(offset, bracket): &(usize, &str)| {
        matches!(bracket, ")" | "}") || script[..offset].ends_with(['$', '('])
    };
    let brackets = script.match_indices(BRACKETS);
    brackets.filter(counts).map(|(_, bracket)| bracket)
}

/// The parser panics on a number that is too large for a file descriptor, a `~N` or a `{N..M}`.
/// Empty quotes before such a number make it plain text, as it is to the shell.
fn quote_huge_numbers(word: &mut String) {
    if is_number(word) && word.parse::<i32>().is_err() {
        word.insert_str(0, EMPTY_QUOTES);
        return;
    }

    let may_have_range = word.contains('{') && word.contains("..");
    if !word.contains('~') && !may_have_range {
        return;
    }

    let mut quoted = String::with_capacity(word.len());
    let mut rest = word.as_str();
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, from_digits) = rest.split_at(start);
        let length = from_digits.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, after) = from_digits.split_at(length);

        quoted.push_str(before);
        if digits.parse::<i64>().is_err() {
            quoted.push_str(EMPTY_QUOTES);
        }
        quoted.push_str(digits);
        rest = after;
    }
    *word = quoted + rest;
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
