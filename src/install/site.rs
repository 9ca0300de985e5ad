//! Where an install goes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::ledger::Host;
use crate::util::path::RepoPath;
use crate::worktree::Worktree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    User,
    /// This repository, for this user alone.
    Project,
    /// This repository, in a file that the team commits.
    Tracked,
}

pub struct Site {
    pub host: Host,
    pub level: Level,
    /// The host's own directory.
    pub host_home: PathBuf,
    pub hooks_file: PathBuf,
    /// The checkout whose file the host reads; `None` at the user's level.
    pub checkout: Option<Worktree>,
}

impl Site {
    pub fn new(host: Host, level: Level, dir: &Path) -> Result<Self> {
        let host_home = crate::host::config_dir(host)?;
        let checkout = (level != Level::User).then(|| {
            let worktree = Worktree::around(dir);
            // Codex reads the main checkout's hooks in every worktree.
            let main = Worktree::at(&worktree.project_root);
            if host == Host::CODEX && main.repository().is_some() {
                main
            } else {
                worktree
            }
        });
        let hooks_file = match (&checkout, host) {
            (None, Host::CLAUDE) => host_home.join("settings.json"),
            (None, _) => host_home.join("hooks.json"),
            (Some(checkout), Host::CLAUDE) if level == Level::Project => {
                checkout.root.join(".claude/settings.local.json")
            }
            (Some(checkout), Host::CLAUDE) => checkout.root.join(".claude/settings.json"),
            (Some(checkout), _) => checkout.root.join(".codex/hooks.json"),
        };
        Ok(Self {
            host,
            level,
            host_home,
            hooks_file,
            checkout,
        })
    }

    pub(super) fn codex_config(&self) -> PathBuf {
        self.host_home.join("config.toml")
    }

    fn in_checkout(&self, file: &Path) -> Option<(&Worktree, RepoPath)> {
        let checkout = self.checkout.as_ref()?;
        Some((checkout, RepoPath::within(&checkout.root, file)?))
    }

    /// Git would show a change to this file whatever `info/exclude` says.
    pub(super) fn is_committed(&self, file: &Path) -> bool {
        self.in_checkout(file)
            .is_some_and(|(checkout, path)| checkout.committed(&path).is_some())
    }

    pub(super) fn exclude_pattern(&self, file: &Path) -> Option<String> {
        self.in_checkout(file).map(|(_, path)| format!("/{path}"))
    }

    pub(super) fn exclude_file(&self) -> Option<PathBuf> {
        Some(self.checkout.as_ref()?.repository()?.exclude_file())
    }
}

/// The directory of the installed programs. If `PATH` leads to this one through a symlink, as with a
/// package manager's versioned directories, that spelling is used, because it outlasts an upgrade.
pub(super) fn program_dir() -> Result<PathBuf> {
    let real = std::env::current_exe()
        .and_then(|path| path.canonicalize())
        .context("cannot tell where hookledger is installed")?;
    let is_complete =
        |path: &PathBuf| path.is_absolute() && path.with_file_name("hookledger-pre-tool").exists();
    let on_path = crate::util::env::programs("hookledger")
        .find(|path| path.canonicalize().is_ok_and(|path| path == real) && is_complete(path));
    Ok(on_path
        .unwrap_or(real)
        .parent()
        .context("hookledger has no directory")?
        .to_owned())
}
