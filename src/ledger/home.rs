//! The directory that holds every project's ledger: `~/.hookledger`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::handle::{Access, Ledger, LedgerOptions};
use super::view_kind::ViewKind;
use crate::util::deadline::Deadline;
use crate::util::path::resolve;
use crate::util::{disk, env, fingerprint};

const DEFAULT_DIR: &str = ".hookledger";
const MAX_NAME_CHARS: usize = 32;

#[derive(Clone, Debug)]
pub struct Home {
    dir: PathBuf,
    options: LedgerOptions,
}

impl Home {
    /// `views` are all the types of view, which a checkpoint must save together.
    pub fn at(dir: &Path, access: Access, views: &'static [ViewKind]) -> Self {
        Self {
            dir: dir.to_owned(),
            options: LedgerOptions {
                access,
                views,
                deadline: Deadline::NONE,
            },
        }
    }

    /// `$HOOKLEDGER_HOME`, or else `~/.hookledger`.
    pub fn from_env(access: Access, views: &'static [ViewKind]) -> Result<Self> {
        let dir = env::dir_or_default(env::HOOKLEDGER_HOME, DEFAULT_DIR)?;
        Ok(Self::at(&dir, access, views))
    }

    pub fn with_access(&self, access: Access) -> Self {
        let mut home = self.clone();
        home.options.access = access;
        home
    }

    /// For a hook. Everything that is opened through the result keeps to `deadline`.
    pub fn with_deadline(mut self, deadline: Deadline) -> Self {
        self.options.deadline = deadline;
        self
    }

    pub fn deadline(&self) -> Deadline {
        self.options.deadline
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_default(&self) -> bool {
        env::user_home()
            .is_some_and(|user_home| resolve(&user_home.join(DEFAULT_DIR)) == resolve(&self.dir))
    }

    pub fn is_writable(&self) -> bool {
        self.options.access == Access::ReadWrite
    }

    pub fn settings_path(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    /// The ledger of the project whose main worktree is `root`.
    pub fn ledger(&self, root: &Path) -> Ledger {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '-';
        let readable: String = name.chars().filter(is_plain).take(MAX_NAME_CHARS).collect();
        let hash = fingerprint(root.as_os_str().as_bytes());
        self.ledger_in(self.dir.join(format!("projects/{readable}-{hash:016x}")))
    }

    pub fn ledgers(&self) -> Vec<Ledger> {
        let dirs = disk::list(&self.dir.join("projects"));
        dirs.into_iter().map(|dir| self.ledger_in(dir)).collect()
    }

    pub fn ledger_in(&self, dir: PathBuf) -> Ledger {
        Ledger {
            dir,
            options: self.options,
        }
    }
}
