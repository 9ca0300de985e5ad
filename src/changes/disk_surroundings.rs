//! Answers the shell analysis from the disk. Nothing is read until it is asked for.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::shell::{FileKind, Obstacle, Surroundings};
use crate::util::path::{RepoPath, resolve};
use crate::util::text::is_listed;
use crate::util::{archive, disk, env};
use crate::worktree::{Content, Repository, Worktree};

/// The last names of the settings that make a reporting command of git run a program. `path` is
/// that of an included file, which may hold any of them.
const PROGRAM_SETTINGS: &str = "external textconv command fsmonitor clean process program path";

/// Commands of well-known filters, and values that name no program.
const HARMLESS_VALUES: &str = "true false git-lfs";

/// A larger file is taken to differ from a commit's, unread.
const MAX_COMPARED_BYTES: u64 = 1 << 20;

pub(super) struct DiskSurroundings<'a> {
    /// Where the session began.
    own: &'a Worktree,
    others: RefCell<HashMap<String, Rc<Worktree>>>,
    /// Called once, before the first question whose answer may take long.
    before_slow_work: Cell<Option<&'a dyn Fn()>>,
}

impl<'a> DiskSurroundings<'a> {
    pub fn new(own: &'a Worktree, before_slow_work: &'a dyn Fn()) -> Self {
        Self {
            own,
            others: RefCell::default(),
            before_slow_work: Cell::new(Some(before_slow_work)),
        }
    }

    fn begin_slow_work(&self) {
        if let Some(warn) = self.before_slow_work.take() {
            warn();
        }
    }

    fn in_worktree<T>(&self, top: &str, ask: impl FnOnce(&Worktree) -> T) -> T {
        if self.own.root == Path::new(top) {
            return ask(self.own);
        }
        let open = || Rc::new(Worktree::at(Path::new(top)));
        let other = Rc::clone(
            self.others
                .borrow_mut()
                .entry(top.to_owned())
                .or_insert_with(open),
        );
        ask(&other)
    }

    fn repository(&self, top: &str) -> Option<Rc<Repository>> {
        self.begin_slow_work();
        self.in_worktree(top, |worktree| worktree.repository().cloned())
    }
}

impl Surroundings for DiskSurroundings<'_> {
    fn is_replaced(&self, program: &str) -> bool {
        let search_path = env::get(env::PATH).unwrap_or_default();
        let is_in_reach = |dir: &PathBuf| dir.is_relative() || dir.starts_with(&self.own.root);
        let mut dirs = std::env::split_paths(&search_path).filter(is_in_reach);
        dirs.any(|dir| self.own.root.join(dir).join(program).is_file())
    }

    fn kind_of(&self, path: &str) -> Option<FileKind> {
        let is_dir = Path::new(path).metadata().ok()?.is_dir();
        Some(if is_dir {
            FileKind::Dir
        } else {
            FileKind::Other
        })
    }

    fn resolve(&self, path: &str) -> String {
        as_text(&resolve(Path::new(path)))
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        let paths = disk::list(Path::new(dir));
        let names = paths.iter().filter_map(|path| path.file_name());
        names.map(|name| name.to_string_lossy().into()).collect()
    }

    fn archive_members(&self, path: &str) -> Vec<String> {
        self.begin_slow_work();
        archive::members(Path::new(path))
    }

    fn repository_top(&self, dir: &str) -> Option<String> {
        if self.own.root == Path::new(dir) && self.own.repository().is_some() {
            return Some(dir.to_owned());
        }
        let dir = resolve(Path::new(dir));
        // The session's own repository has no `.git` where `GIT_DIR` names it.
        let is_own_root = |dir: &Path| dir == self.own.root && self.own.repository().is_some();
        dir.ancestors()
            .find(|dir| is_own_root(dir) || dir.join(".git").exists())
            .map(as_text)
    }

    fn git_setting(&self, top: &str, key: &str) -> Vec<String> {
        match self.repository(top) {
            Some(repository) => repository.config_values(key),
            None => Vec::new(),
        }
    }

    /// This is asked before each `git status`, so the one file is searched and not parsed.
    fn git_runs_programs(&self, top: &str) -> bool {
        let Some(repository) = self.in_worktree(top, |tree| tree.repository().cloned()) else {
            return false;
        };
        match disk::read_text(&repository.common_dir().join("config")) {
            Ok(text) => text.unwrap_or_default().lines().any(names_program),
            Err(_) => true,
        }
    }

    fn branch(&self, top: &str) -> Option<String> {
        self.repository(top)?.branch().map(str::to_owned)
    }

    fn has_unfinished_operation(&self, top: &str) -> bool {
        self.repository(top)
            .is_some_and(|repository| repository.operation().is_some())
    }

    fn worktrees(&self, top: &str) -> Vec<String> {
        let roots = self.in_worktree(top, Worktree::siblings);
        roots.iter().map(|root| as_text(root)).collect()
    }

    fn submodules(&self, top: &str) -> Vec<String> {
        let Some(repository) = self.repository(top) else {
            return Vec::new();
        };
        let paths = repository.submodule_paths();
        paths
            .iter()
            .map(|path| as_text(&path.under(Path::new(top))))
            .collect()
    }

    fn obstacles(&self, top: &str, revision: &str, work_tree: &str) -> Vec<Obstacle> {
        let Some(repository) = self.repository(top) else {
            return Vec::new();
        };
        let Some(commit) = repository.commit_named(revision) else {
            return Vec::new();
        };
        // Another work tree holds none of this repository's files.
        let head = if top == work_tree {
            repository.head_commit()
        } else {
            None
        };

        let mut obstacles = Vec::new();
        for path in repository.changed_between(head, Some(commit)) {
            let Some(brought) = repository.file_in(Some(commit), &path) else {
                continue;
            };
            let root = Path::new(work_tree);
            let is_no_dir = |step: &RepoPath| *step == path || !step.under(root).is_dir();
            let step = path.lineage().find(is_no_dir).unwrap_or(path.clone());
            let place = step.under(root);
            let Ok(metadata) = place.symlink_metadata() else {
                continue;
            };

            let is_tracked = repository.file_in(head, &step).is_some()
                || (head.is_some() && repository.tracks_directory(&step));
            if is_tracked || (metadata.is_file() && holds(&place, &repository, &brought)) {
                continue;
            }
            obstacles.push(Obstacle {
                path: as_text(&place),
                is_ignored: self.in_worktree(top, |tree| tree.is_ignored(&step, metadata.is_dir())),
                is_of_other_kind: metadata.is_dir() || step != path,
            });
        }
        obstacles
    }

    fn loses_ignore_rules(&self, top: &str, revision: &str, path: &str) -> bool {
        let Ok(Some(present)) = disk::read_text(Path::new(path)) else {
            return false;
        };
        let inner = RepoPath::within(Path::new(top), Path::new(path));
        let (Some(repository), Some(inner)) = (self.repository(top), inner) else {
            return false;
        };
        let Some(commit) = repository.commit_named(revision) else {
            return false;
        };

        let committed = match repository.file_in(Some(commit), &inner) {
            Some(content) => repository.blob(content.blob).unwrap_or_default(),
            None => Vec::new(),
        };
        let committed = String::from_utf8_lossy(&committed);
        let mut rules = present
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        rules.any(|rule| !committed.lines().any(|kept| kept == rule))
    }

    fn is_ignored_dir(&self, top: &str, dir: &str) -> bool {
        let dir = Path::new(dir);
        let (Some(repository), Some(inner)) =
            (self.repository(top), RepoPath::within(Path::new(top), dir))
        else {
            return false;
        };
        dir.is_dir()
            && self.in_worktree(top, |worktree| worktree.is_ignored(&inner, true))
            && !repository.tracks_directory(&inner)
    }
}

/// Whether a line of git's settings gives one of [`PROGRAM_SETTINGS`] a program.
fn names_program(line: &str) -> bool {
    let Some((start, value)) = line.split_once('=') else {
        return false;
    };
    let key = start.rsplit(']').next().unwrap_or_default().trim();
    let program = value.split_whitespace().next().unwrap_or_default();
    is_listed(PROGRAM_SETTINGS, &key.to_lowercase()) && !is_listed(HARMLESS_VALUES, program)
}

/// Whether the file at `path` has the bytes of `content` already.
fn holds(path: &Path, repository: &Repository, content: &Content) -> bool {
    if path
        .metadata()
        .is_ok_and(|file| file.len() > MAX_COMPARED_BYTES)
    {
        return false;
    }
    match (disk::read_bounded(path), repository.blob(content.blob)) {
        (Ok(Some(present)), Ok(brought)) => present == brought,
        _ => false,
    }
}

pub(super) fn as_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
