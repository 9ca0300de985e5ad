//! The state of the shell on one of the ways that a command line can go.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use super::doubt::Doubt;
use super::word::{Stream, Word};

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub shell: Shell,
    /// One that is not here is as the shell inherited it.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// How the last command ended.
    pub status: ExitStatus,
    /// What must have happened for the command to come this way.
    pub doubt: Option<Doubt>,
}

/// All that two ways must have in common to be followed as one.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Shell {
    /// `None` after a `cd` to somewhere unknown.
    pub cwd: Option<String>,
    /// Where `cd -` leads.
    pub previous_dir: Option<String>,
    /// Where `popd` leads, the latest last.
    pub pushed_dirs: Vec<Option<String>>,
    /// The directories that the line has made or tested for. `…` is one with an unknown name.
    pub known_dirs: Rc<Vec<String>>,
    /// `$1`, `$2` and so on. `None` where they are unknown.
    pub arguments: Option<Rc<Vec<Word>>>,
    pub definitions: Rc<Definitions>,
    /// What `local` and `A=1 command` have hidden for a while, the latest last.
    pub hidden: Vec<HiddenVariable>,
    pub options: ShellOptions,
    /// Set while commands are being passed over.
    pub jump: Option<Jump>,
    /// What has been printed so far into a pipe or a substitution.
    pub printed: Stream,
    /// In a pipeline, the index of the first read whose content flows through it.
    pub first_piped_read: Option<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Definitions {
    pub functions: BTreeMap<String, Function>,
    pub aliases: BTreeMap<String, String>,
    pub arrays: BTreeMap<String, Vec<Word>>,
    /// The script for each signal.
    pub traps: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(super) struct Function(pub Rc<FunctionBody>);

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct ShellOptions {
    pub exits_on_error: bool,
    pub exits_on_unset: bool,
    pub exports_all: bool,
    pub pipefail: bool,
    /// A wildcard also matches hidden names.
    pub dotglob: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum ExitStatus {
    #[default]
    Unknown,
    Success,
    Failure,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Jump {
    Exit,
    Return,
    /// With the number of loops.
    Break(usize),
    Continue(usize),
}

#[derive(Clone, PartialEq)]
pub(super) struct Variable {
    /// It has one of these.
    pub values: Vec<PossibleValue>,
    /// Programs see it.
    pub is_exported: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct PossibleValue {
    pub value: Value,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    /// Whatever the shell began with.
    Inherited,
    Unset,
    Set(Word),
}

#[derive(Clone, PartialEq)]
pub(super) struct HiddenVariable {
    pub name: String,
    pub variable: Option<Variable>,
}

impl ExitStatus {
    pub fn of(succeeds: Option<bool>) -> Self {
        match succeeds {
            Some(true) => Self::Success,
            Some(false) => Self::Failure,
            None => Self::Unknown,
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Success => Self::Failure,
            Self::Failure => Self::Success,
            Self::Unknown => Self::Unknown,
        }
    }
}

impl Variable {
    pub fn new(value: Value, is_exported: bool) -> Self {
        Self {
            values: vec![PossibleValue { value, doubt: None }],
            is_exported,
        }
    }
}

impl Scope {
    pub fn is_running(&self) -> bool {
        self.shell.jump.is_none()
    }

    pub fn with_status(self, status: ExitStatus) -> Self {
        Self { status, ..self }
    }

    pub fn definitions_mut(&mut self) -> &mut Definitions {
        Rc::make_mut(&mut self.shell.definitions)
    }

    /// Only the first doubt on a way is kept, since the others may follow from it.
    pub fn assume(&mut self, doubt: Doubt) {
        self.doubt.get_or_insert(doubt);
    }

    /// Makes the variable's present state come back at the next [`Self::unhide`].
    pub fn hide(&mut self, name: &str) {
        self.shell.hidden.push(HiddenVariable {
            name: name.to_owned(),
            variable: self.variables.get(name).cloned(),
        });
    }

    /// Brings back the variables that were hidden after the first `kept`.
    pub fn unhide(&mut self, kept: usize) {
        let kept = kept.min(self.shell.hidden.len());
        for hidden in self.shell.hidden.split_off(kept).into_iter().rev() {
            let variables = Rc::make_mut(&mut self.variables);
            match hidden.variable {
                Some(variable) => variables.insert(hidden.name, variable),
                None => variables.remove(&hidden.name),
            };
        }
    }
}

/// The ways that go on, by how their last command ended, and those that are jumping elsewhere.
#[derive(Default)]
pub(super) struct ByStatus {
    pub succeeded: Vec<Scope>,
    pub failed: Vec<Scope>,
    pub jumping: Vec<Scope>,
}

impl ByStatus {
    /// A way whose status is unknown becomes one of each.
    pub fn of(scopes: Vec<Scope>) -> Self {
        let mut sorted = Self::default();
        for scope in scopes {
            match scope.status {
                _ if !scope.is_running() => sorted.jumping.push(scope),
                ExitStatus::Success => sorted.succeeded.push(scope),
                ExitStatus::Failure => sorted.failed.push(scope),
                ExitStatus::Unknown => {
                    let failed = scope.clone().with_status(ExitStatus::Failure);
                    sorted.failed.push(failed);
                    sorted
                        .succeeded
                        .push(scope.with_status(ExitStatus::Success));
                }
            }
        }
        sorted
    }
}
