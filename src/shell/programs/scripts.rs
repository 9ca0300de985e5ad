//! Tells whether a `sed` or `awk` script does nothing but print.

use std::iter::Peekable;
use std::str::Chars;

/// Addresses, punctuation, and the commands that neither write nor run anything.
const HARMLESS_IN_SED: &str = "$,;!~+{}=pPdDqQnNgGhHxlzIM";
const HARMLESS_SUBSTITUTION_FLAGS: &str = "gpiImM0123456789 \t";

pub(super) fn sed_only_prints(script: &str) -> bool {
    sed_outputs(script).is_some_and(|files| files.is_empty())
}

/// The files that a script writes with `w`, as a command or as a flag of `s`. `None` if it has
/// anything else that is not known to be harmless, such as `e`, which runs a command.
pub(super) fn sed_outputs(script: &str) -> Option<Vec<String>> {
    let mut files = Vec::new();
    let mut chars = script.chars().peekable();
    while let Some(command) = chars.next() {
        let is_harmless = match command {
            '/' => skip_pattern(&mut chars, '/'),
            's' | 'y' => skip_substitution(&mut chars),
            'w' | 'W' => {
                let rest_of_line: String = chars.by_ref().take_while(|c| *c != '\n').collect();
                files.push(rest_of_line.trim_start().to_owned());
                true
            }
            // The rest of the line is text to print.
            'a' | 'i' | 'c' => {
                skip_past(&mut chars, '\n');
                true
            }
            other => {
                other.is_ascii_digit() || other.is_whitespace() || HARMLESS_IN_SED.contains(other)
            }
        };
        if !is_harmless {
            return None;
        }
    }
    Some(files)
}

/// Consumes `/from/to/`, with any delimiter, and its harmless flags. Says whether it was complete.
fn skip_substitution(chars: &mut Peekable<Chars<'_>>) -> bool {
    let Some(delimiter) = chars.next() else {
        return false;
    };
    let is_complete = skip_pattern(chars, delimiter) && skip_past(chars, delimiter);

    // The flag `i` must not be taken for the command, which would hide the rest of the line.
    let is_harmless_flag = |flag: &char| HARMLESS_SUBSTITUTION_FLAGS.contains(*flag);
    while chars.next_if(is_harmless_flag).is_some() {}
    is_complete
}

/// As [`skip_past`], but it fails at a delimiter in brackets, which not every `sed` ends at.
fn skip_pattern(chars: &mut Peekable<Chars<'_>>, delimiter: char) -> bool {
    let mut open_brackets: usize = 0;
    while let Some(c) = chars.next() {
        match c {
            _ if c == delimiter => return open_brackets == 0,
            '\\' if open_brackets == 0 => {
                chars.next();
            }
            '[' => {
                open_brackets += 1;
                // In `[]a]` and `[^]a]`, the first `]` stands for itself.
                chars.next_if_eq(&'^');
                chars.next_if_eq(&']');
            }
            ']' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Consumes up to the next unescaped `delimiter`, and says whether there was one.
fn skip_past(chars: &mut Peekable<Chars<'_>>, delimiter: char) -> bool {
    while let Some(c) = chars.next() {
        if c == delimiter {
            return true;
        }
        if c == '\\' {
            chars.next();
        }
    }
    false
}

pub(super) fn awk_only_prints(script: &str) -> bool {
    // gawk loads code and calls functions by name with `@`.
    let runs_command = script.contains("system") || script.replace("||", "").contains(['|', '@']);

    // Before `print`, a `>` is a comparison. After it, even on a later line, it may redirect.
    let after_print = script.split_once("print").map_or("", |(_, after)| after);
    let may_redirect = after_print.contains('>');

    !runs_command && !may_redirect
}

/// The end of the last range that a script such as `1,200p` prints; zero for any other script.
pub(super) fn sed_last_line(script: &str) -> usize {
    script.split(';').filter_map(range_end).max().unwrap_or(0)
}

fn range_end(command: &str) -> Option<usize> {
    let range = command.trim().strip_suffix('p')?;
    match range.rsplit(',').next()? {
        "" | "$" => Some(usize::MAX),
        number => number.parse().ok(),
    }
}
