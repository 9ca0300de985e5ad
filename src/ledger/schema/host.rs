//! The name of a host, as it is stored.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The program that an actor works in.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    #[default]
    Codex,
    Claude,
    /// A person, or a change that no agent made.
    Person,
    /// An agent without hooks, which takes part through MCP or the command line.
    #[serde(other)]
    Other,
}

impl Host {
    pub const PERSON: Self = Self::Person;
    pub const OTHER: Self = Self::Other;

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::Claude => "claude",
            Self::Person => "person",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
