//! The directory that holds every project's ledger: `~/.hookledger`.

use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Access, Host, Ledger, SessionId};
use crate::util::path::resolve;
use crate::util::time::Timestamp;
use crate::util::{disk, env, fingerprint};

const DEFAULT_DIR: &str = ".hookledger";
const ERROR_LOG_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub struct Home {
    dir: PathBuf,
    access: Access,
}

/// One failure of a hook.
#[derive(Debug, Serialize, Deserialize)]
pub struct HookError {
    pub at: Timestamp,
    pub program: String,
    pub message: String,
}

impl Home {
    pub fn at(dir: &Path, access: Access, _: &[super::ViewKind]) -> Self {
        Self {
            dir: dir.to_owned(),
            access,
        }
    }

    /// `$HOOKLEDGER_HOME`, or else `~/.hookledger`.
    pub fn from_env(access: Access, _: &[super::ViewKind]) -> Result<Self> {
        Ok(Self {
            dir: env::dir_or_default(env::HOOKLEDGER_HOME, DEFAULT_DIR)?,
            access,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_default(&self) -> bool {
        env::user_home().is_some_and(|home| resolve(&home.join(DEFAULT_DIR)) == resolve(&self.dir))
    }

    pub fn is_writable(&self) -> bool {
        self.access == Access::ReadWrite
    }

    pub fn with_access(&self, access: Access) -> Self {
        Self::at(&self.dir, access, &[])
    }

    pub fn settings_path(&self) -> PathBuf {
        self.dir.join("config.toml")
    }

    /// The ledger of the project whose main worktree is `root`.
    pub fn ledger(&self, root: &Path) -> Ledger {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let readable: String = name
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
            .take(32)
            .collect();
        let hash = fingerprint(root.as_os_str().as_bytes());
        Ledger::at(
            self.dir.join(format!("projects/{readable}-{hash:016x}")),
            self.access,
        )
    }

    pub fn ledgers(&self) -> Vec<Ledger> {
        disk::list(&self.dir.join("projects"))
            .into_iter()
            .map(|dir| Ledger::at(dir, self.access))
            .collect()
    }

    pub fn links_dir(&self) -> PathBuf {
        self.dir.join("sessions")
    }

    fn link(&self, key: &impl Serialize) -> PathBuf {
        self.links_dir().join(format!("{:016x}", fingerprint(key)))
    }

    /// A symlink holds a short text in one system call each way.
    fn set_link(&self, key: &impl Serialize, value: &Path) -> io::Result<()> {
        let link = self.link(key);
        if !self.is_writable() || fs::read_link(&link).is_ok_and(|old| old == value) {
            return Ok(());
        }
        let fresh = link.with_extension(std::process::id().to_string());
        disk::in_private_dir(&fresh, || std::os::unix::fs::symlink(value, &fresh))?;
        fs::rename(fresh, link)
    }

    /// The worktree where `session` began. A call's own directory may be anywhere.
    pub fn session_root(&self, session: &SessionId) -> Option<PathBuf> {
        fs::read_link(self.link(session)).ok()
    }

    pub fn set_session_root(&self, session: &SessionId, root: &Path) -> io::Result<()> {
        self.set_link(session, root)
    }

    /// The session last minted for `host` in `dir` or a directory above it.
    pub fn minted_session(&self, host: Host, dir: &Path) -> Option<SessionId> {
        let id = dir
            .ancestors()
            .find_map(|dir| fs::read_link(self.link(&(host, dir, "minted"))).ok())?;
        Some(SessionId::new(host, id.to_string_lossy()))
    }

    pub fn mint_session(&self, host: Host, dir: &Path) -> io::Result<SessionId> {
        let session = SessionId::mint(host);
        self.set_link(&(host, dir, "minted"), Path::new(&session.id))?;
        Ok(session)
    }

    pub fn error_log(&self) -> PathBuf {
        self.dir.join("errors.jsonl")
    }

    pub fn log_error(&self, error: &HookError) -> io::Result<()> {
        let path = self.error_log();
        if path
            .metadata()
            .is_ok_and(|meta| meta.len() > ERROR_LOG_BYTES)
        {
            fs::rename(&path, path.with_extension("old.jsonl"))?;
        }
        disk::open_to_append(&path)?
            .write_all(format!("{}\n", serde_json::to_string(error)?).as_bytes())
    }

    pub fn errors(&self) -> Vec<HookError> {
        let log = fs::read(self.error_log()).unwrap_or_default();
        log.split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }

    /// True for the first caller with this `key`. It works when the ledger cannot be written,
    /// which is the failure that most needs telling, and telling only once.
    pub fn is_first(&self, key: &impl Serialize) -> bool {
        let name = format!("hookledger-told-{:016x}", fingerprint(&(&self.dir, key)));
        let places = [
            self.links_dir().join(&name),
            std::env::temp_dir().join(&name),
        ];
        let mark = |path: &PathBuf| {
            disk::in_private_dir(path, || std::os::unix::fs::symlink("told", path)).is_ok()
        };
        !places.iter().any(|path| path.is_symlink())
            && (!self.is_writable() || places.iter().any(mark))
    }
}
