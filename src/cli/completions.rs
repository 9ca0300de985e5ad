use anyhow::Result;

use super::{console, help};

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub(super) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut help::command(), "hookledger", &mut script);
        console::print_bytes(&script)
    }
}
