//! Every kind of glob that the product matches.
//!
//! All dialects have `*`, `**`, `?`, `[a-z]` and `\` as the escape. Those of our settings also have
//! `{a,b}`. Those of a command line have classes such as `[[:digit:]]`, and are left to gitoxide.
//!
//! | Dialect      | Written in                  | Function             | `*` crosses `/` |
//! |--------------|-----------------------------|----------------------|-----------------|
//! | Plain        | an area                     | [`matches`]          | no              |
//! | Shell word   | a command's operands        | [`matches_word`]     | no              |
//! | Shell text   | `case`, `find -name`        | [`matches_text`]     | yes             |
//! | Pathspec     | git, `find -path`           | [`matches_pathspec`] | yes             |
//! | Pattern list | `match` and `paths` entries | [`matches_any`]      | no              |
//!
//! Git's own ignore files are not matched here, because they must mean exactly what they mean to
//! git. `worktree::ignore` leaves them to gitoxide.

use gix_glob::wildmatch::Mode;
use gix_pathspec::{MagicSignature, SearchMode};

use super::path::{RepoPath, prefixes};

pub use fast_glob::Error;

/// What makes a shell word a glob. The shell has expanded braces before it looks for these.
pub const SHELL_WILDCARDS: [char; 3] = ['*', '?', '['];

/// What begins a wildcard in the other dialects.
pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// What ends a wildcard.
const WILDCARD_ENDS: [char; 4] = ['*', '?', ']', '}'];

const NEEDS_ESCAPE: [char; 8] = ['*', '?', '[', ']', '{', '}', '!', '\\'];

/// Says what is wrong with a pattern. An invalid one matches nothing.
pub fn validate(pattern: &str) -> Result<(), Error> {
    fast_glob::validate(pattern)
}

/// Whether `pattern` matches the whole of `path`.
pub fn matches(pattern: &str, path: &str) -> bool {
    fast_glob::glob_match(pattern, path)
}

/// Matches as a shell does: a wildcard skips hidden names, and a final `/` asks for a directory.
pub fn matches_word(pattern: &str, path: &str, is_dir: bool) -> bool {
    if pattern.ends_with('/') && !is_dir {
        return false;
    }

    let pattern = pattern.trim_end_matches('/');
    if !wildmatch(pattern.as_bytes(), path, Mode::NO_MATCH_SLASH_LITERAL) {
        return false;
    }

    let mut pairs = pattern.split('/').zip(path.split('/'));
    pairs.all(|(part, name)| part.starts_with('.') || !name.starts_with('.'))
}

/// Matches as git's pathspecs and `find -path` do: a wildcard also matches `/`.
pub fn matches_pathspec(pattern: &str, path: &str) -> bool {
    if !pattern.starts_with(":(") {
        return wildmatch(pattern.as_bytes(), path, Mode::empty());
    }
    let Ok(pathspec) = gix_pathspec::parse(pattern.as_bytes(), Default::default()) else {
        return false;
    };

    let mut mode = Mode::empty();
    mode.set(
        Mode::IGNORE_CASE,
        pathspec.signature.contains(MagicSignature::ICASE),
    );
    mode.set(
        Mode::NO_MATCH_SLASH_LITERAL,
        pathspec.search_mode == SearchMode::PathAwareGlob,
    );
    wildmatch(pathspec.path(), path, mode)
}

/// Matches text that is no path, as `case` does.
pub fn matches_text(pattern: &str, text: &str) -> bool {
    gix_glob::wildmatch(pattern.into(), text.into(), Mode::empty())
}

/// A name such as `[id].tsx` also stands for itself, both to git and to a shell.
fn wildmatch(pattern: &[u8], path: &str, mode: Mode) -> bool {
    pattern == path.as_bytes() || gix_glob::wildmatch(pattern.into(), path.into(), mode)
}

/// The pattern that matches what `pattern` does, with its plain letters in either case.
pub fn in_any_case(pattern: &str) -> String {
    let mut folded = String::new();
    let mut in_brackets = false;
    for c in pattern.chars() {
        in_brackets = c == '[' || (in_brackets && c != ']');
        if c.is_ascii_alphabetic() && !in_brackets {
            folded.extend(['[', c.to_ascii_lowercase(), c.to_ascii_uppercase(), ']']);
        } else {
            folded.push(c);
        }
    }
    folded
}

/// Matches a list as `.gitignore` does: a pattern without a slash matches at any depth, one that
/// matches a directory matches all in it, and a later `!pattern` takes paths back out.
pub fn matches_any(patterns: &[String], path: &RepoPath) -> bool {
    for entry in patterns.iter().rev() {
        let (pattern, includes) = match entry.strip_prefix('!') {
            Some(negated) => (negated, false),
            None => (entry.as_str(), true),
        };
        if matches_list_entry(pattern, path.as_str()) {
            return includes;
        }
    }
    false
}

fn matches_list_entry(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    if !pattern.contains('/') {
        return path.split('/').any(|name| matches(pattern, name));
    }

    let from_root = pattern.trim_start_matches("./").trim_start_matches('/');
    prefixes(path).any(|prefix| matches(from_root, prefix))
}

/// Whether some path could match both plain globs. In doubt the answer is yes.
pub fn overlap(left: &str, right: &str) -> bool {
    let left: Vec<&str> = left.split('/').collect();
    let right: Vec<&str> = right.split('/').collect();

    // `rest_overlaps[i][j]` answers the question for `left[i..]` and `right[j..]`. The spare row
    // and column stay false, so that `**` needs no special case at the end.
    let mut rest_overlaps = vec![vec![false; right.len() + 2]; left.len() + 2];
    for i in (0..=left.len()).rev() {
        for j in (0..=right.len()).rev() {
            rest_overlaps[i][j] = match (left.get(i).copied(), right.get(j).copied()) {
                (None, None) => true,
                (Some("**"), _) | (_, Some("**")) => {
                    rest_overlaps[i + 1][j] || rest_overlaps[i][j + 1]
                }
                (Some(left_name), Some(right_name)) => {
                    rest_overlaps[i + 1][j + 1] && names_overlap(left_name, right_name)
                }
                _ => false,
            };
        }
    }
    rest_overlaps[0][0]
}

/// Two names with wildcards are taken to overlap unless their plain ends differ.
fn names_overlap(left: &str, right: &str) -> bool {
    let Some(left_ends) = PlainEnds::of(left) else {
        return matches(right, &unescape(left));
    };
    let Some(right_ends) = PlainEnds::of(right) else {
        return matches(left, &unescape(right));
    };
    left_ends.agree_with(&right_ends)
}

/// The text before a name's first wildcard and after its last.
struct PlainEnds<'a> {
    start: &'a str,
    end: &'a str,
}

impl<'a> PlainEnds<'a> {
    /// `None` if the name has no wildcard.
    fn of(name: &'a str) -> Option<Self> {
        let first = unescaped_offsets(name, &WILDCARDS).next()?;
        let end = match unescaped_offsets(name, &WILDCARD_ENDS).last() {
            Some(last) => &name[last + 1..],
            None => "",
        };
        Some(Self {
            start: &name[..first],
            end,
        })
    }

    fn agree_with(&self, other: &Self) -> bool {
        let starts_agree =
            self.start.starts_with(other.start) || other.start.starts_with(self.start);
        let ends_agree = self.end.ends_with(other.end) || other.end.ends_with(self.end);
        starts_agree && ends_agree
    }
}

/// The pattern that matches `text` and nothing else.
pub fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for c in text.chars() {
        if NEEDS_ESCAPE.contains(&c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// The reverse of [`escape`]. Wildcards stay as they are.
pub fn unescape(pattern: &str) -> String {
    let mut text = String::with_capacity(pattern.len());
    let mut is_escaped = false;
    for c in pattern.chars() {
        is_escaped = !is_escaped && c == '\\';
        if !is_escaped {
            text.push(c);
        }
    }
    text
}

/// Whether a plain glob has a wildcard that is not escaped.
pub fn has_wildcard(pattern: &str) -> bool {
    unescaped_offsets(pattern, &WILDCARDS).next().is_some()
}

/// Whether a shell word or a pathspec has a wildcard that is not escaped.
pub fn has_shell_wildcard(pattern: &str) -> bool {
    let mut wildcards = unescaped_offsets(pattern, &SHELL_WILDCARDS);
    wildcards.next().is_some()
}

/// The byte offsets at which `pattern` has one of `marks` without a backslash before it.
fn unescaped_offsets<'a>(pattern: &'a str, marks: &'a [char]) -> impl Iterator<Item = usize> + 'a {
    let mut is_escaped = false;
    pattern.char_indices().filter_map(move |(offset, c)| {
        let is_mark = !is_escaped && marks.contains(&c);
        is_escaped = !is_escaped && c == '\\';
        is_mark.then_some(offset)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_only_in_a_pathspec() {
        assert!(matches_pathspec("*.rs", "src/db/a.rs"));
        assert!(!matches("*.rs", "src/db/a.rs"));
        assert!(!matches_word("*.rs", "src/db/a.rs", false));
    }

    #[test]
    fn a_shell_word_skips_hidden_names_and_can_ask_for_directories() {
        assert!(!matches_word("*", ".env", false));
        assert!(matches_word(".*", ".env", false));
        assert!(matches_word("*/", "src", true));
        assert!(!matches_word("*/", "README", false));
    }

    #[test]
    fn the_last_entry_of_a_list_that_matches_decides() {
        let patterns = ["*.{rs,md}", "/db/", "!tests"].map(String::from);
        let is_listed = |path: &str| matches_any(&patterns, &path.into());

        assert!(is_listed("src/a.rs"));
        assert!(is_listed("db/1.sql"));
        assert!(!is_listed("src/db/1.sql"));
        assert!(!is_listed("src/tests/a.rs"));
    }

    #[test]
    fn escaped_text_matches_itself_and_has_no_wildcards() {
        let text = r"!app/[id]/{a,b}\*?.tsx";
        let pattern = escape(text);

        assert!(matches(&pattern, text));
        assert!(!has_wildcard(&pattern));
        assert_eq!(unescape(&pattern), text);
    }
}
