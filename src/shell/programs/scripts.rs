//! Tells whether a `sed` or `awk` script does nothing but print.

use std::iter::Peekable;
use std::str::Chars;

/// Addresses, punctuation, and the commands and flags that neither write nor run anything.
const HARMLESS_IN_SED: &str = "$,;!~+{}=pPdDqQnNgGhHxlzIiM";

/// Whatever is not known to be harmless fails, and so `w`, which writes a file, and `e`, which
/// runs a command, fail both as commands and as flags of `s`.
pub(super) fn sed_only_prints(script: &str) -> bool {
    let mut chars = script.chars().peekable();
    while let Some(command) = chars.next() {
        let is_harmless = match command {
            '/' => skip_past(&mut chars, '/'),
            's' | 'y' => skip_substitution(&mut chars),
            'a' | 'i' | 'c' if text_follows(&mut chars) => {
                skip_past(&mut chars, '\n');
                true
            }
            other => {
                other.is_ascii_digit() || other.is_whitespace() || HARMLESS_IN_SED.contains(other)
            }
        };
        if !is_harmless {
            return false;
        }
    }
    true
}

/// Tells the command `i text` from the flag in `s/a/b/i;` or `s/a/b/iw out`.
fn text_follows(chars: &mut Peekable<Chars<'_>>) -> bool {
    !matches!(chars.peek(), None | Some(';' | 'w' | 'e'))
}

/// Consumes `/from/to/`, with any delimiter, and says whether it was complete.
fn skip_substitution(chars: &mut Peekable<Chars<'_>>) -> bool {
    let Some(delimiter) = chars.next() else {
        return false;
    };
    skip_past(chars, delimiter) && skip_past(chars, delimiter)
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
    let runs_command = script.contains("system") || script.replace("||", "").contains('|');

    // Before `print`, a `>` is a comparison. After it on the same line, it may be a redirection.
    let may_redirect = script.split('\n').any(|line| {
        let print = line.split_once("print");
        print.is_some_and(|(_, after)| after.contains('>'))
    });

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
