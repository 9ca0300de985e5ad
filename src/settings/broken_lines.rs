//! Blanks the lines of a file that are not TOML, so that the others can be read.
//!
//! The parser reports one error at a time. Its line is blanked and the text is parsed again, a
//! bounded number of times. Blank lines keep the others' numbers as they are.

use std::ops::Range;

use toml_edit::{Document, TomlError};

use super::mistake::{Mistake, Voided};

/// After this many errors, all that follows the next one is given up.
const MAX_ERRORS: usize = 16;
/// How many lines are tried as the start of a value that was never closed.
const MAX_OPENING_LINES: usize = 8;

const UNCLOSED_VALUE: &str = "a bracket or a quote that opens on this line is not closed";
const UNFINISHED_ELEMENT: &str = "this element lacks its closing quote or its comma";

pub(super) struct Repaired {
    /// `None` if no part of the text could be read.
    pub document: Option<Document<String>>,
    pub mistakes: Vec<Mistake>,
}

pub(super) fn parse_around_errors(text: &str) -> Repaired {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut mistakes = Vec::new();

    while mistakes.len() < 2 * MAX_ERRORS {
        let text = lines.concat();
        let error = match Document::parse(text.clone()) {
            Ok(document) => {
                return Repaired {
                    document: Some(document),
                    mistakes,
                };
            }
            Err(error) => error,
        };

        let (mut mistake, mut broken) = locate(&text, &lines, &error);
        if mistakes.len() >= MAX_ERRORS {
            broken.end = lines.len();
        }
        mistake.voids = Voided::Lines {
            first: broken.start + 1,
            last: broken.end,
        };
        mistakes.push(mistake);
        lines[broken].fill("\n");
    }

    Repaired {
        document: None,
        mistakes,
    }
}

/// The mistake behind `error`, and the indexes of the lines that must go with it.
fn locate(text: &str, lines: &[&str], error: &TomlError) -> (Mistake, Range<usize>) {
    let offset = error.span().map_or(0, |span| span.start);
    let mistake = Mistake::new(text, offset, error.message(), Voided::Entry);
    // An error at the very end of the text lies past the last line.
    let index = mistake.line.min(lines.len()) - 1;

    let (culprit, description) = if let Some(opening) = unclosed_value_before(lines, index) {
        (opening, UNCLOSED_VALUE)
    } else if let Some(element) = unfinished_element_before(lines, index, error) {
        (element, UNFINISHED_ELEMENT)
    } else {
        return (mistake, statement_at(lines, index));
    };

    let mistake = Mistake {
        line: culprit + 1,
        column: 1,
        description: description.to_owned(),
        ..mistake
    };
    (mistake, statement_at(lines, culprit))
}

/// A list's element that lacks its closing quote or its comma makes the parser fail on the next
/// one. If the line at `index` is that next one, this finds the line at fault.
fn unfinished_element_before(lines: &[&str], index: usize, error: &TomlError) -> Option<usize> {
    if !error.message().starts_with("missing comma") || is_key_line(lines[index]) {
        return None;
    }

    let mut earlier = lines[..index].iter();
    let previous = earlier.rposition(|line| !without_comment(line).is_empty())?;
    let line = lines[previous];
    let is_finished = is_toml(&format!("list = [{line} 0]"));
    if is_finished || is_key_line(line) {
        return None;
    }
    Some(previous)
}

/// A list or a string that is never closed makes the parser fail on a good line further down.
/// If the line at `index` is such a line, this finds the one where the value begins.
fn unclosed_value_before(lines: &[&str], index: usize) -> Option<usize> {
    if !is_toml(lines[index]) || is_toml(&lines[..index].concat()) {
        return None;
    }

    (0..index)
        .rev()
        .filter(|earlier| is_key_line(lines[*earlier]) && !is_toml(lines[*earlier]))
        .take(MAX_OPENING_LINES)
        .find(|earlier| is_toml(&lines[..*earlier].concat()))
}

/// The line at `index`, with the lines that make no sense without it.
fn statement_at(lines: &[&str], index: usize) -> Range<usize> {
    let line = lines[index];
    let belongs: fn(&str) -> bool = if is_header(line) {
        // Without its header, one project's `profile = "observe"` would hold for all projects.
        |next| !is_header(next)
    } else if is_key_line(line) {
        // These are the rest of a value that spans several lines.
        |next| !is_header(next) && !is_key_line(next)
    } else {
        |_| false
    };

    let mut end = index + 1;
    for (next, line) in lines.iter().enumerate().skip(index + 1) {
        if !belongs(line) {
            break;
        }
        if !without_comment(line).is_empty() {
            end = next + 1;
        }
    }
    index..end
}

fn is_toml(text: &str) -> bool {
    Document::parse(text).is_ok()
}

/// Whether `line` is meant as a table's header, even if it lacks one of its brackets.
fn is_header(line: &str) -> bool {
    let line = without_comment(line);
    let lacks_opening_bracket =
        line.starts_with(char::is_alphabetic) && line.ends_with(']') && !line.contains('=');
    line.starts_with('[') || lacks_opening_bracket
}

/// Whether `line` is meant as `key = value`. An inline table in a list is not.
fn is_key_line(line: &str) -> bool {
    let line = without_comment(line);
    line.contains('=') && !line.starts_with('{')
}

fn without_comment(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim()
}
