//! Expands `$a`, `$1`, `"$@"` and the forms in braces, such as `${a:-default}`.

use brush_parser::word::{
    Parameter, ParameterExpr as Expr, ParameterTestType as TestType, SpecialParameter,
};

use crate::shell::doubt::Doubt;
use crate::shell::options::Argument;
use crate::shell::scope::{ExitStatus, Jump};
use crate::shell::walker::Walker;
use crate::shell::word::Word;
use crate::util::glob;

/// Trimming tries the pattern at each position, so a longer value is left unknown.
const MAX_TRIMMED_BYTES: usize = 512;

/// A longer array is unknown, since one that doubles on each line would exhaust memory.
const MAX_ELEMENTS: usize = 4_096;

/// The part of a value that `${a#x}`, `${a##x}`, `${a%x}` or `${a%%x}` takes off.
#[derive(Clone, Copy, PartialEq)]
enum Trim {
    ShortestStart,
    LongestStart,
    ShortestEnd,
    LongestEnd,
}

impl Walker<'_> {
    /// The words that the expansion gives. `source` is how it is written.
    pub(super) fn expand_parameter(&mut self, expansion: &Expr, source: &str) -> Vec<Word> {
        // `${!a}` names another variable, and `${a@P}` runs the commands in its value.
        if source.starts_with("${!") || source.ends_with("@P}") {
            return vec![self.give_up().word()];
        }

        match expansion {
            Expr::Parameter { parameter, .. } => self.required(parameter),
            Expr::UseDefaultValues {
                parameter,
                test_type,
                default_value,
                ..
            } => match self.unless_missing(parameter, test_type) {
                Some(words) => words,
                None => vec![self.operand(default_value)],
            },
            Expr::AssignDefaultValues {
                parameter,
                test_type,
                default_value,
                ..
            } => match self.unless_missing(parameter, test_type) {
                Some(words) => words,
                None => vec![self.assign_default(parameter, default_value)],
            },
            Expr::IndicateErrorIfNullOrUnset {
                parameter,
                test_type,
                error_message,
                ..
            } => {
                let words = self.unless_missing(parameter, test_type);
                if words.is_none() {
                    self.operand(error_message);
                    self.exit_with_error();
                }
                words.unwrap_or_default()
            }
            Expr::UseAlternativeValue {
                parameter,
                test_type,
                alternative_value,
                ..
            } => match self.unless_missing(parameter, test_type) {
                Some(_) => vec![self.operand(alternative_value)],
                None => vec![Word::from("")],
            },
            Expr::RemoveSmallestPrefixPattern {
                parameter, pattern, ..
            } => self.trimmed(parameter, pattern, Trim::ShortestStart),
            Expr::RemoveLargestPrefixPattern {
                parameter, pattern, ..
            } => self.trimmed(parameter, pattern, Trim::LongestStart),
            Expr::RemoveSmallestSuffixPattern {
                parameter, pattern, ..
            } => self.trimmed(parameter, pattern, Trim::ShortestEnd),
            Expr::RemoveLargestSuffixPattern {
                parameter, pattern, ..
            } => self.trimmed(parameter, pattern, Trim::LongestEnd),
            Expr::ParameterLength { .. } => {
                self.run_substitutions(source.get(1..).unwrap_or_default());
                vec![Word::SOME_NAME]
            }
            Expr::Substring {
                parameter,
                offset,
                length: None,
                ..
            } if is_all_arguments(parameter) => self.arguments_from(&offset.value),
            Expr::Substring { parameter, .. }
            | Expr::ReplaceSubstring { parameter, .. }
            | Expr::UppercasePattern { parameter, .. }
            | Expr::LowercasePattern { parameter, .. } => {
                self.run_substitutions(source.get(1..).unwrap_or_default());
                let words = self.required(parameter).into_iter();
                words.map(unknown_unless_empty).collect()
            }
            _ => {
                self.run_substitutions(source.get(1..).unwrap_or_default());
                vec![Word::Unknown]
            }
        }
    }

    fn exit_with_error(&mut self) {
        self.scope.status = ExitStatus::Failure;
        self.scope.shell.jump = Some(Jump::Exit);
    }

    /// The word after the operator, as in `${a:-word}`.
    fn operand(&mut self, raw: &Option<String>) -> Word {
        let raw = raw.as_deref().unwrap_or_default();
        let word = self.nested(|walker| walker.expand_unsplit(raw));
        word.unwrap_or(Word::Unknown)
    }

    fn assign_default(&mut self, parameter: &Parameter, default: &Option<String>) -> Word {
        let value = self.operand(default);
        if let Parameter::Named(name) = parameter {
            self.assign(name, value.clone());
        }
        value
    }

    /// The value, where an unset one is empty, or is an error under `set -u`.
    fn required(&mut self, parameter: &Parameter) -> Vec<Word> {
        if let Some(words) = self.parameter(parameter) {
            return words;
        }
        if self.scope.shell.options.exits_on_unset {
            self.exit_with_error();
        }
        vec![Word::from("")]
    }

    /// `None` if the parameter is unset, or if it is empty and the operator has a colon.
    fn unless_missing(&mut self, parameter: &Parameter, test: &TestType) -> Option<Vec<Word>> {
        let words = self.parameter(parameter)?;
        let is_empty = words.iter().all(|word| word.is(""));
        if is_empty && matches!(test, TestType::UnsetOrNull) {
            return None;
        }
        Some(words)
    }

    /// `None` if it is unset.
    fn parameter(&mut self, parameter: &Parameter) -> Option<Vec<Word>> {
        let word = match parameter {
            Parameter::Named(name) => self.variable(name)?,
            Parameter::Positional(number @ 1..) => self.argument(*number as usize)?,
            Parameter::NamedWithAllIndices { name, concatenate } => {
                let elements = self.elements(name);
                return Some(listed(elements, *concatenate));
            }
            Parameter::NamedWithIndex { name, index } => {
                self.arithmetic(index);
                let elements = self.elements(name);
                match index.parse::<usize>() {
                    Ok(index) if elements.iter().all(Word::is_single) => {
                        elements.get(index)?.clone()
                    }
                    _ => Word::Unknown,
                }
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { concatenate }) => {
                return Some(listed(self.arguments(), *concatenate));
            }
            Parameter::Special(SpecialParameter::PositionalParameterCount) => self.argument_count(),
            Parameter::Special(SpecialParameter::LastExitStatus) => self.last_status(),
            Parameter::Special(_) | Parameter::Positional(0) => Word::SOME_NAME,
        };
        Some(vec![word])
    }

    /// `$1` is number 1.
    fn argument(&mut self, number: usize) -> Option<Word> {
        let Some(arguments) = self.scope.shell.arguments.clone() else {
            return self.variable(&number.to_string());
        };

        // An earlier argument such as `*.rs` may stand for several, which moves the later ones.
        let is_in_place = arguments.iter().take(number - 1).all(Word::is_single);
        let argument = arguments.get(number - 1).cloned();
        if is_in_place {
            return argument;
        }
        self.may_write();
        Some(argument.unwrap_or(Word::Unknown))
    }

    /// The words of `"${@:2}"`.
    fn arguments_from(&mut self, offset: &str) -> Vec<Word> {
        self.arithmetic(offset);
        let arguments = self.arguments();
        match offset.trim().parse::<usize>() {
            Ok(first @ 1..) if arguments.iter().take(first - 1).all(Word::is_single) => {
                arguments.into_iter().skip(first - 1).collect()
            }
            _ => vec![Word::Unknown],
        }
    }

    fn argument_count(&self) -> Word {
        let arguments = self.arguments();
        if arguments.iter().all(Word::is_single) {
            Word::Text(arguments.len().to_string())
        } else {
            Word::SOME_NAME
        }
    }

    /// `$?`. Of a failure the number is known only for `cd`.
    fn last_status(&self) -> Word {
        match (self.scope.status, &self.scope.doubt) {
            (ExitStatus::Success, _) => Word::from("0"),
            (ExitStatus::Failure, Some(Doubt::CdFails(_))) => Word::from("1"),
            _ => Word::SOME_NAME,
        }
    }

    /// The words of `"${name[@]}"`.
    pub(super) fn elements(&mut self, name: &str) -> Vec<Word> {
        match self.scope.shell.definitions.arrays.get(name) {
            Some(elements) => elements.clone(),
            None => self.variable(name).into_iter().collect(),
        }
    }

    pub fn assign_array(&mut self, name: &str, mut elements: Vec<Word>) {
        if elements.len() > MAX_ELEMENTS {
            elements = vec![Word::Unknown];
        }
        self.assign(name, Word::Unknown);
        let arrays = &mut self.scope.definitions_mut().arrays;
        arrays.insert(name.to_owned(), elements);
    }

    fn trimmed(&mut self, parameter: &Parameter, raw: &Option<String>, trim: Trim) -> Vec<Word> {
        let pattern = match self.operand(raw) {
            Word::Text(text) => Some(glob::escape(&text)),
            Word::Pattern(pattern) => Some(pattern),
            _ => None,
        };

        let trim_word = |word: Word| match (&word, &pattern) {
            (Word::Text(text), Some(pattern)) if text.len() <= MAX_TRIMMED_BYTES => {
                Word::from(trim_text(text, pattern, trim))
            }
            _ => unknown_unless_empty(word),
        };
        self.required(parameter)
            .into_iter()
            .map(trim_word)
            .collect()
    }
}

fn is_all_arguments(parameter: &Parameter) -> bool {
    matches!(
        parameter,
        Parameter::Special(SpecialParameter::AllPositionalParameters { .. })
    )
}

/// `$*` joins the words that `$@` keeps apart.
fn listed(words: Vec<Word>, joins: bool) -> Vec<Word> {
    if !joins || words.len() == 1 {
        return words;
    }
    if words.iter().any(|word| word.text().is_none()) {
        return vec![Word::Unknown];
    }
    let spellings: Vec<_> = words.iter().map(Word::spelling).collect();
    vec![Word::Text(spellings.join(" "))]
}

fn unknown_unless_empty(word: Word) -> Word {
    if word.is("") { word } else { Word::Unknown }
}

fn trim_text<'a>(text: &'a str, pattern: &str, trim: Trim) -> &'a str {
    let mut cuts: Vec<usize> = (0..=text.len())
        .filter(|offset| text.is_char_boundary(*offset))
        .collect();
    if matches!(trim, Trim::LongestStart | Trim::ShortestEnd) {
        cuts.reverse();
    }

    for cut in cuts {
        let (start, end) = text.split_at(cut);
        match trim {
            Trim::ShortestStart | Trim::LongestStart if glob::matches_text(pattern, start) => {
                return end;
            }
            Trim::ShortestEnd | Trim::LongestEnd if glob::matches_text(pattern, end) => {
                return start;
            }
            _ => {}
        }
    }
    text
}
