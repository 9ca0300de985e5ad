//! A program from the table of commands, together with the words that it was given.

use crate::shell::options::Args;
use crate::shell::program::Program;
use crate::shell::word::Word;

pub(super) struct ProgramCall<'a> {
    /// Without its directory.
    pub name: &'a str,
    pub program: &'static Program,
    /// All that follows the name.
    pub words: &'a [Word],
    pub args: Args<Word>,
}

impl<'a> ProgramCall<'a> {
    pub fn new(name: &'a str, program: &'static Program, words: &'a [Word]) -> Self {
        let valued = program.all_valued();
        let args = if program.runs_another() {
            program.style.parse_leading(words, &valued)
        } else {
            program.style.parse(words, &valued)
        };
        Self {
            name,
            program,
            words,
            args,
        }
    }

    /// The first operand, where it is a script or the like and not a file.
    pub fn script_operand(&self) -> Option<&Word> {
        let script_options = self.program.script_options?;
        if self.args.has(script_options) || self.args.has(self.program.no_script_with) {
            return None;
        }
        self.args.operands.first()
    }

    /// The operands, without the script.
    pub fn files(&self) -> &[Word] {
        match self.script_operand() {
            Some(_) => self.args.operands_from(1),
            None => &self.args.operands,
        }
    }

    pub fn edits_in_place(&self) -> bool {
        self.args.has(self.program.in_place)
    }
}
