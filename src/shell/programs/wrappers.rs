//! Programs that run other commands: `sudo` and its like, shells, `eval` and `xargs`.

use super::invocation::ProgramCall;
use crate::shell::commands::{Program, Role};
use crate::shell::options::{Args, Argument};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};

/// What `find -exec` and `xargs -i` replace with each path.
pub(super) const DEFAULT_PLACEHOLDER: &str = "{}";

/// In `-exec sh -c 'rm {}'`, the paths cannot be spelled into the script. The placeholder becomes
/// this variable instead, which holds them.
const PLACEHOLDER_VARIABLE: &str = "hookledger_value";

impl Walker {
    pub(super) fn wrapper(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        for dir in invocation.args.values(invocation.program.directory) {
            self.change_directory(dir);
        }

        let mut command = invocation.files();
        if let Some(unsplit) = invocation.args.value("-S --split-string") {
            let words = [std::slice::from_ref(unsplit), command].concat();
            return self.eval(&words, flow);
        }

        // In `env - A=1 make`, settings come before the program.
        while let Some((first, rest)) = command.split_first()
            && (first.is("-") || self.assign(first))
        {
            command = rest;
        }
        self.nested(|walker| walker.run(command, flow))
    }

    pub(super) fn shell(&mut self, args: &Args<Word>, flow: Flow<'_>) -> Stream {
        self.scope.exits_on_error = args.has("-e");
        self.scope.pipefail = args.values("-o").any(|option| option.is("pipefail"));
        // The operands of `sh -c` are the script, `$0`, and then the arguments.
        self.scope.arguments = Some(args.operands_from(2).to_vec());

        if args.has("-c")
            && let Some(script) = args.operand(0)
        {
            return self.script(script, flow);
        }

        let runs_its_input = args.operands.is_empty() || args.has("-s");
        if runs_its_input && let Stream::Text(script) = flow.input {
            return self.script(script, flow.with_input(&Stream::Unknown));
        }

        self.give_up()
    }

    pub(super) fn eval(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let is_spelled_out = |word: &Word| matches!(word, Word::Text(_) | Word::Pattern(_));
        if !words.iter().all(is_spelled_out) {
            return self.give_up();
        }

        let spellings: Vec<_> = words.iter().map(Word::spelling).collect();
        self.script(&spellings.join(" "), flow)
    }

    pub(super) fn xargs(&mut self, args: &Args<Word>, flow: Flow<'_>) {
        let input = if args.has("-a --arg-file") {
            vec![Word::Unknown]
        } else {
            flow.input.words()
        };

        if let Some(given) = args.value("-I -i --replace") {
            let given = given.spelling();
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
            self.subshell(|walker| walker.run_detached(&command));
        }
    }

    /// Runs `template` with `value` in the place of `placeholder`.
    pub(super) fn run_template(&mut self, template: &[Word], placeholder: &str, value: &Word) {
        let command = fill_template(template, placeholder, value);
        self.subshell(|walker| {
            walker.set_variable(PLACEHOLDER_VARIABLE, value.clone());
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
            Word::Unknown
        }
    };
    template.iter().map(fill).collect()
}

fn is_shell(word: &Word) -> bool {
    let program = word.text().and_then(Program::named);
    program.is_some_and(|program| program.role == Role::Shell)
}
