//! Words and streams, as far as their value can be known before the command runs.

use std::borrow::Cow;

use super::options::{Args, Argument};
use super::target::{Glob, Target};
use crate::util::glob::{escape, has_shell_wildcard, unescape};

/// The spelling of a word that cannot be known.
pub(super) const UNKNOWN: &str = "…";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Word {
    Text(String),
    /// Has unquoted wildcards; everything else in it is escaped.
    Pattern(String),
    /// The paths that a listing such as `find` gives.
    Paths(Vec<Target>),
    Unknown,
}

/// What flows through a pipe or a substitution.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stream {
    Text(String),
    Paths(Vec<Target>),
    Unknown,
}

impl Word {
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
            _ => Self::Unknown,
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
            Self::Unknown => None,
        }
    }

    /// The word as a here-string or a here-document gives it to a command.
    pub fn into_input(self) -> Stream {
        match self {
            Self::Text(text) => Stream::Text(text),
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

/// Resolves those escapes of `$'…'` and `printf` that matter for file names and commands.
pub(super) fn unescape_c(text: &str) -> String {
    text.replace("\\n", "\n")
        .replace("\\t", "\t")
        .replace("\\0", "\0")
        .replace("\\'", "'")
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
            Self::Paths(_) | Self::Unknown => Cow::Borrowed(UNKNOWN),
        }
    }

    fn tail(&self, offset: usize) -> Self {
        Self::from(&self.spelling()[offset..])
    }
}

impl Args<Word> {
    /// The operand at `index`, if there is one and it is plain text.
    pub(super) fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index)?.text()
    }
}

impl Stream {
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
            Self::Unknown => Word::Unknown,
        }
    }
}
