//! What every subcommand is given.

use std::path::PathBuf;

use anyhow::Result;

use crate::ledger::{Access, Home};
use crate::project::{Project, moves};
use crate::util::path::RepoPath;

pub(super) struct Invocation {
    /// The current directory, or the one given with `-C`.
    pub dir: PathBuf,
    /// Read-only, so that no report can write by accident and all of them work in the sandbox.
    pub home: Home,
    pub json: bool,
    /// The definition of the whole command line, from which `completions` makes its script.
    pub parser: clap::Command,
}

impl Invocation {
    pub fn project(&self) -> Project {
        Project::find(&self.home, &self.dir)
    }

    pub fn writable_home(&self) -> Home {
        self.home.with_access(Access::ReadWrite)
    }

    /// Fails for a project under `skip_projects`.
    pub fn writable_project(&self) -> Result<Project> {
        let project = Project::find(&self.writable_home(), &self.dir);
        project.ensure_not_skipped()?;
        moves::remember_place(&project.home, &project.worktree);
        Ok(project)
    }

    pub fn repo_paths(&self, project: &Project, typed: &[PathBuf]) -> Result<Vec<RepoPath>> {
        typed
            .iter()
            .map(|path| project.typed_path(&self.dir, path))
            .collect()
    }

    /// How many entries a listing shows. Unless `--limit` was `given`, JSON has them all.
    pub fn listing_limit(&self, given: Option<usize>, usual: usize) -> usize {
        match given {
            Some(limit) => limit,
            None if self.json => usize::MAX,
            None => usual,
        }
    }
}
