//! `find`: which paths its tests select, and what its actions do to them.
//!
//! Its words are an expression in which order matters, so the option parser does not apply.

use std::slice::Iter;

use super::wrappers::DEFAULT_PLACEHOLDER;
use crate::shell::effects::How;
use crate::shell::options::Argument;
use crate::shell::target::{Filter, NAME_PREFIX, Target};
use crate::shell::walker::Walker;
use crate::shell::word::{Stream, UNKNOWN, Word, all_targets};
use crate::util::glob::{escape, in_any_case};
use crate::util::text::is_listed;

/// The options that come before the starting points.
const LINK_OPTIONS: &str = "-H -L -P";

/// Tests that a filter cannot express, and whose value must be skipped.
const TESTS_WITH_A_VALUE: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size \
    -perm -user -group -uid -gid -inum -links -regex -iregex -lname -samefile -printf -regextype";

/// Words that leave the selection as it is.
const NEUTRAL: &str = "( ) -a -and -depth -xdev -mount -print -print0 -ls -quit -true";

/// The other words that only select.
const PLAIN_TESTS: &str = "-name -iname -path -ipath -wholename -prune -type -maxdepth -mindepth \
    ! -not -o -or -empty -executable -readable -writable -false -follow -daystart -nouser -nogroup";

fn is_known_test(word: &str) -> bool {
    [TESTS_WITH_A_VALUE, NEUTRAL, PLAIN_TESTS]
        .iter()
        .any(|list| is_listed(list, word))
}

impl Walker<'_> {
    pub(super) fn find(&mut self, words: &[Word]) -> Stream {
        let (start_words, expression) = starts_and_expression(words);
        if words.contains(&Word::Unknown) || start_words.iter().any(Word::may_be_any_option) {
            self.may_write();
        }
        let starts = if start_words.is_empty() {
            Word::from(".").targets(self.cwd())
        } else {
            all_targets(start_words, self.cwd())
        };
        let mut selection = Selection {
            starts,
            cwd: self.cwd().unwrap_or_default().to_owned(),
            ..Selection::default()
        };

        let mut rest = expression.iter();
        while let Some(word) = rest.next() {
            let primary = word.spelling();
            match &*primary {
                "-delete" => {
                    self.write(&selection.paths().word(), How::Delete { recursive: false })
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let template = take_command(&mut rest);
                    self.run_template(&template, DEFAULT_PLACEHOLDER, &selection.paths().word());
                    // The command's exit status is a test for whatever follows.
                    selection.is_vague = true;
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    self.write(rest.next().unwrap_or(&Word::Unknown), How::Overwrite);
                }
                test => {
                    if !is_known_test(test) {
                        self.may_write();
                    }
                    selection.apply(test, &mut rest);
                }
            }
            selection.previous = primary.into_owned();
        }

        selection.paths()
    }
}

fn starts_and_expression(words: &[Word]) -> (&[Word], &[Word]) {
    let is_link_option = |word: &&Word| is_listed(LINK_OPTIONS, &word.spelling());
    let is_start = |word: &&Word| !word.spelling().starts_with(['-', '(', '!']);

    let option_count = words.iter().take_while(is_link_option).count();
    let words = &words[option_count..];
    words.split_at(words.iter().take_while(is_start).count())
}

/// Consumes the command of an `-exec`, and the `;` or `+` that ends it.
fn take_command(rest: &mut Iter<'_, Word>) -> Vec<Word> {
    let command = rest.take_while(|word| !word.is(";") && !word.is("+"));
    command.cloned().collect()
}

fn take_value(rest: &mut Iter<'_, Word>) -> String {
    match rest.next() {
        Some(word) => word.spelling().into_owned(),
        None => String::new(),
    }
}

/// What the tests that have been read so far select.
#[derive(Default)]
struct Selection {
    /// `None` if the starting points are unknown.
    starts: Option<Vec<Target>>,
    cwd: String,
    filter: Filter,
    /// It also depends on what a filter cannot say, such as a file's age.
    is_vague: bool,
    /// The test or operator before the current one.
    previous: String,
}

impl Selection {
    fn paths(&self) -> Stream {
        match &self.starts {
            Some(starts) if !self.is_vague => {
                let with_filter = |start: &Target| start.clone().filtered(self.filter.clone());
                Stream::Paths(starts.iter().map(with_filter).collect())
            }
            _ => Stream::Unknown,
        }
    }

    fn is_negated(&self) -> bool {
        is_listed("! -not", &self.previous)
    }

    /// Applies one test, and consumes its value.
    fn apply(&mut self, test: &str, rest: &mut Iter<'_, Word>) {
        let precedes_or = rest.as_slice().first().is_some_and(|next| next.is("-o"));

        match test {
            "-name" => self.add_pattern(format!("{NAME_PREFIX}{}", take_value(rest))),
            "-iname" => {
                self.add_pattern(format!("{NAME_PREFIX}{}", in_any_case(&take_value(rest))));
            }
            "-path" | "-wholename" => self.add_path_pattern(take_value(rest)),
            "-ipath" => self.add_path_pattern(in_any_case(&take_value(rest))),
            "-prune" if precedes_or => self.exclude_matches(),
            "-type" => match take_value(rest).as_str() {
                "d" => self.filter.is_dir = Some(!self.is_negated()),
                "f" => self.filter.is_dir = Some(self.is_negated()),
                _ => self.is_vague = true,
            },
            "-maxdepth" => self.filter.max_depth = take_value(rest).parse().ok(),
            "-mindepth" => self.is_vague |= take_value(rest) != "1",
            "!" | "-not" | "-prune" | "-o" | "-or" => {}
            _ if is_listed(NEUTRAL, test) => self.is_vague |= self.is_negated(),
            _ => {
                self.is_vague = true;
                if is_listed(TESTS_WITH_A_VALUE, test) {
                    rest.next();
                }
            }
        }
    }

    /// A filter matches absolute paths, so a relative pattern gets the working directory.
    fn add_path_pattern(&mut self, pattern: String) {
        if pattern.starts_with(['/', '*']) {
            self.add_pattern(pattern);
        } else {
            let relative = pattern.trim_start_matches("./");
            self.add_pattern(format!("{}/{relative}", escape(&self.cwd)));
        }
    }

    fn add_pattern(&mut self, pattern: String) {
        if pattern.ends_with(UNKNOWN) {
            self.is_vague = true;
        }
        if self.is_negated() {
            self.filter.none_of.push(pattern);
            return;
        }

        // A filter can say that one of two patterns must match, but not that both must.
        if !self.filter.any_of.is_empty() && !is_listed("-o -or", &self.previous) {
            self.is_vague = true;
        }
        self.filter.any_of.push(pattern);
    }

    /// After `TESTS -prune -o`, what the tests matched is left out, with everything below it.
    fn exclude_matches(&mut self) {
        for pattern in std::mem::take(&mut self.filter.any_of) {
            let below = format!("{}/*", pattern.replace(NAME_PREFIX, "*/"));
            self.filter.none_of.extend([below, pattern]);
        }
        self.filter.is_dir = None;
    }
}
