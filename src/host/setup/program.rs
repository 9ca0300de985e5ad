//! A host's own program on this machine, and the version of a program.

use std::cell::OnceCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::host::identity::Identity;
use crate::util::env;

pub struct HostProgram {
    path: Option<PathBuf>,
    config_dir_variable: &'static str,
    /// Asking starts the program, so that is done only when the answer is wanted, and only once.
    version: OnceCell<Option<HostVersion>>,
}

impl HostProgram {
    pub(in crate::host) fn new(identity: Identity) -> Self {
        Self {
            path: env::programs(identity.host.as_str()).next(),
            config_dir_variable: identity.config_dir_variable,
            version: OnceCell::new(),
        }
    }

    /// `None` if it is not on `PATH`.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// `None` if it is not on `PATH`, or does not say.
    pub fn version(&self) -> Option<HostVersion> {
        *self.version.get_or_init(|| self.ask_version())
    }

    fn ask_version(&self) -> Option<HostVersion> {
        let mut command = Command::new(self.path()?);

        // Even `--version` can write in the host's directory, so it gets a scratch one.
        let scratch = tempfile::tempdir().ok()?;
        command.env(self.config_dir_variable, scratch.path());
        HostVersion::printed_by(command)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostVersion {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl HostVersion {
    /// The first version that `program` prints for `--version`, if it runs and prints one.
    pub fn printed_by(mut program: Command) -> Option<Self> {
        program.arg("--version").stdin(Stdio::null());
        let output = program.output().ok()?;

        let printed = String::from_utf8_lossy(&output.stdout);
        printed.split_whitespace().find_map(Self::parse)
    }

    /// Reads a word such as `1.2.3` or `v1.2.3-alpha.1`.
    pub(in crate::host) fn parse(word: &str) -> Option<Self> {
        let mut numbers = word.trim_start_matches('v').split(['.', '-', '+']);
        Some(Self {
            major: numbers.next()?.parse().ok()?,
            minor: numbers.next()?.parse().ok()?,
            patch: numbers.next()?.parse().ok()?,
        })
    }
}

impl fmt::Display for HostVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
