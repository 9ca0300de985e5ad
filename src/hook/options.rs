//! A hook program's command line.
//!
//! It is parsed by hand, because a parsing library would add a fifth to the time of a whole hook.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::background::REBUILD_OPTION;
use super::program::Program;
use crate::host;
use crate::ledger::Host;

pub(super) struct Options {
    pub host: Host,
    pub home: Option<PathBuf>,
    pub help: bool,
    pub version: bool,
    /// The ledger to rebuild, in a process that a hook has started for that.
    pub rebuild: Option<PathBuf>,
    /// The first option that was not understood. The others still hold.
    pub mistake: Option<anyhow::Error>,
}

impl Options {
    pub fn parse(mut args: impl Iterator<Item = OsString>) -> Self {
        let mut options = Self {
            host: host::DEFAULT,
            home: None,
            help: false,
            version: false,
            rebuild: None,
            mistake: None,
        };
        while let Some(arg) = args.next() {
            if let Err(error) = options.set(&arg.to_string_lossy(), &mut args) {
                options.mistake.get_or_insert(error);
            }
        }
        options
    }

    fn set(&mut self, arg: &str, rest: &mut impl Iterator<Item = OsString>) -> Result<()> {
        let (option, attached) = match arg.split_once('=') {
            Some((option, value)) => (option, Some(value.into())),
            None => (arg, None),
        };
        let value = || {
            attached
                .or_else(|| rest.next())
                .with_context(|| format!("{option} needs a value"))
        };
        match option {
            "--home" => self.home = Some(std::path::absolute(value()?)?),
            "--host" => {
                let name = value()?;
                let host = host::HOOKED.into_iter().find(|host| name == host.as_str());
                self.host = host.with_context(|| format!("--host takes {}", host_names(" or ")))?;
            }
            REBUILD_OPTION => self.rebuild = Some(value()?.into()),
            "-h" | "--help" => self.help = true,
            "-V" | "--version" => self.version = true,
            _ => bail!("unknown option {option}"),
        }
        Ok(())
    }
}

fn host_names(separator: &str) -> String {
    host::HOOKED.map(|host| host.to_string()).join(separator)
}

pub(super) fn usage(program: &Program) -> String {
    format!(
        "Usage: hookledger-{} [--host {}] [--home DIR] < PAYLOAD\n\n\
         A coding agent runs this on {}, with one JSON payload on stdin.\n\
         `hookledger install-hooks` sets that up, and `hookledger hook --explain` tries a payload \
         by hand.",
        program.name,
        host_names("|"),
        program.events.join(", ")
    )
}
