//! Runs one program by its line in the table of commands.

use super::copy::Transfer;
use super::invocation::ProgramCall;
use super::printers::printed_name;
use crate::shell::commands::program_named;
use crate::shell::effects::{How, Run};
use crate::shell::options::Argument;
use crate::shell::program::Role;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word};
use crate::util::text::is_listed;

/// A program in any other directory, such as `./cat`, may do more than its name suggests.
const SYSTEM_DIRS: &str = "/bin /usr/bin /usr/local/bin /sbin /usr/sbin /opt/homebrew/bin";

/// A task with one of these in its name deletes files, as in `make clean` or `npm run db:reset`.
const CLEANING_TASKS: &str = "clean distclean mrproper clobber purge prune wipe reset";

impl Walker<'_> {
    /// Walks a program, and adds it to the call's runs if it may write.
    pub fn run(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let Some((path, arguments)) = words.split_first() else {
            return Stream::Unknown;
        };

        // The flag is cleared meanwhile, to see whether this very program sets it.
        let earlier_may_write = std::mem::take(&mut self.effects.may_write);
        let writes_before = self.effects.writes.len();
        let writes_found = self.writes_found;
        let runs_found = self.runs_found;

        let output = self.run_path(&path.spelling(), arguments, flow);

        let writes = self.effects.may_write || self.writes_found > writes_found;
        let is_wrapper_of_noted_run = self.runs_found > runs_found;
        if writes && !is_wrapper_of_noted_run && !is_declaration(path) {
            self.note_run(Run {
                argv: words.iter().map(|word| word.spelling().into()).collect(),
                dir: self.scope.shell.cwd.clone(),
                decides: flow.decides,
                writes_before,
                doubt: self.scope.doubt.clone(),
            });
        }

        self.effects.may_write |= earlier_may_write;
        output
    }

    fn run_path(&mut self, path: &str, arguments: &[Word], flow: Flow<'_>) -> Stream {
        let (dir, name) = match path.rsplit_once('/') {
            Some((dir, name)) => (Some(dir), name),
            None => (None, path),
        };
        let Some(program) = program_named(name) else {
            self.effects.deletes_unknown_files |= arguments.iter().any(is_cleaning_task);
            return self.give_up();
        };
        let invocation = ProgramCall::new(name, program, arguments);

        let is_builtin = matches!(program.role, Role::Builtin | Role::Prints);
        let is_genuine = match dir {
            Some(dir) => is_listed(SYSTEM_DIRS, dir) && program.role != Role::Builtin,
            None => is_builtin || !self.surroundings.is_replaced(name),
        };
        if is_genuine {
            return self.run_program(&invocation, flow);
        }

        // What its name says that it would destroy is still worth a warning. Nothing else holds.
        let reads_before = self.effects.reads.len();
        self.in_process(|walker| walker.run_program(&invocation, flow));
        self.effects.reads.truncate(reads_before);
        self.give_up()
    }

    fn run_program(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        let ProgramCall { program, args, .. } = invocation;
        if args.has(program.inert_with) {
            return Stream::Unknown;
        }
        if !program.understands(args) {
            self.may_write();
        }

        self.note_options(invocation);
        self.run_role(invocation, flow)
    }

    /// Notes what the options in the program's line do, whatever its role.
    fn note_options(&mut self, invocation: &ProgramCall<'_>) {
        let ProgramCall { program, args, .. } = invocation;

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
            Role::Wraps => return self.in_process(|walker| walker.wrapper(invocation, flow)),
            Role::WrapsInShell => return self.wrapper(invocation, flow),
            Role::Shell => return self.shell(args, flow),
            Role::Eval => return self.eval(&args.operands, flow),
            Role::Git => return self.in_process(|walker| walker.git(words, flow)),
            Role::Find => return self.find(words),
            Role::Lists => return self.ls(args),
            Role::Builtin => return self.builtin(invocation, flow),
            Role::Prints => return self.echo_or_printf(name, words),
            Role::PrintsName => return printed_name(words),
            Role::PrintsPath => return self.printed_path(invocation),
            Role::MakesTemporary => return self.mktemp(args),

            // What these print is not.
            Role::Inert => {}
            Role::Opaque => self.may_write(),
            Role::Writes(how) => self.writer(invocation, how),
            Role::ChangesMode => self.chmod(invocation),
            Role::Shreds => self.shred(invocation),
            Role::Formats => self.formatter(invocation),
            Role::Dd => self.dd(words),
            Role::Patch => self.apply_patch(args, flow),
            Role::Copies => self.transfer(Transfer::Copy, args),
            Role::Moves => self.transfer(Transfer::Move, args),
            Role::Links => self.transfer(Transfer::Link, args),
            Role::Rsync => self.rsync(args),
            Role::Xargs => self.xargs(args, flow),
            Role::Compresses => self.compress(invocation),
            Role::Tar => self.tar(words),
            Role::Unzip => self.unzip(args),
            Role::Downloads => self.curl(args),
            Role::Jj => self.in_process(|walker| walker.jj(args)),
            Role::Hookledger => self.hookledger(args),
        }
        Stream::Unknown
    }
}

fn is_cleaning_task(argument: &Word) -> bool {
    let Some(task) = argument.text().filter(|text| !text.contains([' ', '/'])) else {
        return false;
    };
    task.split([':', '-', '_'])
        .any(|part| is_listed(CLEANING_TASKS, part))
}

/// `export A=1` may change what later programs do, but is no program itself.
fn is_declaration(name: &Word) -> bool {
    is_listed(
        "export local declare typeset readonly unset set shopt trap",
        &name.spelling(),
    )
}
