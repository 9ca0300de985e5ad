//! A worktree together with its project's ledger and versions.

mod contents;
pub(crate) mod moves;
mod shared_root;
mod typed_paths;
mod withheld;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};

use crate::ledger::{Access, Home, Ledger};
use crate::settings::Settings;
use crate::util::env;
use crate::util::path::{RepoPath, friendly, resolve};
use crate::worktree::backup::Backups;
use crate::worktree::{Versions, Worktree};

pub(crate) use shared_root::shared_root;
pub(crate) use withheld::{WhyWithheld, Withheld};

/// One worktree of a project, with what is stored about the project.
pub struct Project {
    pub(crate) home: Home,
    pub(crate) worktree: Worktree,
    /// The ledger that all worktrees of the project share.
    pub ledger: Ledger,
    pub(crate) versions: Versions,
    pub(crate) backups: Backups,
    pub(crate) withheld: Rc<Withheld>,
}

impl Project {
    /// The root directory of this worktree.
    pub fn root(&self) -> &Path {
        &self.worktree.root
    }

    pub(crate) fn new(home: &Home, worktree: Worktree) -> Self {
        let withheld = Withheld::new(&worktree.root, None);
        Self::withholding(home, worktree, withheld)
    }

    fn withholding(home: &Home, mut worktree: Worktree, withheld: Withheld) -> Self {
        worktree.project_root = shared_root(home, &worktree);
        let ledger = home.ledger(&worktree.project_root);
        let withheld = Rc::new(withheld);
        let is_withheld = {
            let withheld = Rc::clone(&withheld);
            move |file: &Path| withheld.why(file).is_some()
        };
        Self {
            versions: Versions::in_project(ledger.dir(), ledger.is_writable())
                .withholding(is_withheld),
            backups: Backups::in_project(ledger.dir()),
            withheld,
            home: home.clone(),
            worktree,
            ledger,
        }
    }

    /// The project of `dir`. Outside git, that is the nearest directory where a session began.
    pub(crate) fn find(home: &Home, dir: &Path) -> Self {
        if let Some(worktree) = Worktree::containing(dir) {
            return Self::discovered(home, worktree);
        }
        // A session that once began in the user's home must not take in every directory below it.
        let dir = resolve(dir);
        let user_home = env::user_home()
            .map(|path| resolve(&path))
            .unwrap_or_default();
        let mut candidates = dir
            .ancestors()
            .take_while(|above| !user_home.starts_with(above));
        let root = candidates
            .find(|above| home.ledger(above).exists())
            .unwrap_or(&dir);
        Self::discovered(home, Worktree::at(root))
    }

    /// As [`Self::new`], for a worktree that may have been moved since it was last seen.
    pub(crate) fn discovered(home: &Home, worktree: Worktree) -> Self {
        let project = Self::new(home, worktree);
        moves::follow(home, &project.worktree);
        project
    }

    /// Another worktree, of this project or of any other, by its root. What this one's settings
    /// hide is not copied from there either.
    pub(crate) fn open_other(&self, root: &Path) -> Self {
        let withheld = Withheld::new(root, Some(Rc::clone(&self.withheld)));
        Self::withholding(&self.home, Worktree::at(root), withheld)
    }

    pub(crate) fn with_access(&self, access: Access) -> Self {
        Self::new(
            &self.home.with_access(access),
            Worktree::at(&self.worktree.root),
        )
    }

    /// For a command that changes files. It records that if it may, which in a sandbox it may not.
    pub(crate) fn writable_if_possible(self) -> Self {
        if self.ledger.exists() && self.ledger.accepts_writes() {
            self.with_access(Access::ReadWrite)
        } else {
            self
        }
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::of_user(&self.home).for_worktree(&self.home, &self.worktree)
    }

    /// For commands that would write to the ledger.
    pub(crate) fn ensure_not_skipped(&self) -> Result<()> {
        ensure!(
            !Settings::of_user(&self.home).skips_worktree(&self.worktree),
            "{} is under skip_projects in {}",
            friendly(&self.worktree.root),
            friendly(&self.home.settings_path())
        );
        Ok(())
    }

    /// The ledger's and the hosts' own directories, which are never scanned or kept.
    pub(crate) fn private_dirs(&self) -> Vec<PathBuf> {
        withheld::host_dirs()
            .chain([self.home.dir().to_owned()])
            .map(|dir| resolve(&dir))
            .collect()
    }

    /// Writes a new file in the worktree, never over an old one and never through a symlink.
    pub(crate) fn create_file(&self, path: &RepoPath, text: &str) -> Result<()> {
        let root = &self.worktree.root;
        let dir = path.parent().under(root);
        ensure!(
            resolve(&dir).starts_with(root),
            "{} leads out of the project",
            path.parent()
        );

        let write = || {
            fs::create_dir_all(&dir)?;
            File::create_new(path.under(root))?.write_all(text.as_bytes())
        };
        write().map_err(|error| anyhow!("cannot create {path}: {error}"))
    }
}
