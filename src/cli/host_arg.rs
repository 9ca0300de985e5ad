//! The `--host` option, which takes the name of any host that has an adapter.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::host::{self, HOOKED};
use crate::ledger::Host;

#[derive(Clone, Copy)]
pub(super) struct HostArg(Host);

impl Default for HostArg {
    fn default() -> Self {
        Self(host::DEFAULT)
    }
}

impl ValueEnum for HostArg {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<[HostArg; HOOKED.len()]> = LazyLock::new(|| HOOKED.map(HostArg));
        ALL.as_slice()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.0.as_str()))
    }
}

impl From<HostArg> for Host {
    fn from(arg: HostArg) -> Self {
        arg.0
    }
}
