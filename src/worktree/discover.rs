//! Finding the worktree and the project that a directory belongs to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::git_dirs::GitDirs;
use super::names::NamesOnDisk;
use super::{Repository, WorktreeId};
use crate::util::env;
use crate::util::path::{RepoPath, resolve};
use crate::util::spelling::Spelling;

/// One checkout with its submodules and nested repositories, or a directory outside git.
pub struct Worktree {
    pub id: WorktreeId,
    pub root: PathBuf,
    /// The main worktree's root, which all worktrees of a project share.
    pub project_root: PathBuf,
    repository: Option<Rc<Repository>>,
    nested: RefCell<HashMap<RepoPath, Option<Rc<Repository>>>>,
    names: NamesOnDisk,
}

impl Worktree {
    /// The git worktree that holds `path`. A submodule belongs to the worktree around it.
    pub fn containing(path: &Path) -> Option<Self> {
        let path = resolve(path);
        let mut repositories = path
            .ancestors()
            .filter_map(|dir| Some((dir, GitDirs::at(dir)?)));

        let (mut root, mut dirs) = repositories.next()?;
        while dirs.is_submodule()
            && let Some((outer_root, outer_dirs)) = repositories.next()
            && dirs.own.starts_with(&outer_dirs.common)
        {
            root = outer_root;
            dirs = outer_dirs;
        }
        Some(Self::new(root, Some(dirs)))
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
            Some(dirs) if dirs.is_linked() => dirs.main_root().to_owned(),
            _ => root.to_owned(),
        };
        let repository =
            dirs.map(|dirs| Repository::new(root.to_owned(), RepoPath::default(), dirs));

        Self {
            id: WorktreeId::of(root),
            root: root.to_owned(),
            project_root,
            repository: repository.map(Rc::new),
            nested: RefCell::default(),
            names: NamesOnDisk::default(),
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
        let mut roots = match &self.repository {
            Some(repository) => repository.dirs.linked_roots(),
            None => Vec::new(),
        };
        roots.push(self.project_root.clone());
        roots
    }

    /// Whether a scan finds untracked files. It does not outside git, in a home directory, or
    /// beside a bare repository.
    pub fn lists_untracked(&self) -> bool {
        let repository = self.repository.as_ref();
        repository.is_some_and(|repository| !repository.is_bare()) && !self.holds_user_home()
    }

    pub(super) fn holds_user_home(&self) -> bool {
        env::user_home().is_some_and(|user_home| resolve(&user_home).starts_with(&self.root))
    }

    /// The repository's own directory, unless that is the `.git` of the project's root.
    pub fn separate_git_dir(&self) -> Option<&Path> {
        let common = self.repository.as_ref()?.common_dir();
        let is_usual = common.ends_with(".git") && common.parent() == Some(&self.project_root);
        if is_usual { None } else { Some(common) }
    }

    /// Which spellings of a path count as one. This reads git's settings.
    pub fn spelling(&self) -> Spelling {
        match self.repository() {
            Some(repository) => repository.config().spelling,
            None => Spelling::default(),
        }
    }

    /// Most calls meet no claim or `[[path]]` entry, and are spared reading git's settings.
    pub fn spelling_if(&self, is_needed: bool) -> Spelling {
        if is_needed {
            self.spelling()
        } else {
            Spelling::default()
        }
    }

    /// The submodule or nested repository whose root is `dir`.
    pub(super) fn nested_at(&self, dir: &RepoPath) -> Option<Rc<Repository>> {
        let outer = self.repository.as_ref()?;
        let mut nested = self.nested.borrow_mut();
        let entry = nested.entry(dir.clone());
        entry
            .or_insert_with(|| self.open_nested(outer, dir))
            .clone()
    }

    fn open_nested(&self, outer: &Repository, dir: &RepoPath) -> Option<Rc<Repository>> {
        let root = dir.under(&self.root);
        let dirs = GitDirs::at(&root)?;
        if !GitDirs::are_whole_at(&root) {
            return None;
        }

        // Where the outer repository tracks files, git goes on tracking them despite the `.git`.
        let is_worktree_of_outer = dirs.common == outer.dirs.common;
        if is_worktree_of_outer || outer.tracks_directory(dir) {
            return None;
        }
        Some(Rc::new(Repository::new(root, dir.clone(), dirs)))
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
        let relative = RepoPath::within(&self.root, path)?;
        if self.is_gits_own(&relative) {
            return None;
        }
        match &self.repository {
            Some(repository) => Some(self.names.respelled(repository, relative)),
            None => Some(relative),
        }
    }

    /// Spells an absolute path in this worktree as a scan does, so that the two can be compared.
    pub fn respell(&self, path: &mut String) {
        if let Some(repository) = &self.repository
            && let Some(typed) = RepoPath::within(&self.root, Path::new(path))
        {
            let spelled = self.names.respelled(repository, typed.clone());
            if spelled != typed {
                *path = spelled.under(&self.root).to_string_lossy().into_owned();
            }
        }
    }

    pub(super) fn is_gits_own(&self, path: &RepoPath) -> bool {
        let is_in = |git_dir: &Path| {
            git_dir.starts_with(&self.root) && path.under(&self.root).starts_with(git_dir)
        };
        path.as_str().split('/').any(|name| name == ".git")
            || self.separate_git_dir().is_some_and(is_in)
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
        let Some(repository) = self.repository_of(path) else {
            return false;
        };

        let inner = repository.inner(path);
        let mut steps = inner.lineage().skip(1);
        steps.any(|step| repository.ignores().matches(&step, is_dir || step != inner))
            || (!is_dir && repository.hides_by_case(&inner))
    }
}
