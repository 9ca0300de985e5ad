//! What the analysis asks about the place where a command runs.

use crate::util::env;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Dir,
    Other,
}

/// Something that git does not track, in a place where a commit has a file.
pub struct Obstacle {
    pub path: String,
    pub is_ignored: bool,
    /// The commit has a file where this is a directory, or the reverse.
    pub is_of_other_kind: bool,
}

/// The disk, the environment and git's repositories, as they are before the command runs.
///
/// All paths are absolute, and `top` is the root of a repository. The defaults see an empty disk.
pub trait Surroundings {
    /// An environment variable that is not empty.
    fn variable(&self, name: &str) -> Option<String> {
        env::text(name)
    }

    /// Whether `PATH` finds this program in a place where an agent could have put it.
    fn is_replaced(&self, _program: &str) -> bool {
        false
    }

    /// What is at `path`, or behind the symlink there.
    fn kind_of(&self, _path: &str) -> Option<FileKind> {
        None
    }

    /// `path` with its symlinks followed.
    fn resolve(&self, path: &str) -> String {
        path.to_owned()
    }

    /// The names in a directory.
    fn names_in(&self, _dir: &str) -> Vec<String> {
        Vec::new()
    }

    /// The files in a tar or zip archive, as far as they can be listed in a moment.
    fn archive_members(&self, _archive: &str) -> Vec<String> {
        Vec::new()
    }

    /// The root of the repository that holds `dir`.
    fn repository_top(&self, _dir: &str) -> Option<String> {
        None
    }

    /// Every value of one of git's settings, the strongest last.
    fn git_setting(&self, _top: &str, _key: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether the repository's own settings name a program that `git diff` or its like would run.
    fn git_runs_programs(&self, _top: &str) -> bool {
        false
    }

    fn branch(&self, _top: &str) -> Option<String> {
        None
    }

    /// Whether a merge, a rebase or the like has been begun and not finished.
    fn has_unfinished_operation(&self, _top: &str) -> bool {
        false
    }

    /// The roots of the repository's worktrees.
    fn worktrees(&self, _top: &str) -> Vec<String> {
        Vec::new()
    }

    /// The roots of the repository's submodules.
    fn submodules(&self, _top: &str) -> Vec<String> {
        Vec::new()
    }

    /// What would be overwritten in `work_tree` by checking out `revision` there.
    fn obstacles(&self, _top: &str, _revision: &str, _work_tree: &str) -> Vec<Obstacle> {
        Vec::new()
    }

    /// Whether the ignore file at `path` has a rule that it lacks in `revision`.
    fn loses_ignore_rules(&self, _top: &str, _revision: &str, _path: &str) -> bool {
        false
    }

    /// Whether git ignores the directory `dir` as a whole, and tracks nothing in it.
    fn is_ignored_dir(&self, _top: &str, _dir: &str) -> bool {
        false
    }
}

/// Surroundings of which only the environment is known.
pub(super) struct EmptyDisk;

impl Surroundings for EmptyDisk {}
