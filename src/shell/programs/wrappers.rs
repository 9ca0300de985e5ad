//! Programs that run other commands: `sudo` and its like, shells, `eval` and `xargs`.

use super::invocation::ProgramCall;
use crate::shell::commands::program_named;
use crate::shell::options::{Args, Argument};
use crate::shell::program::Role;
use crate::shell::scope::{ShellOptions, Value, Variable};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};

/// What `find -exec` and `xargs -i` replace with each path.
pub(super) const DEFAULT_PLACEHOLDER: &str = "{}";

/// In `-exec sh -c 'rm {}'`, the paths cannot be spelled into the script. The placeholder becomes
/// this variable instead, which holds them.
const PLACEHOLDER_VARIABLE: &str = "hookledger_value";

impl Walker<'_> {
    pub(super) fn wrapper(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        for dir in invocation.args.values(invocation.program.directory) {
            self.enter(dir);
        }

        let mut command = invocation.files();
        if let Some(unsplit) = invocation.args.value("-S --split-string") {
            let words = [std::slice::from_ref(unsplit), command].concat();
            return self.eval(&words, flow);
        }

        // In `env - A=1 make`, settings come before the program.
        while let Some((first, rest)) = command.split_first() {
            match first.as_assignment() {
                Some((name, value)) => self.assign_exported(name, value),
                None if first.is("-") => self.may_write(),
                None => break,
            }
            command = rest;
        }
        self.nested(|walker| walker.run(command, flow))
            .unwrap_or(Stream::Unknown)
    }

    pub(super) fn shell(&mut self, args: &Args<Word>, flow: Flow<'_>) -> Stream {
        let runs_its_input = args.operands.is_empty() || args.has("-s");
        let (script, input) = match (args.operand(0), flow.input) {
            (Some(script), _) if args.has("-c") => (script, flow.input),
            (_, Stream::Text(script)) if runs_its_input => (script.as_str(), &Stream::Unknown),
            _ => return self.give_up(),
        };

        // The operands of `sh -c` are the script, `$0`, and then the arguments.
        let arguments = args.operands_from(if args.has("-c") { 2 } else { 0 });
        self.new_shell(script, arguments, flow.with_input(input), |walker| {
            walker.scope.shell.options.exits_on_error = args.has("-e");
            walker.scope.shell.options.exits_on_unset = args.has("-u");
            for option in args.values("-o") {
                walker.set_option(&option.spelling(), true);
            }
        })
    }

    /// Walks `script` in a shell that inherits only the directory and the environment.
    pub fn new_shell(
        &mut self,
        script: &str,
        arguments: &[Word],
        flow: Flow<'_>,
        prepare: impl FnOnce(&mut Self),
    ) -> Stream {
        let flow = Flow {
            is_tested: false,
            in_loop: false,
            in_function: false,
            ..flow
        };
        self.subshell(|walker, _| {
            walker.keep_only_exported();
            walker.replace_arguments(arguments);
            walker.scope.shell.definitions = Default::default();
            walker.scope.shell.printed = Stream::default();
            walker.scope.shell.options = ShellOptions::default();
            prepare(walker);
            walker.script(script, walker.only_way(), flow)
        })
    }

    pub(super) fn eval(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let is_spelled_out = |word: &Word| matches!(word, Word::Text(_) | Word::Pattern(_));
        if !words.iter().all(is_spelled_out) {
            self.doubt_all_variables();
            return self.give_up();
        }

        let spellings: Vec<_> = words.iter().map(Word::spelling).collect();
        let ended = self.script(&spellings.join(" "), self.only_way(), flow);
        self.continue_in(ended);
        Stream::default()
    }

    pub(super) fn xargs(&mut self, args: &Args<Word>, flow: Flow<'_>) {
        let input = if args.has("-a --arg-file") {
            vec![Word::Unknown]
        } else {
            flow.input.words()
        };

        if args.has("-I -i --replace") {
            let given = args
                .value("-I -i --replace")
                .map(Word::spelling)
                .unwrap_or_default();
            let placeholder = if given.is_empty() {
                DEFAULT_PLACEHOLDER
            } else {
                &given
            };
            for value in &input {
                self.run_template(&args.operands, placeholder, value);
            }
        } else if !args.operands.is_empty() {
            let command = [args.operands.as_slice(), &input].concat();
            self.in_process(|walker| walker.run_detached(&command));
        }
    }

    /// Runs `template` with `value` in the place of `placeholder`.
    pub(super) fn run_template(&mut self, template: &[Word], placeholder: &str, value: &Word) {
        // An unknown name that becomes part of a script may hold any command.
        let splices = |word: &Word| !word.is(placeholder) && word.spelling().contains(placeholder);
        if value.text().is_none() && template.iter().any(is_shell) && template.iter().any(splices) {
            self.may_write();
        }

        let command = fill_template(template, placeholder, value);
        self.in_process(|walker| {
            walker.store(
                PLACEHOLDER_VARIABLE,
                Variable::new(Value::Set(value.clone()), true),
            );
            walker.run_detached(&command);
        });
    }

    fn run_detached(&mut self, command: &[Word]) {
        self.nested(|walker| walker.run(command, Flow::DETACHED));
    }
}

fn fill_template(template: &[Word], placeholder: &str, value: &Word) -> Vec<Word> {
    let runs_shell = template.iter().any(is_shell);

    let fill = |word: &Word| {
        let Some(text) = word.text() else {
            return word.clone();
        };
        if text == placeholder {
            value.clone()
        } else if !text.contains(placeholder) {
            word.clone()
        } else if let Some(value) = value.text() {
            Word::Text(text.replace(placeholder, value))
        } else if runs_shell {
            Word::Text(text.replace(placeholder, &format!("${{{PLACEHOLDER_VARIABLE}}}")))
        } else {
            let start = text.split(placeholder).next().unwrap_or_default();
            Word::from(start).append(Word::Unknown)
        }
    };
    template.iter().map(fill).collect()
}

fn is_shell(word: &Word) -> bool {
    let program = word.text().and_then(program_named);
    program.is_some_and(|program| program.role == Role::Shell)
}
