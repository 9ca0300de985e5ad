//! The state of a walk through a command line, and its limits.

use brush_parser::ParserOptions;

use super::choices::Choices;
use super::effects::{Effects, Write};
use super::scope::{Scope, Value, Variable};
use super::surroundings::Surroundings;
use super::word::{Stream, Word};

/// Past either of these limits the command "may write".
pub(super) const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 20_000;

/// After this many steps on further ways through the same commands, only the likeliest is followed.
const MAX_REPEATED_STEPS: usize = 4_000;

/// The directories that a command can name without spelling them.
#[derive(Clone, Copy)]
pub struct Dirs<'a> {
    pub cwd: &'a str,
    /// The user's home directory.
    pub user_home: Option<&'a str>,
    /// What `git rev-parse --show-toplevel` prints.
    pub top: &'a str,
}

/// What earlier git commands on the same line did, which the repository cannot tell yet.
#[derive(Clone, Default, PartialEq)]
pub(super) struct GitState {
    /// The writes of each stash that was made and not yet taken back.
    pub stashes: Vec<Vec<Write>>,
    /// The root of the repository in which every tracked change was committed or stashed.
    pub saved_in: Option<String>,
    /// The branch that was switched to.
    pub branch: Option<String>,
    /// What `git config` has set.
    pub settings: Vec<GitSetting>,
    /// The revisions that files were put back to.
    pub checked_out: Vec<String>,
    /// The writes of `git rm`.
    pub removed: Vec<Write>,
    /// A repository or a worktree was made.
    pub made_repository: bool,
}

impl GitState {
    /// What went on any way may be gone, as where `git rm` runs in one of two directories.
    pub fn add_removals_of(&mut self, mut other: Self) {
        other.removed.retain(|write| !self.removed.contains(write));
        self.removed.append(&mut other.removed);

        other
            .checked_out
            .retain(|revision| !self.checked_out.contains(revision));
        self.checked_out.append(&mut other.checked_out);
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct GitSetting {
    pub key: String,
    pub value: String,
}

/// How many effects of each kind had been noted at some point of the walk.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub reads: usize,
    pub writes: usize,
    pub runs: usize,
    pub history: usize,
}

/// How a command is connected to those around it.
#[derive(Clone, Copy)]
pub(super) struct Flow<'a> {
    pub input: &'a Stream,
    /// If the whole call succeeds, this command did.
    pub decides: bool,
    /// What it prints goes into a pipe or a substitution.
    pub is_captured: bool,
    /// It is a condition, so its failure does not trip `set -e`.
    pub is_tested: bool,
    pub in_loop: bool,
    pub in_function: bool,
}

impl<'a> Flow<'a> {
    /// For a command whose input is unknown and whose exit status is lost.
    pub const DETACHED: Flow<'static> = Flow {
        input: &Stream::Unknown,
        decides: false,
        is_captured: false,
        is_tested: false,
        in_loop: false,
        in_function: false,
    };

    /// For the command in a substitution, to which `set -e` does not apply.
    pub const SUBSTITUTED: Flow<'static> = Flow {
        is_captured: true,
        is_tested: true,
        ..Flow::DETACHED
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

    pub fn tested(self) -> Self {
        Self {
            is_tested: true,
            ..self
        }
    }
}

/// A method that walks a piece of the grammar takes the scopes in which it begins, and returns
/// those in which it ends. One that walks a program works on `scope`, and returns what is printed.
pub(super) struct Walker<'a> {
    pub surroundings: &'a dyn Surroundings,
    pub effects: Effects,
    pub scope: Scope,
    pub git: GitState,
    pub choices: Choices,
    /// While commands are walked once more, where the effects of their first walk begin.
    pub repeated_from: Option<Mark>,
    /// How many writes were found, with those that had been noted already.
    pub writes_found: usize,
    /// The same for runs.
    pub runs_found: usize,
    /// The indexes of the writes that only add rules, if they are to an ignore file.
    pub plain_appends: Vec<usize>,
    pub parser_options: ParserOptions,
    /// The root of the worktree.
    pub top: String,
    depth: usize,
    steps: usize,
    repeated_steps: usize,
}

impl<'a> Walker<'a> {
    pub fn new(dirs: Dirs<'_>, surroundings: &'a dyn Surroundings) -> Self {
        let mut walker = Self {
            surroundings,
            effects: Effects::default(),
            scope: Scope::default(),
            git: GitState::default(),
            choices: Choices::default(),
            repeated_from: None,
            writes_found: 0,
            runs_found: 0,
            plain_appends: Vec::new(),
            parser_options: ParserOptions::default(),
            top: dirs.top.to_owned(),
            depth: 0,
            steps: 0,
            repeated_steps: 0,
        };

        walker.scope.shell.cwd = Some(dirs.cwd.to_owned());
        let user_home = dirs.user_home.map_or(Word::Unknown, Word::from);
        walker.store("HOME", Variable::new(Value::Set(user_home), true));
        walker
    }

    pub fn finish(self) -> Effects {
        Effects {
            leaves_stash: !self.git.stashes.is_empty(),
            ..self.effects
        }
    }

    pub fn cwd(&self) -> Option<&str> {
        self.scope.shell.cwd.as_deref()
    }

    /// The absolute path that `word` names, if it names exactly one.
    pub fn path_of(&self, word: &Word) -> Option<String> {
        let mut targets = word.targets(self.cwd())?;
        match targets.pop() {
            Some(target) if target.is_literal() && targets.is_empty() => Some(target.root),
            _ => None,
        }
    }

    /// Moves to `dir`, as for a program that does not run at all if it cannot.
    pub fn enter(&mut self, dir: &Word) {
        if !dir.is("") {
            self.scope.shell.cwd = self.path_of(dir);
        }
    }

    /// Counts one step, and says whether the walk may go on.
    pub fn take_step(&mut self) -> bool {
        if self.repeated_from.is_some() {
            self.repeated_steps += 1;
            return self.repeated_steps <= MAX_STEPS;
        }
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    pub fn has_repeated_enough(&self) -> bool {
        self.repeated_steps > MAX_REPEATED_STEPS
    }

    /// Runs `inner` one level deeper. Past the limits it does not, and the command may write.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if !self.take_step() || self.depth >= MAX_DEPTH {
            self.may_write();
            return None;
        }

        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        Some(result)
    }

    /// Walks a program that is a process of its own, and so cannot change the shell.
    pub fn in_process<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = inner(self);

        let ended = std::mem::replace(&mut self.scope, outer);
        self.scope.doubt = ended.doubt;
        self.scope.shell.known_dirs = ended.shell.known_dirs;
        result
    }
}
