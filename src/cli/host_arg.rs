//! The `--host` option.

use crate::ledger::Host;

/// The values of `--host`.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum HostArg {
    #[default]
    Codex,
    Claude,
}

impl From<HostArg> for Host {
    fn from(host: HostArg) -> Self {
        match host {
            HostArg::Codex => Self::CODEX,
            HostArg::Claude => Self::CLAUDE,
        }
    }
}
