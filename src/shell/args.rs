//! Splitting a program's words into options and operands, the way `getopt` does.

use super::word::Word;
use crate::util::text::is_listed;

#[derive(Debug, Default)]
pub(super) struct Args {
    /// Each as `-f` or `--force`, with its value.
    options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
}

/// Long options may be cut short, as in `--har`.
fn is_one_of(names: &str, option: &str) -> bool {
    is_listed(names, option)
        || (option.len() >= 5 && names.split(' ').any(|name| name.starts_with(option)))
}

impl Args {
    /// `valued` lists the options that take a value. One written `-i=` takes it only attached.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        Self::split(words, valued, false)
    }

    /// For a program that runs another: options end at the first operand.
    pub fn parse_leading(words: &[Word], valued: &str) -> Self {
        Self::split(words, valued, true)
    }

    fn split(words: &[Word], valued: &str, stop_at_operand: bool) -> Self {
        let mut args = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let spelling = word.spelling();
            if spelling == "--" {
                args.separator = Some(args.operands.len());
                break;
            } else if spelling.starts_with("--") {
                args.options.push(match spelling.split_once('=') {
                    Some((name, value)) => (name.into(), Some(Word::Text(value.into()))),
                    None => (
                        spelling.clone(),
                        is_listed(valued, &spelling)
                            .then(|| words.next().cloned())
                            .flatten(),
                    ),
                });
            } else if spelling.starts_with('-') && spelling.len() > 1 {
                args.cluster(&spelling[1..], valued, &mut words);
            } else {
                args.operands.push(word.clone());
                if stop_at_operand {
                    break;
                }
            }
        }
        args.operands.extend(words.cloned());
        args
    }

    fn cluster(&mut self, letters: &str, valued: &str, words: &mut std::slice::Iter<'_, Word>) {
        for (index, letter) in letters.char_indices() {
            let (name, rest) = (format!("-{letter}"), &letters[index + letter.len_utf8()..]);
            let is_valued = is_listed(valued, &name);
            if is_valued || is_listed(valued, &format!("{name}=")) {
                let value = if rest.is_empty() && is_valued {
                    words.next().cloned()
                } else {
                    Some(Word::Text(rest.into()))
                };
                return self.options.push((name, value));
            }
            self.options.push((name, None));
        }
    }

    /// Whether any of the space-separated `names` is given, and not taken back by `--no-…`.
    pub fn has(&self, names: &str) -> bool {
        let verdict = |(option, _): &(String, _)| match option.strip_prefix("--no") {
            _ if is_one_of(names, option) => Some(true),
            Some(negated) if is_one_of(names, &format!("-{negated}")) => Some(false),
            _ => None,
        };
        self.options.iter().rev().find_map(verdict).unwrap_or(false)
    }

    pub fn count(&self, names: &str) -> usize {
        self.options
            .iter()
            .filter(|(option, _)| is_one_of(names, option))
            .count()
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.options
            .iter()
            .filter(|(option, _)| is_one_of(names, option))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a Word> {
        self.values(names).last()
    }

    pub fn operand(&self, index: usize) -> Option<&str> {
        self.operands.get(index)?.text()
    }

    pub fn operands_from(&self, index: usize) -> &[Word] {
        self.operands.get(index..).unwrap_or_default()
    }
}
