//! Words and streams, as far as their value can be known before the command runs.

use super::target::{Glob, Target};
use crate::util::glob::{escape, has_shell_wildcard, unescape};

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
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == Some(text)
    }

    /// As the program would see it if no file matched.
    pub fn spelling(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Pattern(pattern) => unescape(pattern),
            _ => "…".into(),
        }
    }

    pub fn from_pattern(pattern: String) -> Self {
        if has_shell_wildcard(&pattern) {
            Self::Pattern(pattern)
        } else {
            Self::Text(unescape(&pattern))
        }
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
        let dir = |path: &str| {
            if path.starts_with('/') {
                Some("/")
            } else {
                cwd
            }
        };
        match self {
            Self::Text(path) if path.is_empty() => Some(Vec::new()),
            Self::Text(path) => Some(vec![Target::resolve(dir(path)?, path)]),
            Self::Pattern(pattern) => {
                Some(vec![Target::pattern(dir(pattern)?, pattern, Glob::Shell)])
            }
            Self::Paths(targets) => Some(targets.clone()),
            Self::Unknown => None,
        }
    }
}

impl Stream {
    /// The stream split into words, as `xargs` or an unquoted substitution would.
    pub fn words(&self) -> Vec<Word> {
        match self {
            Self::Text(text) => {
                let words = text
                    .split(|c: char| c.is_whitespace() || c == '\0')
                    .filter(|word| !word.is_empty());
                words.map(|word| Word::Text(word.into())).collect()
            }
            other => vec![other.word()],
        }
    }

    pub fn word(&self) -> Word {
        match self {
            Self::Text(text) => Word::Text(text.trim_end_matches('\n').into()),
            Self::Paths(targets) => Word::Paths(targets.clone()),
            Self::Unknown => Word::Unknown,
        }
    }
}
