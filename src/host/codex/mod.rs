//! The adapter for Codex.

mod activation;
mod app_server;
mod calls;
mod config;
mod hidden;
mod in_force;
mod layers;
mod patches;
mod protocol;
mod read_only;
mod setup;
mod transcript;
mod transcript_search;
mod versions;

use super::identity::Identity;
use crate::ledger::Host;

pub(super) struct Codex;

pub(super) const IDENTITY: Identity = Identity {
    host: Host::CODEX,
    product_name: "Codex",
    default_config_dir: ".codex",
    config_dir_variable: "CODEX_HOME",
};

impl Host {
    /// Codex.
    pub const CODEX: Self = Self::named("codex");
}
