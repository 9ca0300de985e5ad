//! One line of the table of commands: a program's role, and the options that are understood.

use super::effects::How;
use super::options::{Args, OptionStyle};
use super::word::Word;

/// The options of `cp`, `mv` and `ln` that name the directory to put things in.
pub(super) const TARGET_DIRECTORY: &str = "-t --target-directory";

/// In place of a list of flags: no option at all makes the program write more or run another.
pub(super) const ANY: &str = "*";

/// What a program does with its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Writes nothing, and shows no file's content.
    Inert,
    /// As `Inert`, and it prints one name or number.
    PrintsName,
    /// `dirname`, `basename` and `realpath`.
    PrintsPath,
    /// Shows the content of its operands.
    Reads,
    Writes(How),
    /// Changes its operands in place, and perhaps more.
    Formats,
    ChangesMode,
    /// Overwrites its operands in place, and may then delete them.
    Shreds,
    /// May write anything.
    Opaque,
    Copies,
    Moves,
    Links,
    Rsync,
    /// Runs the rest of its words as a command.
    Wraps,
    /// As `Wraps`, but in the shell itself, so that a `cd` lasts.
    WrapsInShell,
    /// Runs a script, given with `-c` or on standard input.
    Shell,
    /// Joins its words and runs them as a script.
    Eval,
    Xargs,
    Sed,
    Awk,
    /// Reads its first operand and overwrites its second.
    ReadsThenWrites,
    /// One of the shell's own commands.
    Builtin,
    Prints,
    MakesTemporary,
    /// Replaces each operand with its packed or unpacked form.
    Compresses,
    Tar,
    Unzip,
    Downloads,
    Jj,
    Lists,
    Find,
    Dd,
    Git,
    Patch,
    Hookledger,
}

/// One line of the table. Every list is of names separated by spaces.
#[derive(Clone, Copy)]
pub(super) struct Program {
    pub names: &'static str,
    pub role: Role,
    pub style: OptionStyle,
    /// If set, the first operand is not a file but a script, a pattern, a mode or a duration,
    /// unless one of these options supplies that instead.
    pub script_options: Option<&'static str>,
    /// With one of these, it needs no script at all.
    pub no_script_with: &'static str,
    /// Options that take a value, besides those in the other lists that plainly do.
    valued: &'static str,
    /// With one of these, it edits its operands.
    pub in_place: &'static str,
    /// With one of these, it deletes whole directories.
    pub recursive: &'static str,
    /// Options whose value is a file that it overwrites.
    pub outputs: &'static str,
    /// Options whose value is the directory that it works in.
    pub directory: &'static str,
    /// Options without a value that are known to be safe. With one that is in none of the lists,
    /// it may write anything.
    flags: &'static str,
    /// With one of these, it only prints.
    pub inert_with: &'static str,
}

pub(super) const fn special(names: &'static str, role: Role) -> Program {
    Program {
        names,
        role,
        style: OptionStyle::Getopt,
        script_options: None,
        no_script_with: "",
        valued: "",
        in_place: "",
        recursive: "",
        outputs: "",
        directory: "",
        flags: "",
        inert_with: "",
    }
}

pub(super) const fn inert(names: &'static str) -> Program {
    special(names, Role::Inert)
}

pub(super) const fn reads(names: &'static str) -> Program {
    special(names, Role::Reads)
}

pub(super) const fn writes(names: &'static str, how: How) -> Program {
    special(names, Role::Writes(how)).flags(ANY)
}

pub(super) const fn formats(names: &'static str) -> Program {
    special(names, Role::Formats)
}

pub(super) const fn copies(names: &'static str) -> Program {
    special(names, Role::Copies)
}

pub(super) const fn wraps(names: &'static str) -> Program {
    special(names, Role::Wraps)
}

/// Defines a method for each field, so that a line of the table names only what it sets.
macro_rules! setters {
    ($($field:ident),*) => {
        $(pub const fn $field(self, $field: &'static str) -> Self {
            Self { $field, ..self }
        })*
    };
}

impl Program {
    setters!(
        no_script_with,
        valued,
        in_place,
        recursive,
        outputs,
        directory,
        flags,
        inert_with
    );

    pub const fn after_script(self, options: &'static str) -> Self {
        Self {
            script_options: Some(options),
            ..self
        }
    }

    pub const fn whole_words(self) -> Self {
        Self {
            style: OptionStyle::WholeWords,
            ..self
        }
    }

    /// Every option that takes a value.
    pub fn all_valued(&self) -> String {
        let scripts = self.script_options.unwrap_or_default();
        let target_directory = match self.role {
            Role::Copies | Role::Moves | Role::Links => TARGET_DIRECTORY,
            _ => "",
        };
        [
            self.valued,
            self.outputs,
            self.directory,
            scripts,
            target_directory,
        ]
        .join(" ")
    }

    /// Whether its operands are another command, with options of its own.
    pub fn runs_another(&self) -> bool {
        matches!(
            self.role,
            Role::Wraps | Role::WrapsInShell | Role::Shell | Role::Eval | Role::Xargs
        )
    }

    /// Whether nothing in `args` can make it do more than its line says.
    pub fn understands(&self, args: &Args<Word>) -> bool {
        if self.flags == ANY {
            return true;
        }

        let mut values = args
            .options
            .iter()
            .filter_map(|option| option.value.as_ref());
        let operands = args.operands_among_options();
        // The options of a wrapper end at its first operand.
        let open_operands = if self.runs_another() {
            &operands[..operands.len().min(1)]
        } else {
            operands
        };
        let may_hide_option = values.any(|value| *value == Word::Unknown)
            || open_operands.iter().any(Word::may_be_any_option);

        let known = [
            self.flags,
            &self.all_valued(),
            self.no_script_with,
            self.in_place,
            self.recursive,
            self.inert_with,
        ];
        !may_hide_option && args.has_only(&known)
    }
}
