//! Programs that write or delete the files that they are given.

use super::invocation::ProgramCall;
use crate::shell::effects::{How, ModeChange, Write};
use crate::shell::options::Args;
use crate::shell::patch;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Word;

/// With one of these, a formatter only reports.
const FORMAT_CHECKS: &str = "--check -l --list-different --diff --dry-run";

impl Walker<'_> {
    pub(super) fn writer(&mut self, invocation: &ProgramCall<'_>, how: How) {
        if matches!(invocation.words, [only] if only.is("--help") || only.is("--version")) {
            return;
        }
        if how == How::Create {
            self.note_made_dirs(&invocation.args);
        }

        // The files of `tee -a` were noted as edits along with its options.
        if invocation.edits_in_place() {
            return;
        }

        if invocation.args.has(invocation.program.recursive) {
            for file in invocation.files() {
                self.write(
                    &self.behind_final_slash(file),
                    How::Delete { recursive: true },
                );
            }
        } else {
            self.write_all(invocation.files(), how);
        }
    }

    pub(super) fn chmod(&mut self, invocation: &ProgramCall<'_>) {
        let mode_change = if invocation.args.has("-R --recursive") {
            ModeChange::Recursive
        } else {
            ModeChange::Single
        };
        for file in invocation.files() {
            let Some(targets) = file.targets(self.cwd()) else {
                self.may_write();
                continue;
            };
            self.note_writes(targets.into_iter().map(|target| Write {
                mode_change: Some(mode_change),
                ..Write::new(target, How::Edit)
            }));
        }
    }

    /// A hard link would not outlive the overwrite, so that is noted as well as the delete.
    pub(super) fn shred(&mut self, invocation: &ProgramCall<'_>) {
        self.writer(invocation, How::Overwrite);
        self.writer(invocation, How::Delete { recursive: false });
    }

    /// `rm -r link/` empties the directory that the symlink leads to.
    fn behind_final_slash(&self, file: &Word) -> Word {
        match (file.text(), self.path_of(file)) {
            (Some(text), Some(path)) if text.ends_with('/') => {
                Word::Text(self.surroundings.resolve(&path))
            }
            _ => file.clone(),
        }
    }

    /// `curl -O` names its file as the address does.
    pub(super) fn curl(&mut self, args: &Args<Word>) {
        self.may_write();
        if !args.has("-O --remote-name") || args.has("--output-dir") {
            return;
        }
        for address in args.operands.iter().filter_map(Word::text) {
            let path = address.split(['?', '#']).next().unwrap_or_default();
            if let Some((_, name)) = path.rsplit_once('/') {
                self.write(&Word::from(name), How::Overwrite);
            }
        }
    }

    pub(super) fn formatter(&mut self, invocation: &ProgramCall<'_>) {
        self.may_write();
        if !invocation.args.has(FORMAT_CHECKS) {
            self.write_all(invocation.files(), How::Edit);
        }
    }

    pub(super) fn dd(&mut self, words: &[Word]) {
        for operand in words.iter().filter_map(Word::text) {
            if let Some(output) = operand.strip_prefix("of=") {
                // The shell expands a tilde after `=` here, as it does in an assignment.
                let file = match output.strip_prefix("~/") {
                    Some(rest) => {
                        let user_home = self.variable("HOME").unwrap_or(Word::SOME_NAME);
                        user_home.append(Word::Text(format!("/{rest}")))
                    }
                    None => Word::from(output),
                };
                self.write(&file, How::Overwrite);
            }
        }
        self.may_write();
    }

    /// The patch is the operand, or else standard input.
    pub(super) fn apply_patch(&mut self, args: &Args<Word>, flow: Flow<'_>) {
        let patch = match args.operands.first() {
            Some(operand) => operand.clone(),
            None => flow.input.word(),
        };

        if let Some(text) = patch.text()
            && let Some(cwd) = &self.scope.shell.cwd
        {
            self.effects.applies_patch = true;
            let writes = patch::writes(text, cwd);
            self.note_writes(writes);
        } else {
            self.may_write();
        }
    }
}
