//! What a host is called, and where it keeps its files.

use std::path::PathBuf;

use anyhow::Result;

use crate::ledger::Host;
use crate::util::env;

#[derive(Clone, Copy)]
pub(super) struct Identity {
    /// Its name in the ledger, after `--host`, and on `PATH`.
    pub host: Host,
    /// Its name in sentences.
    pub product_name: &'static str,
    /// The directory of its settings and transcripts, from the user's home.
    pub default_config_dir: &'static str,
    /// The environment variable that moves that directory.
    pub config_dir_variable: &'static str,
}

impl Identity {
    pub fn config_dir(&self) -> Result<PathBuf> {
        env::dir_or_default(self.config_dir_variable, self.default_config_dir)
    }
}
