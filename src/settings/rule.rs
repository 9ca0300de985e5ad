//! The names of the rules, and how strictly each may act.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A rule of the guard. The order of the variants is stored in views and caches.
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

/// What a rule does when it fires, from the loosest to the tightest.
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

/// A setting for all rules at once, from the loosest to the tightest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// No rule goes further than `advise`.
    Observe,
    #[default]
    Standard,
    /// Before a tool, `confirm` becomes `deny`.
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

    /// Whether the rule is judged before a call runs, and so can refuse it.
    pub fn comes_before_a_tool(self) -> bool {
        !matches!(self, Self::Discarded | Self::Checks)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
