//! Walks a simple command: words, redirections and assignments, then what the first word names.

use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use super::redirect::Redirected;
use crate::shell::scope::{ExitStatus, Function, Jump, Scope};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};
use crate::util::text::is_listed;

/// The operands of these are assignments, and are expanded as such.
const DECLARATIONS: &str = "export local declare typeset readonly";

/// A simple command with its words expanded.
#[derive(Default)]
struct Expanded<'a> {
    /// Those before the first word, which are expanded last.
    assignments: Vec<&'a ast::Assignment>,
    words: Vec<Word>,
    /// The assignments among the operands of a declaration. `words` has only their names.
    declared: Vec<Assignment<'a>>,
    redirected: Redirected,
}

struct Assignment<'a> {
    name: &'a str,
    value: Assigned,
}

enum Assigned {
    Word(Word),
    Array(Vec<Word>),
}

impl Walker<'_> {
    pub(super) fn simple_command(
        &mut self,
        command: &ast::SimpleCommand,
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        if !self.take_step() {
            self.scope.status = ExitStatus::Unknown;
            self.may_write();
            return self.only_way();
        }

        let first_write = self.effects.writes.len();
        let expanded = self.expand_command(command);
        if expanded.words.is_empty() {
            self.only_assign(&expanded.assignments);
            return self.only_way();
        }

        // In `A=1 make`, the assignment is for `make` alone.
        let hidden_before = self.scope.shell.hidden.len();
        for assignment in &expanded.assignments {
            if let Assignment {
                name,
                value: Assigned::Word(value),
            } = self.expand_assignment(assignment)
            {
                self.scope.hide(name);
                self.assign_exported(name, value);
            }
        }
        if !self.scope.is_running() {
            return self.only_way();
        }

        self.scope.status = ExitStatus::Unknown;
        let flow = expanded.redirected.flow(flow);
        let mut ended = match self.call_defined(&expanded.words, flow) {
            Some(ended) => ended,
            None => {
                let output = self.run(&expanded.words, flow);
                if expanded.redirected.appends && has_no_negation(&output) {
                    self.plain_appends
                        .extend(first_write..self.effects.writes.len());
                }
                self.print(output, flow);
                for assignment in expanded.declared {
                    self.apply(assignment);
                }
                self.only_way()
            }
        };

        if !expanded.assignments.is_empty() {
            for scope in &mut ended {
                scope.unhide(hidden_before);
            }
        }
        ended
    }

    /// The status of `a=$(b)` is that of `b`.
    fn only_assign(&mut self, assignments: &[&ast::Assignment]) {
        for assignment in assignments {
            let assignment = self.expand_assignment(assignment);
            self.apply(assignment);
        }

        let substitutes = |assignment: &&ast::Assignment| {
            let value = assignment.value.to_string();
            value.contains("$(") || value.contains('`')
        };
        if self.scope.is_running() && !assignments.iter().any(substitutes) {
            self.scope.status = ExitStatus::Unknown;
        }
    }

    /// Walks the alias or the function that the first word names, if it names one.
    fn call_defined(&mut self, words: &[Word], flow: Flow<'_>) -> Option<Vec<Scope>> {
        let (name, arguments) = words.split_first()?;
        let name = name.text()?;
        let definitions = Rc::clone(&self.scope.shell.definitions);

        // Whether an alias is expanded depends on the shell and its options, so both count.
        if let Some(script) = definitions.aliases.get(name)
            && self.choose(vec![true, false])
        {
            return Some(self.call_alias(name, script, arguments, flow));
        }
        let function = definitions.functions.get(name)?;
        Some(self.call_function(function, arguments, flow))
    }

    fn call_alias(
        &mut self,
        name: &str,
        script: &str,
        arguments: &[Word],
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        // In `alias ls='ls -l'`, the second `ls` is the program.
        self.scope.definitions_mut().aliases.remove(name);
        let outer_arguments = self.replace_arguments(arguments);

        let mut ended = self.script(&format!("{script} \"$@\""), self.only_way(), flow);
        for scope in &mut ended {
            scope.shell.arguments.clone_from(&outer_arguments);
            let aliases = &mut scope.definitions_mut().aliases;
            aliases.insert(name.to_owned(), script.to_owned());
        }
        ended
    }

    fn call_function(
        &mut self,
        function: &Function,
        arguments: &[Word],
        flow: Flow<'_>,
    ) -> Vec<Scope> {
        let ast::FunctionBody(body, redirects) = &*function.0;
        let outer_arguments = self.replace_arguments(arguments);
        let hidden_before = self.scope.shell.hidden.len();
        let flow = Flow {
            in_function: true,
            in_loop: false,
            ..flow
        };

        let mut ended = self.redirected_compound(body, redirects.as_ref(), self.only_way(), flow);
        for scope in &mut ended {
            scope.shell.arguments.clone_from(&outer_arguments);
            scope.unhide(hidden_before);
            if scope.shell.jump == Some(Jump::Return) {
                scope.shell.jump = None;
            }
        }
        ended
    }

    pub fn replace_arguments(&mut self, arguments: &[Word]) -> Option<Rc<Vec<Word>>> {
        let arguments = Rc::new(arguments.to_vec());
        self.scope.shell.arguments.replace(arguments)
    }

    fn expand_command<'a>(&mut self, command: &'a ast::SimpleCommand) -> Expanded<'a> {
        let mut expanded = Expanded::default();

        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(assignment, _) = item {
                expanded.assignments.push(assignment);
            } else {
                self.expand_item(item, &mut expanded);
            }
        }
        if let Some(name) = &command.word_or_name {
            expanded.words.extend(self.expand(&name.value));
        }
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            self.expand_item(item, &mut expanded);
        }

        expanded
    }

    fn expand_item<'a>(&mut self, item: &'a Item, expanded: &mut Expanded<'a>) {
        let program = expanded.words.first().and_then(Word::text);
        let is_declaration = program.is_some_and(|name| is_listed(DECLARATIONS, name));

        match item {
            Item::AssignmentWord(assignment, _) if is_declaration => {
                let assignment = self.expand_assignment(assignment);
                expanded.words.push(Word::from(assignment.name));
                expanded.declared.push(assignment);
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                expanded.words.extend(self.expand(&word.value));
            }
            Item::IoRedirect(redirect) => self.redirect(redirect, &mut expanded.redirected),
            // The program gets the name of a pipe, so writing to it changes no file.
            Item::ProcessSubstitution(_, subshell) => {
                self.process_substitution(subshell);
                expanded.words.push(Word::from("/dev/fd/63"));
            }
        }
    }

    fn expand_assignment<'a>(&mut self, assignment: &'a ast::Assignment) -> Assignment<'a> {
        let mut value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => Assigned::Word(self.expand_unsplit(&word.value)),
            ast::AssignmentValue::Array(elements) => {
                let mut words = Vec::new();
                for (index, element) in elements {
                    if let Some(index) = index {
                        self.arithmetic(&index.value);
                        words.push(Word::Unknown);
                    }
                    words.extend(self.expand(&element.value));
                }
                Assigned::Array(words)
            }
        };

        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.arithmetic(index);
                value = Assigned::Array(vec![Word::Unknown]);
                name
            }
        };

        if assignment.append {
            value = match value {
                Assigned::Word(end) => {
                    let start = self.variable(name).unwrap_or(Word::from(""));
                    Assigned::Word(start.append(end))
                }
                Assigned::Array(end) => Assigned::Array([self.elements(name), end].concat()),
            };
        }
        Assignment { name, value }
    }

    fn apply(&mut self, Assignment { name, value }: Assignment<'_>) {
        match value {
            Assigned::Word(word) => self.assign(name, word),
            Assigned::Array(words) => self.assign_array(name, words),
        }
    }
}

/// Whether `output` is known, and has no `!`, which in an ignore file takes a rule back.
fn has_no_negation(output: &Stream) -> bool {
    matches!(output, Stream::Text(text) if !text.contains('!'))
}
