//! The state of a walk through a command line, and the effects that it has found so far.

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::ParserOptions;
use brush_parser::ast::CompoundCommand;

use super::effects::{Effects, How, Read, Write};
use super::word::{Stream, Word};
use crate::util::text::is_listed;

/// Past either of these limits the command "may write".
pub(super) const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 20_000;

/// Variables that can make a harmless program run other code.
const CODE_LOADING_VARIABLES: &str =
    "PATH BASH_ENV ENV LD_PRELOAD LD_LIBRARY_PATH GIT_EXTERNAL_DIFF RIPGREP_CONFIG_PATH LESSOPEN";

/// Writing to these changes nothing on disk.
const HARMLESS_FILES: &str = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2";

/// The directories that a command can name without spelling them.
#[derive(Clone, Copy)]
pub struct Dirs<'a> {
    pub cwd: &'a str,
    /// The user's home directory.
    pub user_home: Option<&'a str>,
    /// What `git rev-parse --show-toplevel` prints.
    pub top: &'a str,
}

/// What a subshell copies, and its parent gets back unchanged.
#[derive(Clone, Default)]
pub(super) struct Scope {
    /// `None` after a `cd` to somewhere unknown.
    pub cwd: Option<String>,
    /// Where `cd -` and `popd` lead, the latest last.
    pub previous_dirs: Vec<Option<String>>,
    pub variables: HashMap<String, Word>,
    /// `$1`, `$2` and so on. `None` outside a function or `sh -c`, where they are unknown.
    pub arguments: Option<Vec<Word>>,
    pub exits_on_error: bool,
    pub pipefail: bool,
    /// In a pipeline, the index of the first read whose content flows through it.
    pub first_piped_read: Option<usize>,
}

/// What earlier git commands on the same line did, which the repository cannot tell yet.
#[derive(Default)]
pub(super) struct GitState {
    /// The writes of each stash that was made and not yet taken back.
    pub stashes: Vec<Vec<Write>>,
    /// Every tracked change was committed or stashed.
    pub tracked_changes_saved: bool,
    /// The branch that was switched to.
    pub branch: Option<String>,
}

/// How a command is connected to those around it.
#[derive(Clone, Copy)]
pub(super) struct Flow<'a> {
    pub input: &'a Stream,
    /// If the whole call succeeds, this command did.
    pub decides: bool,
}

impl<'a> Flow<'a> {
    /// For a command whose input is unknown and whose exit status is lost.
    pub const DETACHED: Flow<'static> = Flow {
        input: &Stream::Unknown,
        decides: false,
    };

    pub fn with_input(self, input: &'a Stream) -> Self {
        Self { input, ..self }
    }

    pub fn deciding_only_if(self, condition: bool) -> Self {
        Self {
            decides: self.decides && condition,
            ..self
        }
    }

    /// For a command that may not run at all, or whose failure is passed over.
    pub fn not_deciding(self) -> Self {
        self.deciding_only_if(false)
    }
}

/// A method that walks a command returns what the command prints.
#[derive(Default)]
pub(super) struct Walker {
    pub effects: Effects,
    pub scope: Scope,
    pub git: GitState,
    pub functions: HashMap<String, Rc<CompoundCommand>>,
    pub parser_options: ParserOptions,
    /// The root of the worktree.
    pub top: String,
    depth: usize,
    steps: usize,
}

impl Walker {
    pub fn new(dirs: Dirs<'_>) -> Self {
        let mut walker = Self {
            top: dirs.top.to_owned(),
            ..Self::default()
        };
        walker.scope.cwd = Some(dirs.cwd.to_owned());
        if let Some(user_home) = dirs.user_home {
            walker.set_variable("HOME", Word::from(user_home));
        }
        walker
    }

    pub fn finish(self) -> Effects {
        Effects {
            leaves_stash: !self.git.stashes.is_empty(),
            ..self.effects
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        self.scope.cwd.as_deref()
    }

    pub fn change_directory(&mut self, dir: &Word) {
        let mut targets = dir.targets(self.cwd()).unwrap_or_default();
        let new_dir = match targets.pop() {
            Some(target) if target.is_literal() => Some(target.root),
            _ => None,
        };

        let previous = std::mem::replace(&mut self.scope.cwd, new_dir);
        self.scope.previous_dirs.push(previous);
    }

    pub fn variable(&self, name: &str) -> Word {
        if name == "PWD" {
            return self.cwd().map_or(Word::Unknown, Word::from);
        }
        let value = self.scope.variables.get(name);
        value.cloned().unwrap_or(Word::Unknown)
    }

    pub fn set_variable(&mut self, name: &str, value: Word) {
        self.scope.variables.insert(name.to_owned(), value);
    }

    /// After `PATH=…`, even `ls` could be any program.
    pub fn note_assignment_to(&mut self, name: &str) {
        if is_listed(CODE_LOADING_VARIABLES, name) {
            self.may_write();
        }
    }

    /// The words of `"$@"`.
    pub fn arguments(&self) -> Vec<Word> {
        match &self.scope.arguments {
            Some(arguments) => arguments.clone(),
            None => vec![Word::Unknown],
        }
    }

    /// Notes that what runs here may write files that it does not name.
    pub fn may_write(&mut self) {
        self.effects.may_write = true;
        if let Some(cwd) = &self.scope.cwd
            && !self.effects.dirs.contains(cwd)
        {
            self.effects.dirs.push(cwd.clone());
        }
    }

    /// For a command that is not understood: it may write, and what it prints is unknown.
    pub fn give_up(&mut self) -> Stream {
        self.may_write();
        Stream::Unknown
    }

    pub fn write(&mut self, file: &Word, how: How) {
        let Some(targets) = file.targets(self.cwd()) else {
            self.may_write();
            return;
        };
        for target in targets {
            if !is_listed(HARMLESS_FILES, &target.root) {
                self.effects.writes.push(Write::new(target, how));
            }
        }
    }

    pub fn write_all(&mut self, files: &[Word], how: How) {
        for file in files {
            self.write(file, how);
        }
    }

    /// A read of an unknown file is left out, since it puts nothing at risk.
    pub fn read(&mut self, file: &Word, last_line: Option<usize>) {
        for target in file.targets(self.cwd()).unwrap_or_default() {
            self.effects.reads.push(Read { target, last_line });
        }
    }

    /// Counts one step, and says whether the walk may go on.
    pub fn take_step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    /// Runs `inner` one level deeper, within the limits.
    pub fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if !self.take_step() || self.depth >= MAX_DEPTH {
            return self.give_up();
        }

        self.depth += 1;
        let output = inner(self);
        self.depth -= 1;
        output
    }

    /// Runs `inner`, and forgets what it did to the scope.
    pub fn subshell<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let output = inner(self);
        self.scope = outer;
        output
    }
}
