//! The names of the rules, and how strictly each may act.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    Discard,
    Discarded,
    Irreversible,
    History,
    Sweep,
    Claim,
    Overlap,
    Stale,
    Path,
    Checks,
}

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Off,
    /// The call runs, and the agent is told once.
    Advise,
    /// The call is refused, and passes when the agent repeats it after reading why.
    Confirm,
    /// The call is refused until a person allows it.
    Deny,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    Observe,
    #[default]
    Standard,
    Strict,
}

impl Rule {
    /// For `path` and `checks` this is a ceiling: their entries say how far they go.
    pub fn default_mode(self) -> Mode {
        match self {
            Self::Discarded | Self::Overlap | Self::Stale => Mode::Advise,
            Self::Discard | Self::History | Self::Sweep | Self::Checks => Mode::Confirm,
            Self::Irreversible | Self::Claim | Self::Path => Mode::Deny,
        }
    }

    pub fn comes_before_a_tool(self) -> bool {
        !matches!(self, Self::Discarded | Self::Checks)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
