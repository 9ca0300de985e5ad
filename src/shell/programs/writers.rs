//! Programs that write or delete the files that they are given.

use super::invocation::ProgramCall;
use crate::shell::effects::How;
use crate::shell::options::Args;
use crate::shell::patch;
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::Word;

/// With one of these, a formatter only reports.
const FORMAT_CHECKS: &str = "--check -l --list-different --diff --dry-run";

impl Walker {
    pub(super) fn writer(&mut self, invocation: &ProgramCall<'_>, how: How) {
        // The files of `tee -a` were noted as edits along with its options.
        if invocation.edits_in_place() {
            return;
        }

        if invocation.args.has(invocation.program.recursive) {
            self.write_all(invocation.files(), How::Delete { recursive: true });
        } else {
            self.write_all(invocation.files(), how);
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
                self.write(&Word::from(output), How::Overwrite);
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
            && let Some(cwd) = &self.scope.cwd
        {
            self.effects.applies_patch = true;
            self.effects.writes.extend(patch::writes(text, cwd));
        } else {
            self.may_write();
        }
    }
}
