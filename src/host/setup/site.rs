//! Where an install goes.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::host::identity::Identity;
use crate::ledger::Host;
use crate::util::path::RepoPath;
use crate::worktree::Worktree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Every repository of this user.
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
    pub config_dir: PathBuf,
    pub hooks_file: PathBuf,
    /// The checkout that holds the hooks file. There is none at the user's level.
    pub checkout: Option<Worktree>,
}

impl Site {
    /// The user's level, with the hooks at `file` in the host's own directory.
    pub(in crate::host) fn of_user(identity: Identity, file: &str) -> Result<Self> {
        let config_dir = identity.config_dir()?;
        Ok(Self {
            host: identity.host,
            level: Level::User,
            hooks_file: config_dir.join(file),
            config_dir,
            checkout: None,
        })
    }

    /// One of a repository's levels, with the hooks at `file` in `checkout`.
    pub(in crate::host) fn in_checkout(
        identity: Identity,
        level: Level,
        checkout: Worktree,
        file: &str,
    ) -> Result<Self> {
        Ok(Self {
            host: identity.host,
            level,
            config_dir: identity.config_dir()?,
            hooks_file: checkout.root.join(file),
            checkout: Some(checkout),
        })
    }

    /// Whether `file` is in `HEAD`. Git then shows a change to it whatever `info/exclude` says.
    pub fn is_committed(&self, file: &Path) -> bool {
        let Some(checkout) = &self.checkout else {
            return false;
        };
        RepoPath::within(&checkout.root, file)
            .is_some_and(|path| checkout.committed(&path).is_some())
    }

    /// The line of `info/exclude` that hides `file`, if that is in the checkout.
    pub fn exclude_pattern(&self, file: &Path) -> Option<String> {
        let path = RepoPath::within(&self.checkout.as_ref()?.root, file)?;
        Some(format!("/{path}"))
    }

    /// The path of `info/exclude`, if the checkout is a git repository.
    pub fn exclude_file(&self) -> Option<PathBuf> {
        Some(self.checkout.as_ref()?.repository()?.exclude_file())
    }
}
