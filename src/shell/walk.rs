//! Walking a parsed script in the order that a shell would run it.

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoRedirect,
};
use brush_parser::{ParserOptions, Token};

use super::word::{Stream, Word};
use super::{Dirs, Effects, How, Read, Write};
use crate::util::text::is_listed;

/// Past any of these limits the command "may write".
const MAX_SCRIPT_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 20_000;

/// Variables that make a harmless program run other code.
const POTENT_VARIABLES: &str =
    "PATH BASH_ENV ENV LD_PRELOAD LD_LIBRARY_PATH GIT_EXTERNAL_DIFF RIPGREP_CONFIG_PATH LESSOPEN";
const HARMLESS_FILES: &str = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2";

/// What a subshell copies and then forgets.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// `None` after a `cd` to somewhere unknown.
    pub cwd: Option<String>,
    pub previous_dirs: Vec<Option<String>>,
    pub variables: HashMap<String, Word>,
    pub arguments: Option<Vec<Word>>,
    pub exits_on_error: bool,
    pub pipefail: bool,
    /// In a pipeline, the index of the first read whose content flows through it.
    pub first_piped_read: Option<usize>,
}

/// How a command is connected to those around it.
#[derive(Clone, Copy)]
pub(super) struct Flow<'a> {
    pub input: &'a Stream,
    /// If the whole call succeeds, this command did.
    pub decides: bool,
}

impl Flow<'_> {
    pub const DETACHED: Flow<'static> = Flow {
        input: &Stream::Unknown,
        decides: false,
    };

    fn only_if(self, decides: bool) -> Self {
        Self {
            decides: self.decides && decides,
            ..self
        }
    }
}

#[derive(Default)]
pub(super) struct Walker {
    pub effects: Effects,
    pub scope: Scope,
    pub options: ParserOptions,
    pub top: String,
    /// Stashes that this command line made and has not yet taken back.
    pub stashes: Vec<Vec<Write>>,
    /// An earlier part of the line committed or stashed every tracked change.
    pub tracked_changes_saved: bool,
    /// The branch that an earlier part of the line switched to.
    pub branch: Option<String>,
    functions: HashMap<String, Rc<Compound>>,
    depth: usize,
    steps: usize,
}

/// The parsers recurse and backtrack, so deep nesting must not reach them.
pub(super) fn nests_too_deeply<'a>(parts: impl Iterator<Item = &'a str>) -> bool {
    let mut depth = 0usize;
    parts.into_iter().any(|part| {
        match part {
            "(" | "{" | "if" | "case" | "do" => depth += 1,
            ")" | "}" | "fi" | "esac" | "done" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// The tokenizer itself recurses into `$(` and `${`. Any bracket closes one, so plain text never counts as deep.
fn expansion_marks(script: &str) -> impl Iterator<Item = &str> {
    let marks = script.match_indices(['(', '{', ')', '}']);
    marks
        .filter(|(at, mark)| matches!(*mark, ")" | "}") || script[..*at].ends_with(['$', '(']))
        .map(|(_, mark)| mark)
}

impl Walker {
    pub fn new(Dirs { cwd, home, top }: Dirs<'_>) -> Self {
        let variables = home
            .map(|home| ("HOME".to_owned(), Word::Text(home.into())))
            .into_iter()
            .collect();
        Self {
            scope: Scope {
                cwd: Some(cwd.into()),
                variables,
                ..Scope::default()
            },
            top: top.into(),
            ..Self::default()
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        self.scope.cwd.as_deref()
    }

    /// Gives up on knowing what happens here.
    pub fn may_write(&mut self) -> Stream {
        self.effects.may_write = true;
        self.note_dir();
        Stream::Unknown
    }

    fn note_dir(&mut self) {
        if let Some(cwd) = self
            .scope
            .cwd
            .clone()
            .filter(|cwd| !self.effects.dirs.contains(cwd))
        {
            self.effects.dirs.push(cwd);
        }
    }

    pub fn write(&mut self, word: &Word, how: How) {
        match word.targets(self.cwd()) {
            Some(targets) => {
                let real = targets
                    .into_iter()
                    .filter(|target| !is_listed(HARMLESS_FILES, &target.root));
                self.effects
                    .writes
                    .extend(real.map(|target| Write::new(target, how)));
            }
            None => drop(self.may_write()),
        }
    }

    pub fn read(&mut self, word: &Word, last_line: Option<usize>) {
        let targets = word.targets(self.cwd()).unwrap_or_default();
        self.effects
            .reads
            .extend(targets.into_iter().map(|target| Read { target, last_line }));
    }

    /// Runs `inner` one level deeper, within the limits.
    pub fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        self.steps += 1;
        if self.depth >= MAX_DEPTH || self.steps > MAX_STEPS {
            return self.may_write();
        }
        self.depth += 1;
        let output = inner(self);
        self.depth -= 1;
        output
    }

    pub fn subshell(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let outer = self.scope.clone();
        let output = inner(self);
        self.scope = outer;
        output
    }

    fn parse(&self, script: &str) -> Option<ast::Program> {
        if script.len() > MAX_SCRIPT_BYTES || nests_too_deeply(expansion_marks(script)) {
            return None;
        }
        let mut tokens =
            brush_parser::uncached_tokenize_str(script, &self.options.tokenizer_options()).ok()?;
        tokens.iter_mut().for_each(super::numbers::defuse);
        if nests_too_deeply(tokens.iter().map(Token::to_str)) {
            return None;
        }
        brush_parser::parse_tokens(&tokens, &self.options).ok()
    }

    pub fn script(&mut self, script: &str, flow: Flow<'_>) -> Stream {
        self.nested(|walker| match walker.parse(script) {
            Some(program) => walker.items(
                program
                    .complete_commands
                    .iter()
                    .flat_map(|list| &list.0)
                    .collect(),
                flow,
            ),
            None => walker.may_write(),
        })
    }

    fn list(&mut self, list: &ast::CompoundList, flow: Flow<'_>) -> Stream {
        self.items(list.0.iter().collect(), flow)
    }

    fn items(&mut self, items: Vec<&ast::CompoundListItem>, flow: Flow<'_>) -> Stream {
        let mut output = Stream::Unknown;
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            output = match separator {
                ast::SeparatorOperator::Async => {
                    self.subshell(|walker| walker.chain(chain, Flow::DETACHED, false))
                }
                ast::SeparatorOperator::Sequence => {
                    self.chain(chain, flow, index + 1 == items.len())
                }
            };
        }
        if items.len() == 1 {
            output
        } else {
            Stream::Unknown
        }
    }

    /// `a && b || c`.
    fn chain(&mut self, chain: &ast::AndOrList, flow: Flow<'_>, is_last: bool) -> Stream {
        let rest = chain.additional.iter().map(|link| match link {
            ast::AndOr::And(pipeline) => (false, pipeline),
            ast::AndOr::Or(pipeline) => (true, pipeline),
        });
        let links: Vec<(bool, &ast::Pipeline)> =
            [(false, &chain.first)].into_iter().chain(rest).collect();
        let is_failing_exit = |pipeline: &ast::Pipeline| {
            is_listed(
                "exit|1 exit|2 exit exit|$?",
                &pipeline.to_string().replace(' ', "|"),
            )
        };
        let last_rescue = links
            .iter()
            .rposition(|(after_or, pipeline)| *after_or && !is_failing_exit(pipeline));
        let ends_in_exit = links
            .last()
            .is_some_and(|(after_or, pipeline)| *after_or && is_failing_exit(pipeline));
        let mut output = Stream::Unknown;
        for (index, (_, pipeline)) in links.iter().enumerate() {
            let ends_script =
                is_last || ends_in_exit || (self.scope.exits_on_error && index + 1 == links.len());
            output = self.pipeline(
                pipeline,
                flow.only_if(ends_script && last_rescue.is_none_or(|rescue| index > rescue)),
            );
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, flow: Flow<'_>) -> Stream {
        let flow = flow.only_if(!pipeline.bang);
        if let [command] = &pipeline.seq[..] {
            return self.command(command, flow);
        }
        let first_read = self.effects.reads.len();
        pipeline
            .seq
            .iter()
            .enumerate()
            .fold(flow.input.clone(), |input, (index, command)| {
                let flow = Flow {
                    input: &input,
                    ..flow.only_if(self.scope.pipefail || index + 1 == pipeline.seq.len())
                };
                self.subshell(|walker| {
                    walker.scope.first_piped_read = Some(first_read);
                    walker.command(command, flow)
                })
            })
    }

    fn command(&mut self, command: &ast::Command, flow: Flow<'_>) -> Stream {
        self.steps += 1;
        match command {
            _ if self.steps > MAX_STEPS => self.may_write(),
            ast::Command::Simple(simple) => self.simple(simple, flow),
            ast::Command::Compound(compound, redirects) => {
                let input = redirects
                    .iter()
                    .flat_map(|list| &list.0)
                    .filter_map(|redirect| self.redirect(redirect))
                    .last();
                self.nested(|walker| {
                    walker.compound(
                        compound,
                        Flow {
                            input: input.as_ref().unwrap_or(flow.input),
                            ..flow
                        },
                    )
                })
            }
            ast::Command::Function(function) => {
                self.functions.insert(
                    function.fname.value.clone(),
                    Rc::new(function.body.0.clone()),
                );
                Stream::Unknown
            }
            ast::Command::ExtendedTest(test, redirects) => {
                redirects
                    .iter()
                    .flat_map(|list| &list.0)
                    .for_each(|redirect| drop(self.redirect(redirect)));
                self.run_substitutions(&test.expr.to_string());
                Stream::Unknown
            }
        }
    }

    fn compound(&mut self, compound: &Compound, flow: Flow<'_>) -> Stream {
        let branch = flow.only_if(false);
        let lists: Vec<&ast::CompoundList> = match compound {
            Compound::BraceGroup(group) => return self.list(&group.list, flow),
            Compound::Subshell(subshell) => {
                return self.subshell(|walker| walker.list(&subshell.list, flow));
            }
            Compound::Coprocess(coprocess) => return self.command(&coprocess.body, Flow::DETACHED),
            Compound::ForClause(clause) => {
                let values = match &clause.values {
                    Some(words) => words
                        .iter()
                        .flat_map(|word| self.expand(&word.value))
                        .collect(),
                    None => self
                        .scope
                        .arguments
                        .clone()
                        .unwrap_or_else(|| vec![Word::Unknown]),
                };
                for value in values {
                    self.scope
                        .variables
                        .insert(clause.variable_name.clone(), value);
                    self.list(&clause.body.list, branch);
                }
                Vec::new()
            }
            Compound::Arithmetic(arithmetic) => {
                self.run_substitutions(&arithmetic.expr.value);
                Vec::new()
            }
            Compound::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                parts
                    .into_iter()
                    .flatten()
                    .for_each(|part| self.run_substitutions(&part.value));
                vec![&clause.body.list]
            }
            Compound::CaseClause(clause) => {
                let patterns = clause.cases.iter().flat_map(|case| &case.patterns);
                patterns
                    .chain([&clause.value])
                    .for_each(|word| drop(self.expand(&word.value)));
                clause
                    .cases
                    .iter()
                    .filter_map(|case| case.cmd.as_ref())
                    .collect()
            }
            Compound::IfClause(clause) => {
                let others = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(others)
                    .collect()
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                vec![&clause.0, &clause.1.list]
            }
        };
        lists
            .into_iter()
            .for_each(|list| drop(self.list(list, branch)));
        Stream::Unknown
    }

    fn simple(&mut self, command: &ast::SimpleCommand, flow: Flow<'_>) -> Stream {
        let (mut words, mut input, mut assignments) = (Vec::new(), None, Vec::new());
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => {
                    assignments.push(self.assignment(assignment))
                }
                other => self.item(other, &mut words, &mut input),
            }
        }
        words.extend(
            command
                .word_or_name
                .iter()
                .flat_map(|word| self.expand(&word.value)),
        );
        command
            .suffix
            .iter()
            .flat_map(|suffix| &suffix.0)
            .for_each(|item| self.item(item, &mut words, &mut input));
        if words.is_empty() {
            self.scope.variables.extend(assignments);
            return Stream::Unknown;
        }
        let flow = Flow {
            input: input.as_ref().unwrap_or(flow.input),
            ..flow
        };
        match words[0]
            .text()
            .and_then(|name| self.functions.get(name))
            .cloned()
        {
            Some(body) => {
                let outer = self.scope.arguments.replace(words[1..].to_vec());
                let output = self.nested(|walker| walker.compound(&body, flow));
                self.scope.arguments = outer;
                output
            }
            None => self.run(&words, flow),
        }
    }

    fn item(&mut self, item: &Item, words: &mut Vec<Word>, input: &mut Option<Stream>) {
        match item {
            Item::Word(word) => words.extend(self.expand(&word.value)),
            // `export a=$b` and `dd of=$b` are single words, whatever the value holds.
            Item::AssignmentWord(_, word) => words.push(self.expand_unsplit(&word.value)),
            Item::IoRedirect(redirect) => *input = self.redirect(redirect).or(input.take()),
            Item::ProcessSubstitution(_, subshell) => {
                self.process_substitution(subshell);
                words.push(Word::Text("/dev/null".into()));
            }
        }
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> (String, Word) {
        let (ast::AssignmentName::VariableName(name)
        | ast::AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        self.note_variable(name);
        let value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.expand_unsplit(&word.value),
            ast::AssignmentValue::Array(elements) => {
                elements
                    .iter()
                    .for_each(|(_, word)| drop(self.expand(&word.value)));
                Word::Unknown
            }
        };
        (
            name.clone(),
            if assignment.append {
                Word::Unknown
            } else {
                value
            },
        )
    }

    pub fn note_variable(&mut self, name: &str) {
        if is_listed(POTENT_VARIABLES, name) {
            self.may_write();
        }
    }

    fn process_substitution(&mut self, subshell: &ast::SubshellCommand) -> Stream {
        self.nested(|walker| walker.subshell(|walker| walker.list(&subshell.list, Flow::DETACHED)))
    }

    /// The new standard input, if the redirection gives one.
    fn redirect(&mut self, redirect: &IoRedirect) -> Option<Stream> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as To};
        let (word, how) = match redirect {
            IoRedirect::HereDocument(_, heredoc) => return Some(self.heredoc(heredoc)),
            IoRedirect::HereString(_, word) => {
                return Some(
                    self.expand_unsplit(&word.value)
                        .text()
                        .map_or(Stream::Unknown, |text| Stream::Text(text.into())),
                );
            }
            IoRedirect::OutputAndError(word, appends) => (
                word,
                Some(if *appends { How::Edit } else { How::Overwrite }),
            ),
            IoRedirect::File(_, _, To::Fd(_)) => return None,
            IoRedirect::File(_, kind, To::ProcessSubstitution(_, subshell)) => {
                return Some(self.process_substitution(subshell))
                    .filter(|_| matches!(kind, Kind::Read));
            }
            IoRedirect::File(_, _, To::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                return None;
            }
            IoRedirect::File(_, kind, To::Filename(word) | To::Duplicate(word)) => match kind {
                Kind::Read | Kind::DuplicateInput => (word, None),
                Kind::Append | Kind::ReadAndWrite => (word, Some(How::Edit)),
                Kind::Write | Kind::Clobber | Kind::DuplicateOutput => (word, Some(How::Overwrite)),
            },
        };
        for file in self.expand(&word.value) {
            match how {
                Some(how) => self.write(&file, how),
                None => self.read(&file, None),
            }
        }
        how.is_none().then_some(Stream::Unknown)
    }
}
