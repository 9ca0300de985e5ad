//! Whether a `sed` or `awk` script does nothing but print.

use std::iter::Peekable;
use std::str::Chars;

/// Consumes up to the next unescaped `delimiter`.
fn skip_to(chars: &mut Peekable<Chars<'_>>, delimiter: char) -> bool {
    while let Some(c) = chars.next() {
        if c == delimiter {
            return true;
        } else if c == '\\' {
            chars.next();
        }
    }
    false
}

/// `w` writes a file and `e` runs a command, as commands and as flags of `s`.
pub(super) fn sed_only_prints(script: &str) -> bool {
    let mut chars = script.chars().peekable();
    while let Some(command) = chars.next() {
        let is_understood = match command {
            '/' => skip_to(&mut chars, '/'),
            's' | 'y' => chars
                .next()
                .is_some_and(|mark| skip_to(&mut chars, mark) && skip_to(&mut chars, mark)),
            'a' | 'i' | 'c'
                if chars
                    .peek()
                    .is_some_and(|next| !matches!(next, ';' | 'w' | 'e')) =>
            {
                skip_to(&mut chars, '\n');
                true
            }
            other => {
                other.is_ascii_digit()
                    || other.is_whitespace()
                    || "$,;!~+{}=pPdDqQnNgGhHxlzIiM".contains(other)
            }
        };
        if !is_understood {
            return false;
        }
    }
    true
}

/// A `>` after `print` may redirect, and a single `|` runs a command.
pub(super) fn awk_only_prints(script: &str) -> bool {
    let mut statements = script
        .split("print")
        .skip(1)
        .map(|rest| rest.split('\n').next().unwrap_or_default());
    !script.contains("system")
        && !script.replace("||", "").contains('|')
        && !statements.any(|rest| rest.contains('>'))
}

/// The end of the last range that a script such as `1,200p` prints; zero for any other script.
pub(super) fn sed_last_line(script: &str) -> usize {
    let end = |command: &str| match command.trim().strip_suffix('p')?.rsplit(',').next()? {
        "" | "$" => Some(usize::MAX),
        number => number.parse().ok(),
    };
    script.split(';').filter_map(end).max().unwrap_or(0)
}
