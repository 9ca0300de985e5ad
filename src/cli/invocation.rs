//! What every subcommand is given.

use std::path::PathBuf;

use anyhow::Result;

use crate::ledger::{Access, Home};
use crate::project::Project;

pub(super) struct Invocation {
    /// The current directory, or the one given with `-C`.
    pub dir: PathBuf,
    /// Read-only, so that no report can write by accident and all of them work in the sandbox.
    pub home: Home,
    pub json: bool,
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
        Ok(project)
    }
}
