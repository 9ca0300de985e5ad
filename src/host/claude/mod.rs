//! The adapter for Claude Code.

mod hidden;
mod in_force;
mod protocol;
mod settings;
mod setup;
mod transcript;
mod worktrees;

use super::identity::Identity;
use crate::ledger::Host;

pub(super) struct Claude;

pub(super) const IDENTITY: Identity = Identity {
    host: Host::CLAUDE,
    product_name: "Claude Code",
    default_config_dir: ".claude",
    config_dir_variable: "CLAUDE_CONFIG_DIR",
};

impl Host {
    /// Claude Code.
    pub const CLAUDE: Self = Self::named("claude");
}
