//! Words and streams, as far as their value can be known before the command runs.

use std::borrow::Cow;

use super::options::{Args, Argument};
use super::target::{Glob, Target};
use crate::util::glob::{SHELL_WILDCARDS, escape, has_shell_wildcard, unescape};

/// The spelling of a word that cannot be known.
pub(super) const UNKNOWN: &str = "…";

/// A variable that doubles on each line must not exhaust memory.
pub(super) const MAX_WORD_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Word {
    Text(String),
    /// Has unquoted wildcards; everything else in it is escaped.
    Pattern(String),
    /// The paths that a listing such as `find` gives.
    Paths(Vec<Target>),
    /// One word of which only this beginning is known. That is enough to tell whether it is an
    /// option, and which.
    Partial(String),
    /// Any number of words, options among them.
    Unknown,
}

/// What flows through a pipe or a substitution.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stream {
    Text(String),
    Paths(Vec<Target>),
    /// One name, number or date, which is not empty and is no option.
    SomeName,
    Unknown,
}

/// Nothing at all.
impl Default for Stream {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl Word {
    /// A word that is unknown, but is not empty and is no option.
    pub const SOME_NAME: Self = Self::Partial(String::new());

    pub fn from_pattern(pattern: &str) -> Self {
        if has_shell_wildcard(pattern) {
            Self::Pattern(pattern.to_owned())
        } else {
            Self::Text(unescape(pattern))
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == Some(text)
    }

    /// This word followed directly by `next`.
    pub fn append(self, next: Self) -> Self {
        match (self, next) {
            (Self::Text(empty), word) | (word, Self::Text(empty)) if empty.is_empty() => word,
            (Self::Text(first), Self::Text(second)) => Self::Text(first + &second),
            (Self::Text(text), Self::Pattern(pattern)) => Self::Pattern(escape(&text) + &pattern),
            (Self::Pattern(pattern), Self::Text(text)) => Self::Pattern(pattern + &escape(&text)),
            (Self::Pattern(first), Self::Pattern(second)) => Self::Pattern(first + &second),
            (Self::Text(start), Self::Partial(more)) => Self::starting_with(start + &more),
            (Self::Text(start) | Self::Partial(start), _) => Self::starting_with(start),
            _ => Self::Unknown,
        }
    }

    fn starting_with(start: String) -> Self {
        let is_unfinished_option = start.starts_with('-') && !start.contains('=');
        if is_unfinished_option {
            Self::Unknown
        } else {
            Self::Partial(start)
        }
    }

    /// Whether the program gets exactly one word for it.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Partial(_))
    }

    /// Whether it could turn out to be any option. A wildcard can match a file named `-i`.
    pub fn may_be_any_option(&self) -> bool {
        match self {
            Self::Pattern(pattern) => pattern.starts_with(SHELL_WILDCARDS),
            Self::Unknown => true,
            Self::Text(_) | Self::Paths(_) | Self::Partial(_) => false,
        }
    }

    /// The two sides of `NAME=value`.
    pub fn as_assignment(&self) -> Option<(&str, Self)> {
        let (Self::Text(text) | Self::Partial(text)) = self else {
            return None;
        };
        let (name, value) = text.split_once('=')?;
        match self {
            Self::Text(_) => Some((name, Self::from(value))),
            _ => Some((name, Self::from(value).append(Self::Unknown))),
        }
    }

    /// The paths that the word names, or `None` if they cannot be known.
    pub fn targets(&self, cwd: Option<&str>) -> Option<Vec<Target>> {
        match self {
            Self::Text(path) if path.is_empty() => Some(Vec::new()),
            Self::Text(path) => Some(vec![Target::resolve(start_dir(path, cwd)?, path)]),
            Self::Pattern(pattern) => {
                let dir = start_dir(pattern, cwd)?;
                Some(vec![Target::pattern(dir, pattern, Glob::Shell)])
            }
            Self::Paths(targets) => Some(targets.clone()),
            Self::Partial(_) | Self::Unknown => None,
        }
    }

    /// The word as a here-string or a here-document gives it to a command.
    pub fn into_input(self) -> Stream {
        match self {
            Self::Text(text) => Stream::Text(text),
            Self::Partial(start) if !start.starts_with('-') => Stream::SomeName,
            _ => Stream::Unknown,
        }
    }
}

/// An absolute path is known even when the working directory is not.
fn start_dir<'a>(path: &str, cwd: Option<&'a str>) -> Option<&'a str> {
    if path.starts_with('/') {
        Some("/")
    } else {
        cwd
    }
}

/// The paths that all of `words` name, or `None` if any cannot be known.
pub(super) fn all_targets(words: &[Word], cwd: Option<&str>) -> Option<Vec<Target>> {
    let mut targets = Vec::new();
    for word in words {
        targets.extend(word.targets(cwd)?);
    }
    Some(targets)
}

/// Resolves the escapes of `$'…'` and `printf`. Text with a rarer one is unknown.
pub(super) fn unescape_c(text: &str) -> Word {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            plain.push(c);
            continue;
        }
        plain.push(match chars.next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('0') if !chars.peek().is_some_and(char::is_ascii_digit) => '\0',
            Some(quoted @ ('\\' | '\'' | '"')) => quoted,
            _ => return Word::Unknown,
        });
    }
    Word::Text(plain)
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl Argument for Word {
    /// A pattern is spelled as the program would see it if no file matched.
    fn spelling(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Pattern(pattern) => Cow::Owned(unescape(pattern)),
            Self::Partial(start) => Cow::Owned(format!("{start}{UNKNOWN}")),
            Self::Paths(_) | Self::Unknown => Cow::Borrowed(UNKNOWN),
        }
    }

    fn tail(&self, offset: usize) -> Self {
        match self {
            Self::Partial(start) => Self::Partial(start.get(offset..).unwrap_or("").to_owned()),
            _ => Self::from(&self.spelling()[offset..]),
        }
    }
}

impl Args<Word> {
    /// The operand at `index`, if there is one and it is plain text.
    pub(super) fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index)?.text()
    }
}

impl Stream {
    /// This stream, and then `next`.
    pub fn followed_by(self, next: Self) -> Self {
        match (self, next) {
            (Self::Text(empty), other) | (other, Self::Text(empty)) if empty.is_empty() => other,
            (Self::Text(first), Self::Text(second)) if first.len() < MAX_WORD_BYTES => {
                Self::Text(first + &second)
            }
            _ => Self::Unknown,
        }
    }

    /// One line of text.
    pub fn line(text: &str) -> Self {
        Self::Text(format!("{text}\n"))
    }

    /// The stream split into words, as `xargs` would split it.
    pub fn words(&self) -> Vec<Word> {
        let Self::Text(text) = self else {
            return vec![self.word()];
        };
        text.split(|c: char| c.is_whitespace() || c == '\0')
            .filter(|word| !word.is_empty())
            .map(Word::from)
            .collect()
    }

    /// The stream as one word, as a quoted substitution would give it.
    pub fn word(&self) -> Word {
        match self {
            Self::Text(text) => Word::from(text.trim_end_matches('\n')),
            Self::Paths(targets) => Word::Paths(targets.clone()),
            Self::SomeName => Word::SOME_NAME,
            Self::Unknown => Word::Unknown,
        }
    }
}
