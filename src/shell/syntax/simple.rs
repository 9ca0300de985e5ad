//! Walks a simple command: assignments, words and redirections, then a function or a program.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};

/// A simple command with its words expanded.
#[derive(Default)]
struct Expanded<'a> {
    assignments: Vec<Assignment<'a>>,
    words: Vec<Word>,
    /// Set if standard input is redirected.
    input: Option<Stream>,
}

struct Assignment<'a> {
    name: &'a str,
    value: Word,
}

impl Walker {
    pub(super) fn simple_command(
        &mut self,
        command: &ast::SimpleCommand,
        flow: Flow<'_>,
    ) -> Stream {
        let expanded = self.expand_command(command);

        // In `A=1 make`, the assignment is for `make` alone, so only a bare one is kept.
        let Some((name, arguments)) = expanded.words.split_first() else {
            for assignment in expanded.assignments {
                self.set_variable(assignment.name, assignment.value);
            }
            return Stream::Unknown;
        };

        let flow = flow.with_input(expanded.input.as_ref().unwrap_or(flow.input));
        let function = name.text().and_then(|name| self.functions.get(name));
        match function.cloned() {
            Some(body) => self.call_function(&body, arguments, flow),
            None => self.run(&expanded.words, flow),
        }
    }

    fn call_function(
        &mut self,
        body: &ast::CompoundCommand,
        arguments: &[Word],
        flow: Flow<'_>,
    ) -> Stream {
        let outer_arguments = self.scope.arguments.replace(arguments.to_vec());
        let output = self.nested(|walker| walker.compound(body, flow));
        self.scope.arguments = outer_arguments;
        output
    }

    fn expand_command<'a>(&mut self, command: &'a ast::SimpleCommand) -> Expanded<'a> {
        let mut expanded = Expanded::default();

        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(assignment, _) = item {
                let assignment = self.expand_assignment(assignment);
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

    fn expand_item(&mut self, item: &Item, expanded: &mut Expanded<'_>) {
        match item {
            Item::Word(word) => expanded.words.extend(self.expand(&word.value)),
            // `export a=$b` and `dd of=$b` are single words, whatever the value holds.
            Item::AssignmentWord(_, word) => expanded.words.push(self.expand_unsplit(&word.value)),
            Item::IoRedirect(redirect) => {
                if let Some(input) = self.redirect(redirect) {
                    expanded.input = Some(input);
                }
            }
            // The program gets the name of a pipe, so writing to it changes no file.
            Item::ProcessSubstitution(_, subshell) => {
                self.process_substitution(subshell);
                expanded.words.push(Word::from("/dev/null"));
            }
        }
    }

    fn expand_assignment<'a>(&mut self, assignment: &'a ast::Assignment) -> Assignment<'a> {
        let name = match &assignment.name {
            ast::AssignmentName::VariableName(name) => name,
            ast::AssignmentName::ArrayElementName(name, _) => name,
        };
        self.note_assignment_to(name);

        let assigned = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.expand_unsplit(&word.value),
            ast::AssignmentValue::Array(elements) => {
                for (_, element) in elements {
                    self.expand(&element.value);
                }
                Word::Unknown
            }
        };

        let value = if assignment.append {
            Word::Unknown
        } else {
            assigned
        };
        Assignment { name, value }
    }
}
