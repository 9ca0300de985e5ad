//! Puts the pieces of a word together, and splits it where the shell would.

use crate::shell::target::{Filter, NAME_PREFIX};
use crate::shell::word::{MAX_WORD_BYTES, Word, all_targets};
use crate::util::glob::SHELL_WILDCARDS;

/// How the extended patterns of bash begin.
const EXTENDED_PATTERNS: [&str; 5] = ["!(", "@(", "+(", "*(", "?("];

/// The words that one word of a script becomes.
#[derive(Default)]
pub(super) struct Fields {
    finished: Vec<Word>,
    /// `None` until something, if only a pair of quotes, has begun a word.
    current: Option<Word>,
}

impl Fields {
    /// Adds to the current word.
    pub fn push(&mut self, piece: Word) {
        let word = match self.current.take() {
            Some(start) => start.append(piece),
            None => piece,
        };
        let is_huge = matches!(&word, Word::Text(text) | Word::Pattern(text) | Word::Partial(text)
            if text.len() > MAX_WORD_BYTES);
        self.current = Some(if is_huge { Word::Unknown } else { word });
    }

    /// Adds the value of an expansion outside quotes. `separators` is `$IFS`, if that is known.
    pub fn push_split(&mut self, value: Word, separators: Option<&str>) {
        match (value, separators) {
            (Word::Text(text), Some(separators)) => {
                self.push_parts(&text, separators, Word::from_pattern);
            }
            (Word::Pattern(pattern), Some(separators)) => {
                self.push_parts(&pattern, separators, Word::from_pattern);
            }
            (value, _) if value == Word::SOME_NAME || matches!(value, Word::Paths(_)) => {
                self.push(value);
            }
            // Whatever began the word, more words may follow.
            _ => self.current = Some(Word::Unknown),
        }
    }

    fn push_parts(&mut self, text: &str, separators: &str, to_word: fn(&str) -> Word) {
        for (index, part) in text.split(|c| separators.contains(c)).enumerate() {
            if index > 0 {
                self.end_word();
            }
            if !part.is_empty() {
                self.push(to_word(part));
            }
        }
    }

    pub fn end_word(&mut self) {
        if let Some(word) = self.current.take() {
            self.finished.push(word);
        }
    }

    pub fn into_words(mut self) -> Vec<Word> {
        self.end_word();
        self.finished
    }

    /// All as one word, with spaces between.
    pub fn into_word(self) -> Word {
        let words = self.into_words().into_iter();
        let joined = words.reduce(|start, next| start.append(Word::from(" ")).append(next));
        joined.unwrap_or(Word::from(""))
    }
}

/// Text outside quotes. A lone `[` is the test command, not a wildcard.
pub(super) fn bare_text(text: &str) -> Word {
    if (text.contains(SHELL_WILDCARDS) && text != "[") || is_extended_pattern(text) {
        Word::Pattern(text.to_owned())
    } else {
        Word::from(text)
    }
}

fn is_extended_pattern(text: &str) -> bool {
    text.contains('(') && EXTENDED_PATTERNS.iter().any(|start| text.contains(start))
}

/// Replaces an extended pattern with the paths that it selects. Only `dir/!(a|b)` is understood.
pub(super) fn without_extended_pattern(word: Word, cwd: Option<&str>) -> Word {
    let Word::Pattern(pattern) = &word else {
        return word;
    };
    if !is_extended_pattern(pattern) {
        return word;
    }

    let Some((dir, names)) = pattern
        .strip_suffix(')')
        .and_then(|open| open.split_once("!("))
    else {
        return Word::Unknown;
    };
    if !(dir.is_empty() || dir.ends_with('/')) || names.contains(['(', '/']) {
        return Word::Unknown;
    }
    let Some(all) = all_targets(&[Word::Pattern(format!("{dir}*"))], cwd) else {
        return Word::Unknown;
    };

    let spared = names.split('|').map(|name| format!("{NAME_PREFIX}{name}"));
    let filter = Filter {
        none_of: spared.collect(),
        max_depth: Some(0),
        ..Filter::default()
    };
    let selected = all
        .into_iter()
        .map(|target| target.filtered(filter.clone()));
    Word::Paths(selected.collect())
}

/// The pattern for the hidden names that `word` also matches under `shopt -s dotglob`.
pub(super) fn hidden_matches(word: &Word) -> Option<Word> {
    let Word::Pattern(pattern) = word else {
        return None;
    };
    let name_start = pattern
        .trim_end_matches('/')
        .rfind('/')
        .map_or(0, |slash| slash + 1);
    let (dir, name) = pattern.split_at(name_start);
    name.starts_with('*')
        .then(|| Word::Pattern(format!("{dir}.{name}")))
}
