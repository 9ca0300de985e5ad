//! Expands one word: quotes, variables and substitutions.

use brush_parser::word::{TildeExpr, WordPiece, WordPieceWithSource};

use super::braces::{self, Braces};
use super::fields::{Fields, bare_text, hidden_matches, without_extended_pattern};
use super::parse;
use crate::shell::doubt::{self, Doubt};
use crate::shell::variables::is_name;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word, unescape_c};

/// A word with none of these needs no parsing.
const EXPANSION_MARKS: [char; 7] = ['$', '`', '\'', '"', '\\', '~', '{'];

const DEFAULT_SEPARATORS: &str = " \t\n";

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    /// Wildcards count, and values are split into words.
    Bare,
    /// Wildcards count, and nothing is split, as in an assignment.
    Unsplit,
    Quoted,
}

impl Walker<'_> {
    /// The words that `raw` becomes as an argument.
    pub(super) fn expand(&mut self, raw: &str) -> Vec<Word> {
        let mut words = Vec::new();
        for word in self.expand_braces(raw) {
            let word = without_extended_pattern(word, self.cwd());
            if self.scope.shell.options.dotglob
                && let Some(hidden) = hidden_matches(&word)
            {
                words.push(hidden);
            }
            words.push(word);
        }
        words
    }

    fn expand_braces(&mut self, raw: &str) -> Vec<Word> {
        if !raw.contains(EXPANSION_MARKS) {
            return vec![bare_text(raw)];
        }

        match braces::expand(raw, &self.parser_options) {
            Braces::Absent => self.fields(raw, Quoting::Bare).into_words(),
            Braces::Words(words) => words
                .iter()
                .flat_map(|word| self.fields(word, Quoting::Bare).into_words())
                .collect(),
            Braces::Unknown => {
                // The commands that the word substitutes still run.
                self.fields(raw, Quoting::Bare);
                vec![Word::Unknown]
            }
        }
    }

    /// The one word that `raw` becomes where the shell does not split, as in an assignment.
    pub(super) fn expand_unsplit(&mut self, raw: &str) -> Word {
        self.fields(raw, Quoting::Unsplit).into_word()
    }

    fn fields(&mut self, raw: &str, quoting: Quoting) -> Fields {
        let mut fields = Fields::default();
        if let Some(text) = single_quoted(raw) {
            fields.push(Word::from(text));
        } else if let Some(pieces) = parse::word(raw, &self.parser_options) {
            self.push_pieces(&pieces, raw, quoting, &mut fields);
        } else {
            fields.push(self.give_up().word());
        }
        fields
    }

    /// Expands text in which quotes mean nothing, such as the body of a here-document.
    pub(super) fn expand_text(&mut self, text: &str) -> Word {
        let Some(pieces) = parse::text(text, &self.parser_options) else {
            return self.give_up().word();
        };
        let mut fields = Fields::default();
        self.push_pieces(&pieces, text, Quoting::Quoted, &mut fields);
        fields.into_word()
    }

    /// For text whose value does not matter, but in which a shell would still run commands.
    pub(super) fn run_substitutions(&mut self, text: &str) {
        if text.contains("$(") || text.contains('`') {
            self.nested(|walker| walker.expand_text(text));
        }
    }

    /// Walks an arithmetic expression, after which any variable in it may be another number.
    pub fn arithmetic(&mut self, expression: &str) {
        self.run_substitutions(expression);

        let may_assign = ["=", "++", "--"]
            .iter()
            .any(|mark| expression.contains(mark));
        let is_name_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
        for word in expression.split(|c| !is_name_part(c)) {
            let name = word.trim_start_matches('$');
            if !is_name(name) {
                continue;
            }

            // The value is an expression too, and `a[$(make)]` would run a command.
            let value = self.assigned_variable(name);
            if value
                .as_ref()
                .and_then(Word::text)
                .is_some_and(|text| text.contains('['))
            {
                self.may_write();
            }
            if may_assign && name == word {
                self.assign(name, Word::SOME_NAME);
            }
        }
    }

    fn push_pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        raw: &str,
        quoting: Quoting,
        fields: &mut Fields,
    ) {
        for piece in pieces {
            match &piece.piece {
                WordPiece::Text(text) if quoting != Quoting::Quoted => fields.push(bare_text(text)),
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    fields.push(Word::Text(text.clone()));
                }
                WordPiece::AnsiCQuotedText(text) => fields.push(unescape_c(text)),
                WordPiece::EscapeSequence(sequence) => {
                    // A backslash before a line break only continues the line.
                    let escaped = sequence.get(1..).unwrap_or_default();
                    fields.push(Word::Text(escaped.replace('\n', "")));
                }
                WordPiece::DoubleQuotedSequence(pieces)
                | WordPiece::GettextDoubleQuotedSequence(pieces) => {
                    if pieces.is_empty() {
                        fields.push(Word::from(""));
                    }
                    self.push_pieces(pieces, raw, Quoting::Quoted, fields);
                }
                WordPiece::TildeExpansion(tilde) => fields.push(self.tilde(tilde)),
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    let output = self.substitute(script);
                    self.push_values(vec![output], quoting, fields);
                }
                WordPiece::ArithmeticExpression(expression) => {
                    self.arithmetic(&expression.value);
                    fields.push(Word::SOME_NAME);
                }
                WordPiece::ParameterExpansion(expansion) => {
                    let source = raw.get(piece.start_index..piece.end_index);
                    let values = self.expand_parameter(expansion, source.unwrap_or_default());
                    self.push_values(values, quoting, fields);
                }
            }
        }
    }

    /// Adds what an expansion gave, which for `"$@"` is several words or none.
    fn push_values(&mut self, values: Vec<Word>, quoting: Quoting, fields: &mut Fields) {
        for (index, value) in values.into_iter().enumerate() {
            if index > 0 {
                fields.end_word();
            }
            if quoting != Quoting::Bare {
                fields.push(value);
                continue;
            }

            let separators = self.assigned_variable("IFS");
            let separators = separators.unwrap_or(Word::from(DEFAULT_SEPARATORS));
            fields.push_split(value, separators.text());
        }
    }

    fn tilde(&mut self, tilde: &TildeExpr) -> Word {
        let name = match tilde {
            TildeExpr::Home => "HOME",
            TildeExpr::WorkingDir => "PWD",
            TildeExpr::OldWorkingDir => "OLDPWD",
            TildeExpr::UserHome(user)
                if self.surroundings.variable("USER").as_ref() == Some(user) =>
            {
                "HOME"
            }
            _ => return Word::SOME_NAME,
        };
        self.variable(name).unwrap_or(Word::SOME_NAME)
    }

    /// What `$(script)` gives. A command whose output is not known may print nothing.
    fn substitute(&mut self, script: &str) -> Word {
        let output =
            self.subshell(|walker, scopes| walker.script(script, scopes, Flow::SUBSTITUTED));

        let may_be_empty = matches!(output, Stream::Unknown | Stream::Paths(_));
        if may_be_empty && self.choose(vec![false, true]) {
            self.scope
                .assume(Doubt::PrintsNothing(doubt::quoted(script)));
            return Word::from("");
        }
        output.word()
    }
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
