//! Expands one word: quotes, variables and substitutions.

use brush_parser::word::{
    Parameter, ParameterExpr, SpecialParameter, TildeExpr, WordPiece, WordPieceWithSource,
};

use super::braces::{self, Braces};
use super::parse;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word, unescape_c};
use crate::util::glob::SHELL_WILDCARDS;

/// A variable that doubles on each line must not exhaust memory.
const MAX_WORD_BYTES: usize = 1 << 20;

/// A word with none of these needs no parsing.
const EXPANSION_MARKS: [char; 7] = ['$', '`', '\'', '"', '\\', '~', '{'];

/// The spellings that give one word for each argument.
const ALL_ARGUMENTS: [&str; 4] = ["\"$@\"", "\"${@}\"", "$@", "$*"];

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Bare,
    Quoted,
}

impl Walker {
    /// The words that `raw` becomes as an argument.
    pub(super) fn expand(&mut self, raw: &str) -> Vec<Word> {
        if !raw.contains(EXPANSION_MARKS) {
            return vec![plain_word(raw)];
        }

        match braces::expand(raw, &self.parser_options) {
            Braces::Absent => self.expand_and_split(raw),
            Braces::Words(words) => words
                .iter()
                .flat_map(|word| self.expand_and_split(word))
                .collect(),
            Braces::Unknown => {
                // The commands that the word substitutes still run.
                self.expand_and_split(raw);
                vec![Word::Unknown]
            }
        }
    }

    fn expand_and_split(&mut self, raw: &str) -> Vec<Word> {
        if ALL_ARGUMENTS.contains(&raw) {
            return self.arguments();
        }

        match self.expand_unsplit(raw) {
            Word::Text(text) if is_unquoted_expansion(raw) => {
                text.split_whitespace().map(Word::from_pattern).collect()
            }
            word => vec![word],
        }
    }

    /// The one word that `raw` becomes where the shell does not split, as in an assignment.
    pub(super) fn expand_unsplit(&mut self, raw: &str) -> Word {
        if let Some(text) = single_quoted(raw) {
            return Word::from(text);
        }

        match parse::word(raw, &self.parser_options) {
            Some(pieces) => self.join_pieces(&pieces, raw, Quoting::Bare),
            None => self.give_up().word(),
        }
    }

    /// Expands text in which quotes mean nothing, such as the body of a here-document.
    pub(super) fn expand_text(&mut self, text: &str) -> Word {
        match parse::text(text, &self.parser_options) {
            Some(pieces) => self.join_pieces(&pieces, text, Quoting::Quoted),
            None => self.give_up().word(),
        }
    }

    /// For text whose value does not matter, but in which a shell would still run commands.
    pub(super) fn run_substitutions(&mut self, text: &str) {
        if text.contains("$(") || text.contains('`') {
            self.nested(|walker| {
                walker.expand_text(text);
                Stream::Unknown
            });
        }
    }

    fn join_pieces(&mut self, pieces: &[WordPieceWithSource], raw: &str, quoting: Quoting) -> Word {
        let mut word = Word::from("");
        for piece in pieces {
            word = word.append(self.expand_piece(piece, raw, quoting));
            if let Word::Text(text) | Word::Pattern(text) = &word
                && text.len() > MAX_WORD_BYTES
            {
                word = Word::Unknown;
            }
        }
        word
    }

    fn expand_piece(&mut self, piece: &WordPieceWithSource, raw: &str, quoting: Quoting) -> Word {
        match &piece.piece {
            WordPiece::Text(text) if quoting == Quoting::Bare && text.contains(SHELL_WILDCARDS) => {
                Word::Pattern(text.clone())
            }
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => Word::Text(text.clone()),
            WordPiece::AnsiCQuotedText(text) => Word::Text(unescape_c(text)),
            WordPiece::EscapeSequence(sequence) => {
                // A backslash before a line break only continues the line.
                let escaped = sequence.get(1..).unwrap_or_default();
                Word::Text(escaped.replace('\n', ""))
            }
            WordPiece::DoubleQuotedSequence(pieces)
            | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                self.join_pieces(pieces, raw, Quoting::Quoted)
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
            WordPiece::TildeExpansion(_) => Word::Unknown,
            WordPiece::CommandSubstitution(script)
            | WordPiece::BackquotedCommandSubstitution(script) => {
                let output = self.subshell(|walker| walker.script(script, Flow::DETACHED));
                output.word()
            }
            WordPiece::ArithmeticExpression(expression) => {
                self.run_substitutions(&expression.value);
                Word::Unknown
            }
            WordPiece::ParameterExpansion(expansion) => {
                // `${a:-$(make)}` may run a command.
                let after_dollar = raw.get(piece.start_index + 1..piece.end_index);
                self.run_substitutions(after_dollar.unwrap_or_default());
                self.expand_parameter(expansion)
            }
        }
    }

    /// `$a`, `${a:-default}` and `${a:?}` are all taken to be the value of `a`.
    fn expand_parameter(&self, expansion: &ParameterExpr) -> Word {
        match expansion {
            ParameterExpr::Parameter {
                parameter,
                indirect,
            }
            | ParameterExpr::UseDefaultValues {
                parameter,
                indirect,
                ..
            }
            | ParameterExpr::IndicateErrorIfNullOrUnset {
                parameter,
                indirect,
                ..
            } if !indirect => self.parameter(parameter),
            _ => Word::Unknown,
        }
    }

    fn parameter(&self, parameter: &Parameter) -> Word {
        let arguments = self.scope.arguments.as_deref().unwrap_or_default();
        match parameter {
            Parameter::Named(name) => self.variable(name),
            Parameter::Positional(number @ 1..) => {
                let argument = arguments.get(*number as usize - 1);
                argument.cloned().unwrap_or(Word::Unknown)
            }
            Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => match arguments
            {
                [only] => only.clone(),
                _ => Word::Unknown,
            },
            _ => Word::Unknown,
        }
    }
}

/// A word without quotes or expansions. A lone `[` is the test command, not a wildcard.
fn plain_word(raw: &str) -> Word {
    if raw.contains(SHELL_WILDCARDS) && raw != "[" {
        Word::Pattern(raw.to_owned())
    } else {
        Word::from(raw)
    }
}

/// Whether the shell splits the value of `raw` at white space.
fn is_unquoted_expansion(raw: &str) -> bool {
    let is_substitution = raw.starts_with("$(") || raw.starts_with('`');
    let is_bare_variable = raw.starts_with('$') && !raw.contains(['"', '\'']);
    is_substitution || is_bare_variable
}

/// The text of a word that is one pair of single quotes and nothing else.
fn single_quoted(raw: &str) -> Option<&str> {
    let text = raw.strip_prefix('\'')?.strip_suffix('\'')?;
    if text.contains('\'') {
        None
    } else {
        Some(text)
    }
}
