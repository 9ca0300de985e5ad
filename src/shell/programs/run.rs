//! Runs one program by its line in the table of commands.

use super::builtins::printed_text;
use super::copy::Transfer;
use super::invocation::ProgramCall;
use crate::shell::commands::{Program, Role};
use crate::shell::effects::{How, Run};
use crate::shell::options::Argument;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};
use crate::util::text::is_listed;

/// A program in any other directory, such as `./cat`, may do more than its name suggests.
const SYSTEM_DIRS: &str = "/bin /usr/bin /usr/local/bin /sbin /usr/sbin /opt/homebrew/bin";

impl Walker {
    /// Walks a program, and adds it to the call's runs if it may write.
    pub fn run(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let Some((path, arguments)) = words.split_first() else {
            return Stream::Unknown;
        };

        // The flag is cleared meanwhile, to see whether this very program sets it.
        let earlier_may_write = std::mem::take(&mut self.effects.may_write);
        let writes_before = self.effects.writes.len();
        let runs_before = self.effects.runs.len();

        let output = self.run_path(&path.spelling(), arguments, flow);

        let writes = self.effects.may_write || self.effects.writes.len() > writes_before;
        let is_wrapper_of_noted_run = self.effects.runs.len() > runs_before;
        if writes && !is_wrapper_of_noted_run {
            self.effects.runs.push(Run {
                argv: words.iter().map(|word| word.spelling().into()).collect(),
                dir: self.scope.cwd.clone(),
                decides: flow.decides,
                writes_before,
            });
        }

        self.effects.may_write |= earlier_may_write;
        output
    }

    fn run_path(&mut self, path: &str, arguments: &[Word], flow: Flow<'_>) -> Stream {
        let mut name = path;
        if let Some((dir, file_name)) = path.rsplit_once('/') {
            name = file_name;
            if !is_listed(SYSTEM_DIRS, dir) {
                self.may_write();
            }
        }

        let Some(program) = Program::named(name) else {
            return self.give_up();
        };
        let invocation = ProgramCall::new(name, program, arguments);
        if invocation.args.has(program.inert_with) {
            return Stream::Unknown;
        }

        self.note_options(&invocation);
        self.run_role(&invocation, flow)
    }

    /// Notes what the options in the program's line do, whatever its role.
    fn note_options(&mut self, invocation: &ProgramCall<'_>) {
        let ProgramCall {
            program,
            args,
            words,
            ..
        } = invocation;

        let may_hide_risky_option = program.has_risky_options() && words.contains(&Word::Unknown);
        // An option that is cut short, as in `sort --out f`, is not known to take the next word.
        let has_unknown_output = args.count(program.outputs) > args.values(program.outputs).count();
        if args.has(program.opaque) || may_hide_risky_option || has_unknown_output {
            self.may_write();
        }

        for output in args.values(program.outputs) {
            if !output.is("-") {
                self.write(output, How::Overwrite);
            }
        }

        if invocation.edits_in_place() {
            // In BSD's `sed -i '' SCRIPT FILE`, an empty operand comes before the script.
            let files = match invocation.script_operand() {
                Some(first) if first.is("") => args.operands_from(2),
                _ => invocation.files(),
            };
            self.write_all(files, How::Edit);
        }
    }

    fn run_role(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        let ProgramCall {
            name, args, words, ..
        } = invocation;

        match invocation.program.role {
            // What these print may be known.
            Role::Reads => return self.reader(invocation, flow),
            Role::ReadsThenWrites => return self.reader_with_output(invocation, flow),
            Role::Sed => return self.sed(invocation, flow),
            Role::Awk => return self.awk(invocation, flow),
            Role::Wraps => return self.subshell(|walker| walker.wrapper(invocation, flow)),
            Role::Shell => return self.subshell(|walker| walker.shell(args, flow)),
            Role::Eval => return self.eval(&args.operands, flow),
            Role::Git => return self.subshell(|walker| walker.git(words)),
            Role::Find => return self.find(words),
            Role::Lists => return self.ls(args),
            Role::Prints => return printed_text(name, words),
            Role::PrintsDirectory => return self.variable("PWD").into_input(),

            // What these print is not.
            Role::Inert => {}
            Role::Opaque => self.may_write(),
            Role::Writes(how) => self.writer(invocation, how),
            Role::Formats => self.formatter(invocation),
            Role::Dd => self.dd(words),
            Role::Patch => self.apply_patch(args, flow),
            Role::Copies => self.transfer(Transfer::Copy, args),
            Role::Moves => self.transfer(Transfer::Move, args),
            Role::Links => self.transfer(Transfer::Link, args),
            Role::Rsync => self.rsync(args),
            Role::Xargs => self.xargs(args, flow),
            Role::ChangesDirectory => self.cd(name, args),
            Role::Assigns => self.declare(args),
            Role::ReadsVariable => self.read_variables(args, flow),
            Role::Set => self.set(words),
            Role::Hookledger => self.hookledger(args),
        }
        Stream::Unknown
    }
}
