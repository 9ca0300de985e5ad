//! The shell's own commands: those that change its state, and `echo` and `printf`.

use crate::shell::options::{Args, Argument};
use crate::shell::walker::{Flow, Walker};
use crate::shell::word::{Stream, Word, all_targets, unescape_c};

/// A format is repeated for each value, so a long one could exhaust memory.
const MAX_REPEATED_FORMAT_BYTES: usize = 100;

impl Walker {
    /// Walks `cd`, `pushd` or `popd`.
    pub(super) fn cd(&mut self, name: &str, args: &Args<Word>) {
        if name == "popd" || args.operand(0) == Some("-") {
            self.scope.cwd = self.scope.previous_dirs.pop().flatten();
            return;
        }

        match args.operands.first() {
            Some(dir) => self.change_directory(dir),
            None => self.change_directory(&self.variable("HOME")),
        }
    }

    /// Walks `export`, `local` and their like.
    pub(super) fn declare(&mut self, args: &Args<Word>) {
        // A word that is not plain text could assign to any variable, `PATH` included.
        if args.operands.iter().any(|word| word.text().is_none()) {
            self.scope.variables.retain(|name, _| name == "HOME");
            self.may_write();
            return;
        }

        for word in &args.operands {
            self.assign(word);
        }
    }

    /// Takes `word` as `NAME=value`, and says whether it was one.
    pub(super) fn assign(&mut self, word: &Word) -> bool {
        let Some((name, value)) = word.text().and_then(|text| text.split_once('=')) else {
            return false;
        };
        self.note_assignment_to(name);
        self.set_variable(name, Word::from(value));
        true
    }

    /// Walks `read`. The body of `while read file` is walked only once, so a single variable
    /// stands for all the paths in the input.
    pub(super) fn read_variables(&mut self, args: &Args<Word>, flow: Flow<'_>) {
        let value = match all_targets(&flow.input.words(), self.cwd()) {
            Some(paths) if args.operands.len() == 1 => Word::Paths(paths),
            _ => Word::Unknown,
        };
        for name in &args.operands {
            self.set_variable(&name.spelling(), value.clone());
        }
    }

    /// Walks `set`, whose options are not `getopt`'s: `-e` turns one on and `+e` turns it off.
    pub(super) fn set(&mut self, words: &[Word]) {
        for (index, word) in words.iter().enumerate() {
            let letters = word.spelling();
            if !letters.starts_with(['-', '+']) {
                continue;
            }

            let turns_on = letters.starts_with('-');
            let names_long_option = |name: &str| {
                letters.ends_with('o') && words.get(index + 1).is_some_and(|next| next.is(name))
            };
            if letters.contains('e') || names_long_option("errexit") {
                self.scope.exits_on_error = turns_on;
            }
            if names_long_option("pipefail") {
                self.scope.pipefail = turns_on;
            }
        }
    }
}

/// What `echo` or `printf` prints.
pub(super) fn printed_text(name: &str, words: &[Word]) -> Stream {
    let texts: Option<Vec<&str>> = words.iter().map(Word::text).collect();
    match texts {
        Some(texts) if name == "echo" => Stream::Text(echo(&texts)),
        Some(texts) => printf(&texts),
        None => Stream::Unknown,
    }
}

fn echo(words: &[&str]) -> String {
    match words {
        ["-n", rest @ ..] => rest.join(" "),
        ["-e", rest @ ..] => unescape_c(&rest.join(" ")),
        all => all.join(" "),
    }
}

/// Knows a format alone, and one with a single `%s`.
fn printf(words: &[&str]) -> Stream {
    let Some((format, values)) = words.split_first() else {
        return Stream::Unknown;
    };
    if values.is_empty() {
        return Stream::Text(unescape_c(format));
    }
    if format.matches('%').count() != 1 || format.len() >= MAX_REPEATED_FORMAT_BYTES {
        return Stream::Unknown;
    }

    let format = unescape_c(format);
    let lines = values.iter().map(|value| format.replace("%s", value));
    Stream::Text(lines.collect())
}
