//! Running one program, by its line in the table of commands.

use super::args::Args;
use super::commands::{Command, Role};
use super::expand::unescape_c;
use super::walk::{Flow, Walker};
use super::word::{Stream, Word};
use super::{How, Run, Target, patch, scripts};
use crate::util::text::is_listed;

const SYSTEM_DIRS: &str = "/bin /usr/bin /usr/local/bin /sbin /usr/sbin /opt/homebrew/bin";
const REPORTING_SUBCOMMANDS: &str =
    "status log context history sessions search show help completions";
const PERSON_ONLY_SUBCOMMANDS: &str = "allow forget uninstall-hooks";

impl Walker {
    pub fn run(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let Some((program, rest)) = words.split_first() else {
            return Stream::Unknown;
        };
        let spelling = program.spelling();
        let (dir, name) = spelling.rsplit_once('/').unwrap_or(("/bin", &spelling));
        let command = Command::named(name);
        let (writes_before, runs_before) = (self.effects.writes.len(), self.effects.runs.len());
        let wrote_before = std::mem::take(&mut self.effects.may_write);
        if command.is_none() || !is_listed(SYSTEM_DIRS, dir) {
            self.may_write();
        }
        let output = command.map_or(Stream::Unknown, |command| {
            self.run_known(name, command, rest, flow)
        });
        // A wrapper has already noted the program that it ran.
        if (self.effects.may_write || self.effects.writes.len() > writes_before)
            && self.effects.runs.len() == runs_before
        {
            let argv = words.iter().map(Word::spelling).collect();
            self.effects.runs.push(Run {
                argv,
                dir: self.scope.cwd.clone(),
                decides: flow.decides,
                writes_before,
            });
        }
        self.effects.may_write |= wrote_before;
        output
    }

    fn run_known(
        &mut self,
        name: &str,
        command: &Command,
        words: &[Word],
        flow: Flow<'_>,
    ) -> Stream {
        let runs_another = matches!(
            command.role,
            Role::Wraps | Role::Shell | Role::Eval | Role::Xargs
        );
        let args = if runs_another {
            Args::parse_leading
        } else {
            Args::parse
        }(words, &command.all_valued());
        if args.has(command.inert_with) {
            return Stream::Unknown;
        }
        if args.has(command.opaque)
            || (command.has_risky_options() && words.contains(&Word::Unknown))
        {
            self.may_write();
        }
        args.values(command.outputs)
            .filter(|file| !file.is("-"))
            .for_each(|file| self.write(file, How::Overwrite));
        let has_script_operand = command
            .script_options
            .is_some_and(|options| !args.has(options));
        let files = args.operands_from(usize::from(has_script_operand));
        if args.has(command.in_place) {
            // BSD's `sed -i ''` has an empty operand before the script.
            let skip = usize::from(has_script_operand && args.operand(0) == Some(""));
            files
                .iter()
                .skip(skip)
                .for_each(|file| self.write(file, How::Edit));
        }
        let scripts = || {
            args.values("-e --expression")
                .chain(args.operands.first().filter(|_| has_script_operand))
        };
        match command.role {
            Role::Inert => {}
            Role::Reads => {
                return self.show(name, files, last_line_shown(name, command, words), flow);
            }
            Role::Sed | Role::Awk => {
                let is_harmless = if command.role == Role::Sed {
                    scripts::sed_only_prints
                } else {
                    scripts::awk_only_prints
                };
                if !scripts().all(|script| script.text().is_some_and(is_harmless)) {
                    self.may_write();
                }
                if !args.has(command.in_place) {
                    let ranges = scripts().map(|script| scripts::sed_last_line(&script.spelling()));
                    let last_line = if command.role == Role::Sed && !args.has("-n --quiet") {
                        None
                    } else {
                        ranges.max()
                    };
                    return self.show(name, files, last_line, flow);
                }
            }
            Role::Writes(_) if args.has(command.in_place) => {}
            Role::Writes(how) => {
                let how = if args.has(command.recursive) {
                    How::Delete { recursive: true }
                } else {
                    how
                };
                files.iter().for_each(|file| self.write(file, how));
            }
            Role::Formats => {
                self.may_write();
                if !args.has("--check -l --list-different --diff --dry-run") {
                    files.iter().for_each(|file| self.write(file, How::Edit));
                }
            }
            Role::Opaque => return self.may_write(),
            Role::ReadsThenWrites => {
                files
                    .iter()
                    .skip(1)
                    .for_each(|file| self.write(file, How::Overwrite));
                return self.show(name, &files[..files.len().min(1)], None, flow);
            }
            Role::Copies | Role::Moves | Role::Links => self.copy(command.role, &args),
            Role::Rsync => self.rsync(&args),
            Role::Dd => {
                let outputs = words
                    .iter()
                    .filter_map(|word| word.text()?.strip_prefix("of="));
                outputs.for_each(|file| self.write(&Word::Text(file.into()), How::Overwrite));
                return self.may_write();
            }
            Role::Wraps => {
                return self.subshell(|walker| walker.wrapped(command, &args, files, flow));
            }
            Role::Shell => return self.subshell(|walker| walker.shell(&args, flow)),
            Role::Eval => return self.eval(&args.operands, flow),
            Role::Xargs => self.xargs(&args, flow),
            Role::Find => return self.find(words),
            Role::Git => return self.subshell(|walker| walker.git(words)),
            Role::Patch => self.patch(&args, flow),
            Role::Hookledger => self.hookledger(&args),
            _ => return self.builtin(name, command.role, &args, words, flow),
        }
        Stream::Unknown
    }

    fn builtin(
        &mut self,
        name: &str,
        role: Role,
        args: &Args,
        words: &[Word],
        flow: Flow<'_>,
    ) -> Stream {
        match role {
            Role::ChangesDirectory if name == "popd" || args.operand(0) == Some("-") => {
                self.scope.cwd = self.scope.previous_dirs.pop().flatten();
            }
            Role::ChangesDirectory => {
                self.change_directory(args.operands.first().unwrap_or(&self.variable("HOME")))
            }
            Role::Assigns if args.operands.iter().any(|word| word.text().is_none()) => {
                self.scope.variables.retain(|name, _| name == "HOME");
                self.may_write();
            }
            Role::Assigns => {
                for word in &args.operands {
                    self.assign(word);
                }
            }
            Role::ReadsVariable => {
                let lines = flow
                    .input
                    .words()
                    .iter()
                    .map(|word| word.targets(self.cwd()))
                    .collect::<Option<Vec<_>>>();
                let value = lines
                    .filter(|_| args.operands.len() == 1)
                    .map_or(Word::Unknown, |lines| Word::Paths(lines.concat()));
                self.scope.variables.extend(
                    args.operands
                        .iter()
                        .map(|name| (name.spelling(), value.clone())),
                );
            }
            Role::Set => self.set_options(words),
            Role::Prints => return printed(name, words),
            Role::PrintsDirectory => {
                return self.scope.cwd.clone().map_or(Stream::Unknown, Stream::Text);
            }
            Role::Lists if !args.has("-l -R -t") => {
                let here = [Word::Pattern("*".into())];
                let listed = if args.operands.is_empty() {
                    &here[..]
                } else {
                    &args.operands
                };
                let patterns = listed.iter().map(|word| {
                    word.targets(self.cwd())
                        .filter(|_| matches!(word, Word::Pattern(_)))
                });
                return patterns
                    .collect::<Option<Vec<_>>>()
                    .map_or(Stream::Unknown, |targets| Stream::Paths(targets.concat()));
            }
            _ => {}
        }
        Stream::Unknown
    }

    fn set_options(&mut self, words: &[Word]) {
        let words: Vec<String> = words.iter().map(Word::spelling).collect();
        for (index, word) in words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.starts_with(['-', '+']))
        {
            let (on, named) = (
                word.starts_with('-'),
                words.get(index + 1).filter(|_| word.ends_with('o')),
            );
            if word.contains('e') || named.is_some_and(|name| name == "errexit") {
                self.scope.exits_on_error = on;
            }
            if named.is_some_and(|name| name == "pipefail") {
                self.scope.pipefail = on;
            }
        }
    }

    /// Takes `word` as `NAME=value`, if it is one.
    fn assign(&mut self, word: &Word) -> bool {
        let Some((name, value)) = word.text().and_then(|text| text.split_once('=')) else {
            return false;
        };
        self.note_variable(name);
        self.scope
            .variables
            .insert(name.into(), Word::Text(value.into()));
        true
    }

    pub fn change_directory(&mut self, dir: &Word) {
        let target = dir
            .targets(self.cwd())
            .and_then(|mut targets| targets.pop())
            .filter(Target::is_literal);
        let previous = std::mem::replace(&mut self.scope.cwd, target.map(|target| target.root));
        self.scope.previous_dirs.push(previous);
    }

    fn show(
        &mut self,
        name: &str,
        files: &[Word],
        last_line: Option<usize>,
        flow: Flow<'_>,
    ) -> Stream {
        if let Some(first) = self.scope.first_piped_read.filter(|_| files.is_empty()) {
            self.effects.reads[first..]
                .iter_mut()
                .for_each(|read| read.last_line = last_line.or(read.last_line));
        }
        files.iter().for_each(|file| self.read(file, last_line));
        if files.is_empty() && is_listed("cat sort uniq tac", name) {
            flow.input.clone()
        } else {
            Stream::Unknown
        }
    }

    fn wrapped(
        &mut self,
        command: &Command,
        args: &Args,
        words: &[Word],
        flow: Flow<'_>,
    ) -> Stream {
        args.values(command.directory)
            .for_each(|dir| self.change_directory(dir));
        if let Some(split) = args.value("-S --split-string") {
            return self.eval(&[std::slice::from_ref(split), words].concat(), flow);
        }
        let settings = words
            .iter()
            .take_while(|word| word.is("-") || self.assign(word))
            .count();
        self.nested(|walker| walker.run(&words[settings..], flow))
    }

    fn shell(&mut self, args: &Args, flow: Flow<'_>) -> Stream {
        self.scope.exits_on_error = args.has("-e");
        self.scope.pipefail = args.values("-o").any(|option| option.is("pipefail"));
        self.scope.arguments = Some(args.operands_from(2).to_vec());
        match (args.operand(0), flow.input) {
            (Some(script), _) if args.has("-c") => self.script(script, flow),
            (_, Stream::Text(script)) if args.operands.is_empty() || args.has("-s") => self.script(
                script,
                Flow {
                    input: &Stream::Unknown,
                    ..flow
                },
            ),
            _ => self.may_write(),
        }
    }

    fn eval(&mut self, words: &[Word], flow: Flow<'_>) -> Stream {
        let parts = words
            .iter()
            .map(|word| matches!(word, Word::Text(_) | Word::Pattern(_)).then(|| word.spelling()));
        match parts.collect::<Option<Vec<_>>>() {
            Some(parts) => self.script(&parts.join(" "), flow),
            None => self.may_write(),
        }
    }

    fn xargs(&mut self, args: &Args, flow: Flow<'_>) {
        let input = if args.has("-a --arg-file") {
            vec![Word::Unknown]
        } else {
            flow.input.words()
        };
        let marker = args
            .value("-I -i --replace")
            .map(Word::spelling)
            .map(|marker| {
                if marker.is_empty() {
                    "{}".into()
                } else {
                    marker
                }
            });
        match marker {
            Some(marker) => input
                .iter()
                .for_each(|value| self.run_with(&args.operands, &marker, value)),
            None if args.operands.is_empty() => {}
            None => drop(self.nested(|walker| {
                walker.subshell(|walker| {
                    walker.run(&[&args.operands[..], &input].concat(), Flow::DETACHED)
                })
            })),
        }
    }

    /// Runs `template` with `value` in the place of `marker`.
    pub fn run_with(&mut self, template: &[Word], marker: &str, value: &Word) {
        const STAND_IN: &str = "hookledger_value";
        let runs_shell = template
            .iter()
            .filter_map(Word::text)
            .any(|word| Command::named(word).is_some_and(|command| command.role == Role::Shell));
        let fill = |word: &Word| match (word.text(), value.text()) {
            (Some(text), _) if text == marker => value.clone(),
            (Some(text), Some(value)) => Word::Text(text.replace(marker, value)),
            (Some(text), None) if runs_shell => {
                Word::Text(text.replace(marker, &format!("${{{STAND_IN}}}")))
            }
            (Some(text), None) if text.contains(marker) => Word::Unknown,
            _ => word.clone(),
        };
        let words: Vec<Word> = template.iter().map(fill).collect();
        self.subshell(|walker| {
            walker
                .scope
                .variables
                .insert(STAND_IN.into(), value.clone());
            walker.nested(|walker| walker.run(&words, Flow::DETACHED))
        });
    }

    /// `cp`, `mv` and `ln`. Only the disk knows whether the last operand is a directory, so both readings count.
    pub fn copy(&mut self, role: Role, args: &Args) {
        let (destination, sources) = match (
            args.value("-t --target-directory"),
            args.operands.split_last(),
        ) {
            (Some(dir), _) => (dir, &args.operands[..]),
            (None, Some((last, sources))) if !sources.is_empty() => (last, sources),
            _ => return drop(self.may_write()),
        };
        let is_careful = args.has("-n --no-clobber -i --interactive -b --backup")
            || (matches!(role, Role::Links | Role::MovesCarefully) && !args.has("-f --force"));
        // `sort a > tmp && mv tmp a` builds on the file.
        let named = destination.targets(self.cwd()).unwrap_or_default();
        let is_derived = !self.effects.writes.is_empty()
            && named
                .iter()
                .any(|target| self.effects.reads.iter().any(|read| read.target == *target));
        let how = if is_careful || is_derived {
            How::Edit
        } else {
            How::Overwrite
        };
        let moves = matches!(role, Role::Moves | Role::MovesCarefully);
        for source in sources {
            if moves {
                self.write(source, How::MoveAway);
            }
            match source
                .text()
                .and_then(|path| path.trim_end_matches('/').rsplit('/').next())
            {
                Some(name) if name != "." => {
                    let inside = destination.clone().append(Word::Text(format!("/{name}")));
                    self.write(&inside, how);
                    if sources.len() == 1 && !args.has("-t --target-directory") {
                        self.write(destination, how);
                    }
                }
                _ => drop(self.may_write()),
            }
        }
        if moves || args.has("-r -R -a --recursive --archive") {
            self.may_write();
        }
    }

    fn rsync(&mut self, args: &Args) {
        self.may_write();
        if !args.has("-n --dry-run") {
            self.copy(Role::Copies, args);
            // What the source holds is not known, so all that is at the destination may go.
            let mirrors = args.has("--delete --del --delete-after --delete-before")
                && !args.has("--exclude --exclude-from -f --filter");
            if let [source, destination] = &args.operands[..]
                && mirrors
                && source.spelling().ends_with('/')
                && !destination.spelling().contains(':')
            {
                self.write(destination, How::Delete { recursive: true });
            }
        }
    }

    fn patch(&mut self, args: &Args, flow: Flow<'_>) {
        let text = args
            .operands
            .first()
            .cloned()
            .unwrap_or_else(|| flow.input.word());
        match text.text().zip(self.scope.cwd.clone()) {
            Some((text, cwd)) => {
                self.effects.applies_patch = true;
                self.effects.writes.extend(patch::writes(text, &cwd));
            }
            None => drop(self.may_write()),
        }
    }

    fn hookledger(&mut self, args: &Args) {
        let subcommand = args.operand(0).unwrap_or("…");
        if args.has("-h --help -V --version --dry-run")
            || is_listed(REPORTING_SUBCOMMANDS, subcommand)
        {
            return;
        }
        self.effects.restores |= subcommand == "restore";
        if is_listed(PERSON_ONLY_SUBCOMMANDS, subcommand) {
            self.effects.person_only = Some(subcommand.into());
        }
        self.subshell(|walker| {
            args.values("-C")
                .for_each(|dir| walker.change_directory(dir));
            walker.may_write()
        });
    }
}

/// `tail` is taken like `head`: either shows a whole file only if it has no more lines than that.
fn last_line_shown(name: &str, command: &Command, words: &[Word]) -> Option<usize> {
    let number = |word: &Word| word.text()?.trim_start_matches(['-', 'n']).parse().ok();
    match name {
        "head" | "tail" => Some(words.iter().find_map(number).unwrap_or(10)),
        "jq" | "yq" => None,
        _ => command.script_options.map(|_| 0),
    }
}

fn printed(name: &str, words: &[Word]) -> Stream {
    let Some(texts) = words.iter().map(Word::text).collect::<Option<Vec<&str>>>() else {
        return Stream::Unknown;
    };
    match (name, &texts[..]) {
        ("echo", ["-n", rest @ ..]) => Stream::Text(rest.join(" ")),
        ("echo", ["-e", rest @ ..]) => Stream::Text(unescape_c(&rest.join(" "))),
        ("echo", all) => Stream::Text(all.join(" ")),
        (_, [format]) => Stream::Text(unescape_c(format)),
        (_, [format, values @ ..]) if format.matches('%').count() == 1 && format.len() < 100 => {
            Stream::Text(
                values
                    .iter()
                    .map(|value| unescape_c(format).replace("%s", value))
                    .collect(),
            )
        }
        _ => Stream::Unknown,
    }
}
