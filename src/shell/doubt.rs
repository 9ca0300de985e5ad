//! What would have to happen for a command to take a way that its author hardly meant.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    /// This `cd` fails, and the commands after it run where it began.
    CdFails(String),
    /// This `cd` is passed over, because the command before its `&&` fails.
    CdIsSkipped(String),
    /// The variable with this name is empty or unset.
    Empty(String),
    /// The command in this substitution prints nothing.
    PrintsNothing(String),
    /// The variable with this name has the same value in the agent's shell as in the hook.
    Inherited(String),
}

impl Doubt {
    /// A sentence on how to write the command so that the doubt is gone.
    pub fn remedy(&self) -> String {
        match self {
            Self::CdFails(cd) => format!("Write `{cd} && …`, so that nothing runs if it fails."),
            Self::CdIsSkipped(cd) => {
                format!("Write `{cd} && …`, so that nothing runs without it.")
            }
            Self::Empty(name) => {
                format!("Write `\"${{{name}:?}}\"`, so that nothing runs if it is empty.")
            }
            Self::PrintsNothing(_) => {
                "Put its output in a variable, and write `\"${NAME:?}\"`.".to_owned()
            }
            Self::Inherited(name) => format!("Set {name} in the command, if that is not meant."),
        }
    }
}

/// A clause such as "if `cd build` fails".
impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CdFails(cd) => write!(out, "if `{cd}` fails"),
            Self::CdIsSkipped(cd) => write!(out, "if the command before `{cd}` fails"),
            Self::Empty(name) => write!(out, "if ${name} is empty"),
            Self::PrintsNothing(command) => write!(out, "if `{command}` prints nothing"),
            Self::Inherited(name) => write!(out, "if ${name} is as the environment has it"),
        }
    }
}

/// A doubt quotes no more of a command than this.
const MAX_QUOTED_BYTES: usize = 80;

/// `command` as a doubt quotes it.
pub(super) fn quoted(command: &str) -> String {
    crate::util::text::one_line(command, MAX_QUOTED_BYTES)
}
