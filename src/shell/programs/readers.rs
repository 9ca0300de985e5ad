//! Programs that show files or list them, and how much of each file they show.

use super::invocation::ProgramCall;
use super::scripts::{awk_only_prints, sed_last_line, sed_only_prints, sed_outputs};
use crate::shell::effects::How;
use crate::shell::options::{Args, Argument};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word, all_targets};
use crate::util::text::is_listed;

/// Given no file, these print the lines that they are piped, in some order.
const PASS_LINES_ON: &str = "cat sort uniq tac";

/// What `head` and `tail` show when given no number.
const DEFAULT_LINE_COUNT: usize = 10;

impl Walker<'_> {
    pub(super) fn reader(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        let last_line = last_line_shown(invocation);
        let output = self.show(invocation.name, invocation.files(), last_line, flow);

        // An option such as `cat -n` changes the lines, though not the paths that they name.
        match output {
            Stream::Text(_) if !invocation.args.options.is_empty() => Stream::Unknown,
            output => output,
        }
    }

    /// Walks `uniq INPUT OUTPUT` and its like.
    pub(super) fn reader_with_output(
        &mut self,
        invocation: &ProgramCall<'_>,
        flow: Flow<'_>,
    ) -> Stream {
        let files = invocation.files();
        let (input, outputs) = files.split_at(files.len().min(1));
        // A pattern may stand for two files, of which the second would be overwritten.
        if !input.iter().all(Word::is_single) {
            self.may_write();
        }
        self.write_all(outputs, How::Overwrite);
        self.show(invocation.name, input, None, flow)
    }

    pub(super) fn sed(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        self.check_scripts(invocation, sed_only_prints);
        let outputs = scripts(invocation).filter_map(|script| sed_outputs(script.text()?));
        for file in outputs.flatten() {
            self.write(&Word::Text(file), How::Overwrite);
        }
        if invocation.edits_in_place() {
            return Stream::Unknown;
        }

        let prints_every_line = !invocation.args.has("-n --quiet");
        let last_line = if prints_every_line {
            None
        } else {
            last_line_printed(invocation)
        };
        self.show(invocation.name, invocation.files(), last_line, flow)
    }

    pub(super) fn awk(&mut self, invocation: &ProgramCall<'_>, flow: Flow<'_>) -> Stream {
        self.check_scripts(invocation, awk_only_prints);
        let last_line = last_line_printed(invocation);
        self.show(invocation.name, invocation.files(), last_line, flow)
    }

    /// The output is known for a bare `ls` and for `ls *.rs`. A plain operand could be a file or
    /// a directory, which print differently.
    pub(super) fn ls(&self, args: &Args<Word>) -> Stream {
        let only_patterns = args
            .operands
            .iter()
            .all(|word| matches!(word, Word::Pattern(_)));
        if args.has("-l -R -t") || !only_patterns {
            return Stream::Unknown;
        }

        let targets = if args.operands.is_empty() {
            Word::from_pattern("*").targets(self.cwd())
        } else {
            all_targets(&args.operands, self.cwd())
        };
        targets.map_or(Stream::Unknown, Stream::Paths)
    }

    fn check_scripts(&mut self, invocation: &ProgramCall<'_>, only_prints: fn(&str) -> bool) {
        let is_harmless = |script: &Word| script.text().is_some_and(only_prints);
        if invocation.args.has("-f --file") || !scripts(invocation).all(is_harmless) {
            self.may_write();
        }
    }

    fn show(
        &mut self,
        name: &str,
        files: &[Word],
        last_line: Option<usize>,
        flow: Flow<'_>,
    ) -> Stream {
        if !files.is_empty() {
            for file in files {
                self.read(file, last_line);
            }
            return Stream::Unknown;
        }

        // In `cat a | head`, it is `head` that says how much of `a` is shown.
        if let Some(first) = self.scope.shell.first_piped_read
            && last_line.is_some()
        {
            for read in self.effects.reads.iter_mut().skip(first) {
                read.last_line = last_line;
            }
        }

        if is_listed(PASS_LINES_ON, name) {
            flow.input.clone()
        } else {
            Stream::Unknown
        }
    }
}

/// The scripts given to `sed` or `awk` on the command line.
fn scripts<'a>(invocation: &'a ProgramCall<'_>) -> impl Iterator<Item = &'a Word> {
    let from_options = invocation.args.values("-e --expression");
    from_options.chain(invocation.script_operand())
}

fn last_line_printed(invocation: &ProgramCall<'_>) -> Option<usize> {
    let ends = scripts(invocation).map(|script| sed_last_line(&script.spelling()));
    ends.max()
}

fn last_line_shown(invocation: &ProgramCall<'_>) -> Option<usize> {
    let is_search = invocation.program.script_options.is_some();
    match invocation.name {
        // Like `head`, `tail` shows a whole file only if it has no more lines than the count.
        "head" | "tail" => Some(line_count(invocation.words).unwrap_or(DEFAULT_LINE_COUNT)),
        "jq" | "yq" => None,
        _ if is_search => Some(0),
        _ => None,
    }
}

/// The number in `-n 5`, `-n5` or `-5`. To the option parser, the last is an option named `-5`.
fn line_count(words: &[Word]) -> Option<usize> {
    let mut texts = words.iter().filter_map(Word::text);
    texts.find_map(|text| text.trim_start_matches(['-', 'n']).parse().ok())
}
