//! How a host's program is run so that it cannot write.

use super::setup::HostVersion;

/// A host that can be run so has a constructor in its own folder.
pub struct ReadOnlyRun {
    pub arguments: Vec<String>,
    /// The first release that knows all of `arguments`. An earlier one stops at them.
    pub oldest_release: HostVersion,
    /// What only later releases know, and only they need.
    pub later_arguments: &'static [&'static str],
    /// The error with which the others stop at `later_arguments`.
    pub later_arguments_rejected: &'static str,
}
