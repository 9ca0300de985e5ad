//! Finding the worktree and the project that a directory belongs to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Repository, WorktreeId};
use crate::util::path::{RepoPath, resolve};
use crate::util::{disk, env};

#[derive(Clone, Debug)]
pub(super) struct GitDirs {
    pub own: PathBuf,
    /// Shared by all worktrees of the repository.
    pub common: PathBuf,
}

impl GitDirs {
    /// The directories of the repository whose root is exactly `root`.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let own = match dot_git.metadata().ok()?.is_dir() {
            true => dot_git,
            false => resolve(&root.join(read_path(&dot_git, "gitdir: ")?)),
        };
        own.join("HEAD").symlink_metadata().ok()?;
        let common = read_path(&own.join("commondir"), "")
            .map_or_else(|| own.clone(), |dir| resolve(&own.join(dir)));
        Some(Self { own, common })
    }

    fn is_submodule(&self) -> bool {
        self.own == self.common
            && !self.own.ends_with(".git")
            && self.own.iter().any(|part| part == "modules")
    }
}

fn read_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let mut bytes = Vec::new();
    disk::open_regular(file)
        .ok()?
        .0
        .take(8_192)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(OsStr::from_bytes(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end()).into())
}

/// One checkout with its submodules and nested repositories, or a directory outside git.
pub struct Worktree {
    pub id: WorktreeId,
    pub root: PathBuf,
    /// The main worktree's root, which all worktrees of a project share.
    pub project_root: PathBuf,
    repository: Option<Rc<Repository>>,
    nested: RefCell<HashMap<RepoPath, Option<Rc<Repository>>>>,
}

impl Worktree {
    /// The git worktree that holds `path`. A submodule belongs to the worktree around it.
    pub fn containing(path: &Path) -> Option<Self> {
        let path = resolve(path);
        let mut found = path
            .ancestors()
            .filter_map(|dir| Some((dir, GitDirs::at(dir)?)));
        let mut innermost = found.next()?;
        while innermost.1.is_submodule()
            && let Some(outer) = found
                .next()
                .filter(|(_, outer)| innermost.1.own.starts_with(&outer.common))
        {
            innermost = outer;
        }
        Some(Self::new(innermost.0, Some(innermost.1)))
    }

    /// [`Self::containing`], or else `dir` itself as a project outside git.
    pub fn around(dir: &Path) -> Self {
        Self::containing(dir).unwrap_or_else(|| Self::new(&resolve(dir), None))
    }

    /// The worktree whose root was found to be `root` earlier.
    pub fn at(root: &Path) -> Self {
        Self::new(root, GitDirs::at(root))
    }

    fn new(root: &Path, dirs: Option<GitDirs>) -> Self {
        let project_root = match &dirs {
            Some(dirs) if dirs.own != dirs.common => dirs
                .common
                .parent()
                .filter(|_| dirs.common.ends_with(".git"))
                .unwrap_or(&dirs.common),
            _ => root,
        };
        Self {
            id: WorktreeId::of(root),
            root: root.to_owned(),
            project_root: project_root.to_owned(),
            repository: dirs
                .map(|dirs| Rc::new(Repository::new(root.to_owned(), RepoPath::default(), dirs))),
            nested: RefCell::default(),
        }
    }

    /// For a worktree that was deleted, and so can no longer tell its project.
    pub fn in_project_of(self, other: &Self) -> Self {
        Self {
            project_root: other.project_root.clone(),
            ..self
        }
    }

    /// The outermost repository; `None` outside git.
    pub fn repository(&self) -> Option<&Rc<Repository>> {
        self.repository.as_ref()
    }

    pub fn is_linked(&self) -> bool {
        self.root != self.project_root
    }

    /// The roots of all the project's worktrees.
    pub fn siblings(&self) -> Vec<PathBuf> {
        let entries = self
            .repository
            .iter()
            .flat_map(|repository| disk::list(&repository.dirs.common.join("worktrees")));
        let linked = entries.filter_map(|dir| {
            Some(resolve(
                dir.join(read_path(&dir.join("gitdir"), "")?).parent()?,
            ))
        });
        linked.chain([self.project_root.clone()]).collect()
    }

    /// Whether a scan finds untracked files. It does not outside git, or in a home directory.
    pub fn lists_untracked(&self) -> bool {
        self.repository.is_some()
            && !env::user_home().is_some_and(|home| resolve(&home).starts_with(&self.root))
    }

    /// The submodule or nested repository whose root is `dir`. Another worktree of this project is none.
    pub(super) fn nested_at(&self, dir: &RepoPath) -> Option<Rc<Repository>> {
        let outer = self.repository.as_ref()?;
        let open = || {
            let root = dir.under(&self.root);
            let dirs = GitDirs::at(&root).filter(|dirs| dirs.common != outer.dirs.common)?;
            // Where the outer repository tracks files, git goes on tracking them.
            (!outer.tracks_directory(dir))
                .then(|| Rc::new(Repository::new(root, dir.clone(), dirs)))
        };
        self.nested
            .borrow_mut()
            .entry(dir.clone())
            .or_insert_with(open)
            .clone()
    }

    /// The innermost repository that holds `dir`, or is rooted there.
    pub fn repository_at(&self, dir: &RepoPath) -> Option<Rc<Repository>> {
        dir.lineage()
            .skip(1)
            .filter_map(|dir| self.nested_at(&dir))
            .last()
            .or_else(|| self.repository.clone())
    }

    pub fn repository_of(&self, file: &RepoPath) -> Option<Rc<Repository>> {
        self.repository_at(&file.parent())
    }

    /// `path`, already resolved, as a path of this worktree. Git's own files are not in it.
    pub fn relative(&self, path: &Path) -> Option<RepoPath> {
        RepoPath::within(&self.root, path)
            .filter(|path| path.as_str().split('/').all(|part| part != ".git"))
    }

    /// Whether a scan of this worktree covers `inner`, a repository that lies within it.
    pub fn includes(&self, inner: &Self) -> bool {
        let Some(dir) = self.relative(&inner.root) else {
            return false;
        };
        dir.is_root()
            || (self.lists_untracked()
                && self.nested_at(&dir).is_some()
                && !self.is_ignored(&dir, true))
    }

    /// Whether git ignores `path` or a directory above it.
    pub fn is_ignored(&self, path: &RepoPath, is_dir: bool) -> bool {
        self.repository_of(path).is_some_and(|repository| {
            let inner = repository.inner(path);
            let mut steps = inner.lineage().skip(1);
            steps.any(|step| repository.ignores().matches(&step, is_dir || step != inner))
        })
    }
}
