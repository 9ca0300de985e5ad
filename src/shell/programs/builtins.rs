//! The shell's own commands that change its variables, its options or its course.

use std::rc::Rc;

use super::invocation::ProgramCall;
use crate::shell::doubt::Doubt;
use crate::shell::options::{Args, Argument};
use crate::shell::scope::{ExitStatus, Jump};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word, all_targets};
use crate::util::text::is_listed;

/// The options of `set` that are not followed, and that change nothing that is.
const NEUTRAL_OPTIONS: &str = "x v E C h xtrace verbose errtrace noclobber";

impl Walker<'_> {
    pub(super) fn builtin(&mut self, call: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        let ProgramCall {
            name, words, args, ..
        } = call;
        match *name {
            "cd" | "pushd" | "popd" => return self.cd(name, args, flow),
            "pwd" => return self.cwd().map_or(Stream::SomeName, Stream::line),
            "false" => self.scope.status = ExitStatus::Failure,
            "test" => self.scope.status = ExitStatus::of(self.test(words)),
            "[" => {
                let condition = &words[..words.len().saturating_sub(1)];
                self.scope.status = ExitStatus::of(self.test(condition));
            }
            "exit" | "return" | "break" | "continue" => self.jump(name, words, flow),
            "set" => self.set_options(words),
            "shift" => self.shift(words),
            "shopt" => self.shopt(args),
            "trap" => self.trap(&args.operands),
            "alias" => self.alias(&args.operands),
            "unset" => self.unset_all(args),
            "read" => self.read_variables(args, flow),
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                self.declare(name, args, flow)
            }
            // An alias counts as both there and not, and `true || make` as a branch like any other.
            "unalias" | "true" | ":" => {}
            // `source`, `let`, `getopts` and `mapfile` set variables in ways that are not followed.
            _ => {
                self.doubt_all_variables();
                return self.give_up();
            }
        }

        // With no operand, most of these list what they have set.
        if args.operands.is_empty() && is_listed("set export declare alias trap", name) {
            return Stream::Unknown;
        }
        Stream::default()
    }

    fn jump(&mut self, name: &str, words: &[Word], flow: Flow<'_>) {
        let number: Option<usize> = words.first().and_then(|word| word.text()?.parse().ok());
        self.scope.shell.jump = match name {
            "exit" => Some(Jump::Exit),
            "return" if flow.in_function => Some(Jump::Return),
            "break" if flow.in_loop => Some(Jump::Break(number.unwrap_or(1))),
            "continue" if flow.in_loop => Some(Jump::Continue(number.unwrap_or(1))),
            _ => None,
        };
        if is_listed("exit return", name) {
            self.scope.status = ExitStatus::of(number.map(|code| code % 256 == 0));
        }
    }

    /// Walks `export`, `local` and their like.
    fn declare(&mut self, builtin: &str, args: &Args<Word>, flow: Flow<'_>) {
        // A later assignment to a read-only variable fails, which is not followed.
        if builtin == "readonly" {
            self.may_write();
        }
        let exports = builtin == "export" || args.has("-x");
        let is_local =
            flow.in_function && !is_listed("export readonly", builtin) && !args.has("-g");

        for word in &args.operands {
            let assignment = word.as_assignment();
            let Some(name) = assignment.as_ref().map(|(name, _)| *name).or(word.text()) else {
                self.doubt_all_variables();
                self.may_write();
                continue;
            };

            if is_local {
                self.scope.hide(name);
                self.unset(name);
            }
            if let Some((name, value)) = assignment {
                self.assign(name, value);
            }
            if exports {
                self.export(name);
            }
        }
    }

    fn unset_all(&mut self, args: &Args<Word>) {
        for word in &args.operands {
            let name = word.spelling();
            if args.has("-f") || !self.scope.variables.contains_key(&*name) {
                self.scope.definitions_mut().functions.remove(&*name);
            }
            if !args.has("-f") {
                self.unset(&name);
            }
        }
    }

    /// A single variable stands for all the paths in the input. At its end, `read` fails and
    /// leaves its variables empty.
    fn read_variables(&mut self, args: &Args<Word>, flow: Flow<'_>) {
        if let Some(array) = args.value("-a") {
            self.assign_array(&array.spelling(), vec![Word::Unknown]);
            return;
        }

        let names = match &args.operands[..] {
            [] => &[Word::from("REPLY")],
            names => names,
        };
        let mut value = match flow.input {
            Stream::Text(text) if names.len() == 1 && text.lines().count() == 1 => {
                Word::from(text.trim())
            }
            input => match all_targets(&input.words(), self.cwd()) {
                Some(paths) if names.len() == 1 => Word::Paths(paths),
                _ => Word::Unknown,
            },
        };

        let has_line = matches!(flow.input, Stream::Text(text) if !text.is_empty());
        if (flow.is_tested || !has_line) && self.choose(vec![false, true]) {
            self.scope.status = ExitStatus::Failure;
            self.scope
                .assume(Doubt::Empty(names[0].spelling().into_owned()));
            value = Word::from("");
        }
        for name in names {
            self.assign(&name.spelling(), value.clone());
        }
    }

    /// Walks `set`, whose options are not `getopt`'s: `-e` turns one on and `+e` turns it off.
    fn set_options(&mut self, mut words: &[Word]) {
        while let Some((word, rest)) = words.split_first() {
            let letters = word.spelling();
            if letters == "--" || letters == "-" {
                self.replace_arguments(rest);
                return;
            }
            if !letters.starts_with(['-', '+']) {
                self.replace_arguments(words);
                return;
            }

            words = rest;
            let turns_on = letters.starts_with('-');
            for letter in letters.chars().skip(1) {
                if letter != 'o' {
                    self.set_option(&letter.to_string(), turns_on);
                } else if let Some((name, rest)) = words.split_first() {
                    self.set_option(&name.spelling(), turns_on);
                    words = rest;
                }
            }
        }
    }

    pub(super) fn set_option(&mut self, name: &str, is_on: bool) {
        let options = &mut self.scope.shell.options;
        match name {
            "e" | "errexit" => options.exits_on_error = is_on,
            "u" | "nounset" => options.exits_on_unset = is_on,
            "a" | "allexport" => options.exports_all = is_on,
            "pipefail" => options.pipefail = is_on,
            _ if is_listed(NEUTRAL_OPTIONS, name) => {}
            _ => self.may_write(),
        }
    }

    fn shopt(&mut self, args: &Args<Word>) {
        self.may_write();
        if args.operands.iter().any(|option| option.is("dotglob")) {
            self.scope.shell.options.dotglob = args.has("-s");
        }
    }

    fn shift(&mut self, words: &[Word]) {
        let arguments = self.arguments();
        let count = match words.first() {
            Some(word) => word.text().and_then(|text| text.parse().ok()),
            None => Some(1),
        };
        let Some(count) = count else {
            self.replace_arguments(&[Word::Unknown]);
            return;
        };

        // A word such as `*.rs` may stand for several, of which some would be left.
        if !arguments.iter().take(count).all(Word::is_single) {
            self.may_write();
            if arguments.len() <= count {
                self.replace_arguments(&[Word::Unknown]);
                return;
            }
        }
        if let Some(rest) = arguments.get(count..) {
            self.replace_arguments(rest);
        }
    }

    fn trap(&mut self, operands: &[Word]) {
        let Some((action, signals)) = operands.split_first() else {
            return;
        };
        let Some(script) = action.text() else {
            self.may_write();
            return;
        };

        for signal in signals {
            let signal = match signal.spelling().to_uppercase() {
                number if number == "0" => "EXIT".to_owned(),
                name => name,
            };
            let traps = &mut self.scope.definitions_mut().traps;
            let replaced = match script {
                "" | "-" => traps.remove(&signal),
                _ => traps.insert(signal.clone(), script.to_owned()),
            };

            // Any other signal may come at any time, and so before its trap is replaced.
            if signal != "EXIT" {
                if let Some(replaced) = replaced {
                    self.run_aside(&replaced);
                }
                self.may_write();
            }
        }
    }

    fn alias(&mut self, operands: &[Word]) {
        for word in operands {
            match word.as_assignment() {
                Some((name, Word::Text(script))) => {
                    let definitions = Rc::make_mut(&mut self.scope.shell.definitions);
                    definitions.aliases.insert(name.to_owned(), script);
                }
                None if word.text().is_some() => {}
                _ => self.may_write(),
            }
        }
    }
}
