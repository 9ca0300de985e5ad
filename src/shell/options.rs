//! Splits a program's words into options and operands.
//!
//! Every list of options here is one string of names separated by spaces, such as `"-f --force"`.

use std::borrow::Cow;
use std::slice::Iter;

use crate::util::text::is_listed;

/// A long option may be cut short to this many bytes, as `--output` is in `--o`.
const SHORTEST_ABBREVIATION: usize = 3;

/// These are options in their own right, and never short for `--force-create` or the like.
const WHOLE_NAMES: &str = "--force --exclude --include --file --text --color --ignore --count \
    --delete --recursive";

/// In a list of safe options, this stands for `-5` and any other number.
const ANY_NUMBER: &str = "-NUMBER";

/// One word of a command line: plain text, or a shell word whose value may be unknown.
pub trait Argument: Clone {
    /// The text that the program would see.
    fn spelling(&self) -> Cow<'_, str>;

    /// The spelling from a byte offset on, as a word of its own.
    fn tail(&self, offset: usize) -> Self;
}

impl Argument for &str {
    fn spelling(&self) -> Cow<'_, str> {
        Cow::Borrowed(self)
    }

    fn tail(&self, offset: usize) -> Self {
        &self[offset..]
    }
}

/// The conventions by which a program reads its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionStyle {
    /// `-rf` is two options, `--` ends the options, a long option may be cut short, and
    /// `--no-force` takes `--force` back.
    Getopt,
    /// Each word is one option, as in `go test -run` or `mvn -DskipTests`, and must be spelled in
    /// full. Options go on after `--`, since a test runner passes those to the tests.
    WholeWords,
}

#[derive(Clone, Debug)]
pub struct GivenOption<W> {
    /// With its dashes: `-f` or `--force`.
    pub name: String,
    pub value: Option<W>,
}

/// A program's words, parsed.
#[derive(Clone, Debug)]
pub struct Args<W> {
    style: OptionStyle,
    pub options: Vec<GivenOption<W>>,
    pub operands: Vec<W>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum OptionsStand {
    Anywhere,
    BeforeOperands,
}

impl OptionStyle {
    /// `valued` lists the options that take a value. One written `-i=` takes it only attached.
    pub fn parse<W: Argument>(self, words: &[W], valued: &str) -> Args<W> {
        self.split(words, valued, OptionsStand::Anywhere)
    }

    /// For a program that runs another, whose own options end at the first operand.
    pub fn parse_leading<W: Argument>(self, words: &[W], valued: &str) -> Args<W> {
        self.split(words, valued, OptionsStand::BeforeOperands)
    }

    fn split<W: Argument>(self, words: &[W], valued: &str, stand: OptionsStand) -> Args<W> {
        let mut args = Args {
            style: self,
            options: Vec::new(),
            operands: Vec::new(),
            separator: None,
        };

        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            let spelling = word.spelling();
            if !self.is_option(&spelling) {
                args.operands.push(word.clone());
                if stand == OptionsStand::BeforeOperands {
                    break;
                }
            } else if self == Self::Getopt && spelling == "--" {
                args.separator = Some(args.operands.len());
                break;
            } else if self == Self::Getopt && !spelling.starts_with("--") {
                args.push_letters(word, valued, &mut rest);
            } else {
                args.push_whole_word(word, valued, &mut rest);
            }
        }

        args.operands.extend(rest.cloned());
        args
    }

    fn is_option(self, spelling: &str) -> bool {
        match self {
            // A lone dash stands for standard input.
            Self::Getopt => spelling.starts_with('-') && spelling != "-",
            Self::WholeWords => spelling.starts_with('-'),
        }
    }

    /// Whether an option, as it was given, means one of `names`.
    fn is_one_of(self, names: &str, given: &str) -> bool {
        let may_be_cut_short = self == Self::Getopt && given.len() >= SHORTEST_ABBREVIATION;
        if may_be_cut_short && !is_listed(WHOLE_NAMES, given) {
            names.split(' ').any(|name| name.starts_with(given))
        } else {
            is_listed(names, given)
        }
    }
}

impl<W: Argument> Args<W> {
    /// Takes `--name`, `--name=value` or `--name value`.
    fn push_whole_word(&mut self, word: &W, valued: &str, rest: &mut Iter<'_, W>) {
        let spelling = word.spelling();
        match spelling.split_once('=') {
            Some((name, _)) => self.push(name, Some(word.tail(name.len() + 1))),
            None if self.style.is_one_of(valued, &spelling) => {
                self.push(&*spelling, self.next_value(rest));
            }
            None => self.push(&*spelling, None),
        }
    }

    /// Takes `-abc`. The first letter that takes a value gets the rest of the word.
    fn push_letters(&mut self, word: &W, valued: &str, rest: &mut Iter<'_, W>) {
        let spelling = word.spelling();
        for (offset, letter) in spelling.char_indices().skip(1) {
            let name = format!("-{letter}");
            let end = offset + letter.len_utf8();
            let needs_value = is_listed(valued, &name);

            if needs_value && end == spelling.len() {
                self.push(name, self.next_value(rest));
                return;
            }
            if needs_value || is_listed(valued, &format!("{name}=")) {
                self.push(name, Some(word.tail(end)));
                return;
            }
            self.push(name, None);
        }
    }

    fn next_value(&self, rest: &mut Iter<'_, W>) -> Option<W> {
        // In `pytest --cov -x` the value is left out, and `-x` is an option of its own.
        let next = rest.as_slice().first()?;
        if self.style == OptionStyle::WholeWords && next.spelling().starts_with('-') {
            return None;
        }
        rest.next().cloned()
    }

    fn push(&mut self, name: impl Into<String>, value: Option<W>) {
        let name = name.into();
        self.options.push(GivenOption { name, value });
    }

    /// Whether any of `names` is given, and not taken back by a later `--no-…`.
    pub fn has(&self, names: &str) -> bool {
        for option in self.options.iter().rev() {
            if self.style.is_one_of(names, &option.name) {
                return true;
            }
            if self.style == OptionStyle::Getopt
                && let Some(negated) = option.name.strip_prefix("--no")
                && self.style.is_one_of(names, &format!("-{negated}"))
            {
                return false;
            }
        }
        false
    }

    /// Whether every option is in one of `lists`, and spelled in full. A name that is cut short
    /// may be the whole name of an option that the lists lack.
    pub fn has_only(&self, lists: &[&str]) -> bool {
        let is_in = |list: &&str, name: &str| {
            let is_number = name[1..].parse::<u32>().is_ok();
            let mut listed = list.split(' ').map(|listed| listed.trim_end_matches('='));
            listed.any(|listed| listed == name || (is_number && listed == ANY_NUMBER))
        };
        let mut names = self.options.iter().map(|option| &option.name);
        names.all(|name| lists.iter().any(|list| is_in(list, name)))
    }

    /// The operands that stand where the program would still take an option.
    pub fn operands_among_options(&self) -> &[W] {
        &self.operands[..self.separator.unwrap_or(self.operands.len())]
    }

    /// How many times any of `names` is given.
    pub fn count(&self, names: &str) -> usize {
        self.named(names).count()
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a W> {
        self.named(names).filter_map(|option| option.value.as_ref())
    }

    /// The last value given, which is the one that a program uses.
    pub fn value<'a>(&'a self, names: &'a str) -> Option<&'a W> {
        self.values(names).last()
    }

    /// Empty if there are not that many.
    pub fn operands_from(&self, index: usize) -> &[W] {
        self.operands.get(index..).unwrap_or_default()
    }

    fn named<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a GivenOption<W>> {
        let options = self.options.iter();
        options.filter(|option| self.style.is_one_of(names, &option.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<&str> {
        line.split(' ').collect()
    }

    #[test]
    fn getopt_splits_letters_and_stops_at_two_dashes() {
        let args = OptionStyle::Getopt.parse(&words("-rn5 a -i -e x - -- -f"), "-n -e -i=");

        assert!(args.has("-r") && !args.has("-f"));
        assert_eq!(args.value("-n"), Some(&"5"));
        assert_eq!(args.value("-i"), Some(&""));
        assert_eq!(args.value("-e"), Some(&"x"));
        assert_eq!(args.operands, ["a", "-", "-f"]);
        assert_eq!(args.separator, Some(2));
    }

    #[test]
    fn only_getopt_lets_an_option_be_cut_short_or_taken_back() {
        let words = words("--har --force --no-force");

        let getopt = OptionStyle::Getopt.parse(&words, "");
        assert!(getopt.has("--hard") && !getopt.has("--force"));

        let whole = OptionStyle::WholeWords.parse(&words, "");
        assert!(!whole.has("--hard") && whole.has("--force"));
    }

    #[test]
    fn whole_words_are_never_split_and_go_on_after_two_dashes() {
        let words = words("-run x --cov -count=1 a -- --skip");
        let args = OptionStyle::WholeWords.parse(&words, "-run --cov");

        assert!(args.has("--skip") && !args.has("-r"));
        assert_eq!(args.value("-run"), Some(&"x"));
        assert_eq!(args.value("--cov"), None);
        assert_eq!(args.value("-count"), Some(&"1"));
        assert_eq!(args.operands, ["a"]);
    }

    #[test]
    fn a_wrappers_options_end_at_the_program_that_it_runs() {
        let args = OptionStyle::Getopt.parse_leading(&words("-u root rm -f a"), "-u");
        assert_eq!(args.operands, ["rm", "-f", "a"]);
    }
}
