//! Expanding one word: quotes, braces, variables and substitutions.

use brush_parser::ast;
use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, Parameter, ParameterExpr, SpecialParameter,
    TildeExpr, WordPiece, WordPieceWithSource,
};

use super::walk::{Flow, Walker, nests_too_deeply};
use super::word::{Stream, Word};
use crate::util::glob::SHELL_WILDCARDS;

const MAX_BRACE_WORDS: usize = 256;
/// A variable that doubles on each line must not exhaust memory.
const MAX_WORD_BYTES: usize = 1 << 20;

fn is_too_deep(text: &str) -> bool {
    nests_too_deeply(text.matches(['(', ')', '{', '}']))
}

fn may_substitute(text: &str) -> bool {
    text.contains("$(") || text.contains('`')
}

/// `None` if there would be too many.
fn spell_braces(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    parts.iter().try_fold(vec![String::new()], |heads, part| {
        let tails: Vec<String> = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => members
                .iter()
                .map(spell_member)
                .collect::<Option<Vec<_>>>()?
                .concat(),
        };
        let joined = heads
            .iter()
            .flat_map(|head| tails.iter().map(move |tail| format!("{head}{tail}")));
        (heads.len() * tails.len() <= MAX_BRACE_WORDS).then(|| joined.collect())
    })
}

fn spell_member(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match *member {
        BraceExpressionMember::Child(ref parts) => spell_braces(parts),
        BraceExpressionMember::NumberSequence {
            start,
            end,
            increment: 1,
        } => Some(
            (start..=end)
                .take(MAX_BRACE_WORDS + 1)
                .map(|number| number.to_string())
                .collect(),
        ),
        BraceExpressionMember::CharSequence {
            start,
            end,
            increment: 1,
        } => Some(
            (start..=end)
                .take(MAX_BRACE_WORDS + 1)
                .map(String::from)
                .collect(),
        ),
        _ => None,
    }
}

/// The escapes of `$'…'` and `printf` that matter for file names and commands.
pub(super) fn unescape_c(text: &str) -> String {
    text.replace("\\n", "\n")
        .replace("\\t", "\t")
        .replace("\\0", "\0")
        .replace("\\'", "'")
}

impl Walker {
    /// The words that `raw` becomes as an argument.
    pub fn expand(&mut self, raw: &str) -> Vec<Word> {
        if !raw.contains(['$', '`', '\'', '"', '\\', '~', '{']) {
            return vec![if raw.contains(SHELL_WILDCARDS) && raw != "[" {
                Word::Pattern(raw.into())
            } else {
                Word::Text(raw.into())
            }];
        }
        let has_braces = raw.contains('{')
            && (raw.contains(',') || raw.contains(".."))
            && raw.len() < 1_000
            && !is_too_deep(raw);
        let braces = has_braces
            .then(|| {
                word::parse_brace_expansions(raw, &self.options)
                    .ok()
                    .flatten()
            })
            .flatten();
        match braces.map(|parts| spell_braces(&parts)) {
            Some(Some(spellings)) => spellings
                .iter()
                .flat_map(|spelling| self.expand_split(spelling))
                .collect(),
            Some(None) => {
                self.expand_split(raw);
                vec![Word::Unknown]
            }
            None => self.expand_split(raw),
        }
    }

    fn expand_split(&mut self, raw: &str) -> Vec<Word> {
        if matches!(raw, "\"$@\"" | "$@" | "$*" | "\"${@}\"") {
            return self
                .scope
                .arguments
                .clone()
                .unwrap_or_else(|| vec![Word::Unknown]);
        }
        let word = self.expand_unsplit(raw);
        let is_bare_expansion = raw.starts_with("$(")
            || raw.starts_with('`')
            || (raw.starts_with('$') && !raw.contains(['"', '\'']));
        match word {
            Word::Text(text) if is_bare_expansion => text
                .split_whitespace()
                .map(|part| Word::from_pattern(part.into()))
                .collect(),
            word => vec![word],
        }
    }

    pub fn expand_unsplit(&mut self, raw: &str) -> Word {
        let is_single_quoted =
            raw.len() >= 2 && raw.starts_with('\'') && raw[1..].find('\'') == Some(raw.len() - 2);
        if is_single_quoted {
            return Word::Text(raw[1..raw.len() - 1].into());
        }
        let is_parsable = !(raw.contains('$') && is_too_deep(raw));
        match is_parsable
            .then(|| word::parse(raw, &self.options).ok())
            .flatten()
        {
            Some(pieces) => self.join(&pieces, raw, false),
            None => self.may_write().word(),
        }
    }

    pub fn heredoc(&mut self, heredoc: &ast::IoHereDocument) -> Stream {
        let body = &heredoc.doc.value;
        if !heredoc.requires_expansion || !body.contains(['$', '`']) {
            return Stream::Text(body.clone());
        }
        self.expand_text(body)
            .text()
            .map_or(Stream::Unknown, |text| Stream::Text(text.into()))
    }

    /// For text whose value does not matter, but in which a shell would still run commands.
    pub fn run_substitutions(&mut self, text: &str) {
        if may_substitute(text) {
            self.nested(|walker| {
                walker.expand_text(text);
                Stream::Unknown
            });
        }
    }

    fn expand_text(&mut self, text: &str) -> Word {
        match (!is_too_deep(text))
            .then(|| word::parse_heredoc(text, &self.options).ok())
            .flatten()
        {
            Some(pieces) => self.join(&pieces, text, true),
            None => self.may_write().word(),
        }
    }

    fn join(&mut self, pieces: &[WordPieceWithSource], source: &str, quoted: bool) -> Word {
        pieces
            .iter()
            .fold(Word::Text(String::new()), |word, piece| {
                match word.append(self.piece(piece, source, quoted)) {
                    Word::Text(text) | Word::Pattern(text) if text.len() > MAX_WORD_BYTES => {
                        Word::Unknown
                    }
                    word => word,
                }
            })
    }

    fn piece(&mut self, piece: &WordPieceWithSource, source: &str, quoted: bool) -> Word {
        match &piece.piece {
            WordPiece::Text(text) if !quoted && text.contains(SHELL_WILDCARDS) => {
                Word::Pattern(text.clone())
            }
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => Word::Text(text.clone()),
            WordPiece::AnsiCQuotedText(text) => Word::Text(unescape_c(text)),
            WordPiece::EscapeSequence(escaped) => {
                Word::Text(escaped.get(1..).unwrap_or_default().replace('\n', ""))
            }
            WordPiece::DoubleQuotedSequence(pieces)
            | WordPiece::GettextDoubleQuotedSequence(pieces) => self.join(pieces, source, true),
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
            WordPiece::TildeExpansion(_) => Word::Unknown,
            WordPiece::CommandSubstitution(script)
            | WordPiece::BackquotedCommandSubstitution(script) => self
                .subshell(|walker| walker.script(script, Flow::DETACHED))
                .word(),
            WordPiece::ArithmeticExpression(expression) => {
                self.run_substitutions(&expression.value);
                Word::Unknown
            }
            WordPiece::ParameterExpansion(expansion) => {
                self.run_substitutions(
                    source
                        .get(piece.start_index + 1..piece.end_index)
                        .unwrap_or_default(),
                );
                match expansion {
                    ParameterExpr::Parameter {
                        parameter,
                        indirect: false,
                    }
                    | ParameterExpr::UseDefaultValues {
                        parameter,
                        indirect: false,
                        ..
                    }
                    | ParameterExpr::IndicateErrorIfNullOrUnset {
                        parameter,
                        indirect: false,
                        ..
                    } => self.parameter(parameter),
                    _ => Word::Unknown,
                }
            }
        }
    }

    fn parameter(&self, parameter: &Parameter) -> Word {
        let arguments = self.scope.arguments.as_deref().unwrap_or_default();
        match (parameter, arguments) {
            (Parameter::Named(name), _) => self.variable(name),
            (Parameter::Positional(number @ 1..), _) => arguments
                .get(*number as usize - 1)
                .cloned()
                .unwrap_or(Word::Unknown),
            (Parameter::Special(SpecialParameter::AllPositionalParameters { .. }), [only]) => {
                only.clone()
            }
            _ => Word::Unknown,
        }
    }

    pub fn variable(&self, name: &str) -> Word {
        let known = if name == "PWD" {
            self.scope.cwd.clone().map(Word::Text)
        } else {
            self.scope.variables.get(name).cloned()
        };
        known.unwrap_or(Word::Unknown)
    }
}
