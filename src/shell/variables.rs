//! Reads and sets the shell's variables, and knows which of them could change what a program does.

use std::rc::Rc;

use super::doubt::Doubt;
use super::join::add_value;
use super::scope::{PossibleValue, Value, Variable};
use super::walker::Walker;
use super::word::Word;
use crate::util::text::is_listed;

/// Further variables are not followed, and the command may write.
const MAX_VARIABLES: usize = 256;

/// In a program's environment, these only change how its output looks.
const COSMETIC: &str = "LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR \
    CLICOLOR_FORCE GREP_COLOR GREP_COLORS LS_COLORS TIME_STYLE QUOTING_STYLE CI IFS \
    GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT GIT_LITERAL_PATHSPECS";

/// These are harmless if they are empty or `cat`.
const PAGERS: &str = "PAGER GIT_PAGER MANPAGER BAT_PAGER";

/// The shell itself acts on these, or the agent's shell may export them although the hook's
/// environment lacks them. `path` and `cdpath` are zsh's.
const SPECIAL: &str = "PATH path CDPATH cdpath FPATH fpath HOME ENV PS4 GLOBIGNORE EXECIGNORE \
    SHELLOPTS NULLCMD READNULLCMD POSIXLY_CORRECT PAGER EDITOR VISUAL PWD OLDPWD";
const SPECIAL_PREFIXES: [&str; 8] = [
    "BASH", "LD_", "DYLD_", "GIT_", "LESS", "XDG_", "RIPGREP_", "BAT_",
];

/// Every shell gives these a value that is not empty.
const ALWAYS_SET: &str = "RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO UID EUID PPID \
    BASHPID BASH BASH_VERSION BASH_SOURCE HOSTNAME HOSTTYPE MACHTYPE OSTYPE SHLVL SHELL USER \
    LOGNAME PATH _";

impl Walker<'_> {
    /// One of the values that the variable can have, which it then keeps. `None` if it is unset.
    pub fn variable(&mut self, name: &str) -> Option<Word> {
        let shell = &self.scope.shell;
        match name {
            "PWD" => return Some(self.cwd().map_or(Word::SOME_NAME, Word::from)),
            "OLDPWD" => {
                let previous = shell.previous_dir.as_deref();
                return Some(previous.map_or(Word::SOME_NAME, Word::from));
            }
            _ => {}
        }
        if let Some(array) = shell.definitions.arrays.get(name) {
            return array.first().cloned();
        }

        let values = self.possible_values(name);
        let has_several = values.len() > 1;
        let PossibleValue { value, doubt } = self.choose(values);
        let word = match &value {
            Value::Set(word) => Some(word.clone()),
            Value::Unset | Value::Inherited => None,
        };
        if !has_several {
            return word;
        }

        if word.as_ref().is_none_or(|word| word.is("")) {
            self.scope.assume(Doubt::Empty(name.to_owned()));
        } else if let Some(doubt) = doubt {
            self.scope.assume(doubt);
        }
        let is_exported = self.is_exported(name);
        self.store(name, Variable::new(value, is_exported));
        word
    }

    /// As [`Self::variable`], for one that only counts if this line has set it.
    pub fn assigned_variable(&mut self, name: &str) -> Option<Word> {
        if !self.scope.variables.contains_key(name) {
            return None;
        }
        self.variable(name)
    }

    fn possible_values(&self, name: &str) -> Vec<PossibleValue> {
        let Some(variable) = self.scope.variables.get(name) else {
            return self.inherited_values(name);
        };

        let mut values = Vec::new();
        for possible in &variable.values {
            if possible.value != Value::Inherited {
                add_value(&mut values, possible.clone());
                continue;
            }
            for inherited in self.inherited_values(name) {
                add_value(&mut values, inherited);
            }
        }
        values
    }

    /// The agent's shell has an environment of its own, which is only like the hook's.
    fn inherited_values(&self, name: &str) -> Vec<PossibleValue> {
        let likely = |word| PossibleValue {
            value: Value::Set(word),
            doubt: None,
        };
        if is_listed(ALWAYS_SET, name) {
            return vec![likely(Word::SOME_NAME)];
        }

        let other = match self.surroundings.variable(name) {
            Some(path) if path.starts_with('/') => return vec![likely(Word::Text(path))],
            // Any other value may be a secret, which must not reach the record of the call.
            Some(text) => PossibleValue {
                value: Value::Set(Word::Text(text)),
                doubt: Some(Doubt::Inherited(name.to_owned())),
            },
            None => PossibleValue {
                value: Value::Unset,
                doubt: Some(Doubt::Empty(name.to_owned())),
            },
        };
        vec![likely(Word::Unknown), other]
    }

    fn is_exported(&self, name: &str) -> bool {
        match self.scope.variables.get(name) {
            Some(variable) if variable.is_exported => true,
            Some(variable) if variable.values.iter().all(is_assigned) => false,
            _ => self.surroundings.variable(name).is_some(),
        }
    }

    pub fn store(&mut self, name: &str, variable: Variable) {
        let variables = &mut self.scope.variables;
        if variables.len() >= MAX_VARIABLES && !variables.contains_key(name) {
            self.may_write();
            return;
        }
        Rc::make_mut(variables).insert(name.to_owned(), variable);
    }

    /// Walks `name=value`, and whatever else sets a variable.
    pub fn assign(&mut self, name: &str, value: Word) {
        let is_exported = self.scope.shell.options.exports_all || self.is_exported(name);
        self.set(name, Value::Set(value), is_exported);
    }

    /// Walks `export name=value`, or the same before a program.
    pub fn assign_exported(&mut self, name: &str, value: Word) {
        self.set(name, Value::Set(value), true);
    }

    /// Walks `export name`.
    pub fn export(&mut self, name: &str) {
        let values = self.possible_values(name);
        if !is_listed(PAGERS, name) && !is_harmless(name, &Value::Inherited) {
            self.may_write();
        }
        let variable = Variable {
            values,
            is_exported: true,
        };
        self.store(name, variable);
    }

    pub fn unset(&mut self, name: &str) {
        self.set(name, Value::Unset, false);
    }

    fn set(&mut self, name: &str, value: Value, is_exported: bool) {
        // After `PATH=…` or `export LD_PRELOAD=…`, even `ls` could do anything.
        if !is_name(name) || ((is_exported || is_special(name)) && !is_harmless(name, &value)) {
            self.may_write();
        }

        if self.scope.shell.definitions.arrays.contains_key(name) {
            self.scope.definitions_mut().arrays.remove(name);
        }
        self.store(name, Variable::new(value, is_exported));
    }

    /// After a script that is not understood has run in this shell, any variable may have changed.
    pub fn doubt_all_variables(&mut self) {
        for (name, variable) in Rc::make_mut(&mut self.scope.variables) {
            if name != "HOME" {
                let unknown = PossibleValue {
                    value: Value::Set(Word::Unknown),
                    doubt: None,
                };
                add_value(&mut variable.values, unknown);
            }
        }
    }

    /// Leaves the variables that a new shell would find in its environment.
    pub fn keep_only_exported(&mut self) {
        Rc::make_mut(&mut self.scope.variables).retain(|_, variable| variable.is_exported);
    }

    /// The words of `"$@"`.
    pub fn arguments(&self) -> Vec<Word> {
        match &self.scope.shell.arguments {
            Some(arguments) => arguments.to_vec(),
            None => vec![Word::Unknown],
        }
    }
}

fn is_assigned(possible: &PossibleValue) -> bool {
    possible.value != Value::Inherited
}

pub(super) fn is_name(text: &str) -> bool {
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

fn is_special(name: &str) -> bool {
    is_listed(SPECIAL, name) || SPECIAL_PREFIXES.iter().any(|start| name.starts_with(start))
}

fn is_harmless(name: &str, value: &Value) -> bool {
    if is_listed(PAGERS, name) {
        return matches!(value, Value::Set(pager) if pager.is("") || pager.is("cat"));
    }
    name.starts_with("LC_") || is_listed(COSMETIC, name)
}
