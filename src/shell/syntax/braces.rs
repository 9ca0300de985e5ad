//! Expands `{a,b}` and `{1..3}`, which the shell does before any other expansion.

use brush_parser::ParserOptions;
use brush_parser::word::{self, BraceExpressionMember, BraceExpressionOrText};

use super::parse::has_deep_brackets;

const MAX_WORDS: usize = 256;

/// A longer word is taken to be a script or JSON, on which the parser would be slow.
const MAX_RAW_BYTES: usize = 1_000;

pub(super) enum Braces {
    /// The word stays as it is.
    Absent,
    /// These words take its place, each still to be expanded further.
    Words(Vec<String>),
    /// There are too many words, or a range has a step.
    Unknown,
}

pub(super) fn expand(raw: &str, options: &ParserOptions) -> Braces {
    let may_have_braces = raw.contains('{') && (raw.contains(',') || raw.contains(".."));
    if !may_have_braces || raw.len() >= MAX_RAW_BYTES || has_deep_brackets(raw) {
        return Braces::Absent;
    }

    // A shell also leaves braces that do not parse as they are.
    let Ok(Some(parts)) = word::parse_brace_expansions(raw, options) else {
        return Braces::Absent;
    };
    match combinations(&parts) {
        Some(words) => Braces::Words(words),
        None => Braces::Unknown,
    }
}

/// Every way to pick one alternative from each part.
fn combinations(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let endings = alternatives(part)?;
        if words.len() * endings.len() > MAX_WORDS {
            return None;
        }

        let mut longer_words = Vec::new();
        for word in &words {
            longer_words.extend(endings.iter().map(|ending| format!("{word}{ending}")));
        }
        words = longer_words;
    }
    Some(words)
}

fn alternatives(part: &BraceExpressionOrText) -> Option<Vec<String>> {
    let members = match part {
        BraceExpressionOrText::Text(text) => return Some(vec![text.clone()]),
        BraceExpressionOrText::Expr(members) => members,
    };

    let mut words = Vec::new();
    for member in members {
        words.extend(member_words(member)?);
    }
    Some(words)
}

fn member_words(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match *member {
        BraceExpressionMember::Child(ref parts) => combinations(parts),
        BraceExpressionMember::NumberSequence {
            start,
            end,
            increment: 1,
        } => Some(range_words(start..=end)),
        BraceExpressionMember::CharSequence {
            start,
            end,
            increment: 1,
        } => Some(range_words(start..=end)),
        _ => None,
    }
}

/// Stops one past the limit, which is enough for the caller to see that there are too many.
fn range_words(range: impl Iterator<Item = impl ToString>) -> Vec<String> {
    let items = range.take(MAX_WORDS + 1);
    items.map(|item| item.to_string()).collect()
}
