//! `hookledger completions`.

use anyhow::Result;

use super::console;
use super::invocation::Invocation;

/// Print a completion script for your shell
#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let mut parser = invocation.parser.clone();
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut parser, "hookledger", &mut script);
        console::print_bytes(&script)
    }
}
