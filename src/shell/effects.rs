//! What a call would do: the result of analysing a command line or a patch.

use std::path::Path;

use serde::Serialize;

use super::doubt::Doubt;
use super::target::Target;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Effects {
    /// Files whose content the call shows.
    pub reads: Vec<Read>,
    pub writes: Vec<Write>,
    pub history: Vec<HistoryChange>,
    /// It may write files that are not in `writes`.
    pub may_write: bool,
    /// It changes files whose names cannot be known, as in `sed -i s/a/b/ $(cat list)`.
    pub changes_unknown_files: bool,
    /// It deletes such files, as in `rm $(cat list)` or `make clean`.
    pub deletes_unknown_files: bool,
    /// Something that may write goes on after the call has returned.
    pub writes_in_background: bool,
    /// It runs `gzip` or its like, which will not touch a file that has a hard link.
    pub compresses: bool,
    /// Where its programs that may write run.
    pub dirs: Vec<String>,
    /// The programs that write or may write, without their wrappers.
    pub runs: Vec<Run>,
    /// A `hookledger` subcommand that only a person may run.
    pub person_only: Option<String>,
    pub applies_patch: bool,
    /// It brings back a stash, which may be merged on the way.
    pub unstashes: bool,
    /// It makes a stash and leaves it there.
    pub leaves_stash: bool,
    /// It runs `hookledger restore`, `undo` or `redo`.
    pub restores: bool,
    /// That restore puts back whole files, and so may remove later work.
    pub restores_whole: bool,
    /// How many times it runs `hookledger undo` or `redo`.
    pub undo_count: usize,
    /// It runs a git command that makes a commit or a stash.
    pub commits: bool,
}

impl Effects {
    pub fn is_read_only(&self) -> bool {
        !self.may_write && self.writes.is_empty()
    }

    /// Only what the call does if every `cd` succeeds and every variable has a value.
    pub fn without_doubts(&self) -> Self {
        let mut effects = self.clone();
        effects.runs.retain(|run| run.doubt.is_none());
        for run in &mut effects.runs {
            let before = self.writes.iter().take(run.writes_before);
            run.writes_before = before.filter(|write| write.doubt.is_none()).count();
        }

        effects.writes.retain(|write| write.doubt.is_none());
        effects.history.retain(|change| change.doubt.is_none());
        effects.may_write |= effects.writes.len() < self.writes.len();
        effects
    }

    /// Whether it is `apply_patch <<EOF` alone, which a host may treat as its patch tool.
    pub fn is_only_a_patch(&self) -> bool {
        self.applies_patch && !self.may_write && self.runs.len() == 1
    }
}

/// A file that a call shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Read {
    pub(crate) target: Target,
    /// Nothing after this line is shown. Zero for a search, which shows only what matches.
    pub last_line: Option<usize>,
}

impl Read {
    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        Path::new(&self.target.root)
    }
}

/// Files that a call writes or deletes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Write {
    pub(crate) target: Target,
    pub(crate) how: How,
    /// Set for git's commands, which stay within one repository.
    pub(crate) git: Option<GitScope>,
    /// For a move of one path, the path that it gets.
    pub(crate) moves_to: Option<String>,
    /// Set for an edit that changes only permissions.
    pub(crate) mode_change: Option<ModeChange>,
    /// Set if the write happens only on a way that the command's author hardly meant.
    pub(crate) doubt: Option<Doubt>,
}

impl Write {
    /// The absolute path of the file, or of the directory below which a pattern picks files.
    pub fn path(&self) -> &Path {
        Path::new(&self.target.root)
    }

    pub(crate) fn new(target: Target, how: How) -> Self {
        Self {
            target,
            how,
            git: None,
            moves_to: None,
            mode_change: None,
            doubt: None,
        }
    }

    /// Whether the directory with this absolute path may be gone afterwards.
    pub(super) fn removes_dir(&self, dir: &str) -> bool {
        matches!(self.how, How::Delete { .. } | How::MoveAway) && self.target.covers(dir, true)
    }

    /// Whether the file with this absolute path is among those written.
    pub fn reaches(&self, file: &str) -> bool {
        if self.how.is_recursive() {
            self.target.covers(file, false)
        } else {
            self.target.selects(file, false)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ModeChange {
    Single,
    Recursive,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GitScope {
    /// The root of the repository.
    pub dir: String,
    pub enters_submodules: bool,
    /// It spares the files that are neither staged nor in conflict, as `git merge --abort` does.
    pub only_staged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    /// Makes a directory, and leaves one that exists alone.
    Create,
    /// Creates, appends or changes in place, so that the old content is not simply lost.
    Edit,
    Overwrite,
    Delete {
        recursive: bool,
    },
    MoveAway,
    /// Puts tracked files back to what the index holds, or to a commit.
    Revert {
        /// The content comes from the index, so staged changes survive.
        to_index: bool,
        /// Staged changes are dropped too.
        resets_index: bool,
    },
    /// Resets the index and leaves the files.
    Unstage,
    /// `git clean`.
    Clean {
        untracked: bool,
        ignored: bool,
        directories: bool,
        /// Nested repositories go too, which takes `-ff`.
        repositories: bool,
    },
    /// Takes files into the index, and so into the next commit.
    Stage {
        untracked: bool,
    },
    Stash {
        untracked: bool,
        ignored: bool,
    },
}

impl How {
    /// Whether files on disk change.
    pub fn touches_files(self) -> bool {
        !matches!(self, Self::Unstage | Self::Stage { .. })
    }

    /// Whether naming a directory reaches all that is in it.
    pub fn is_recursive(self) -> bool {
        !matches!(
            self,
            Self::Create | Self::Overwrite | Self::Delete { recursive: false }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HistoryChange {
    pub dir: String,
    pub change: RefChange,
    pub doubt: Option<Doubt>,
}

/// A change to git's references that can leave commits unreachable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RefChange {
    /// `reference` is a full name, or `HEAD` for the current branch. No `to` deletes it.
    Set {
        reference: String,
        to: Option<String>,
        /// The changes of the dropped commits stay on disk, as with `git reset --soft`.
        keeps_files: bool,
    },
    Amend,
    /// `pop` applies the stash first. No `entry` means all of them.
    DropStash {
        entry: Option<String>,
        pop: bool,
    },
    /// A forced push or a deletion. No `branch` is the current one, and a `*` is a wildcard.
    ForcePush {
        remote: String,
        branch: Option<String>,
        /// What is pushed. A deletion has none.
        source: Option<String>,
    },
}

/// One program that ran.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Run {
    /// What cannot be known of a word is `…`.
    pub argv: Vec<String>,
    pub dir: Option<String>,
    /// If the whole call succeeds, this program did.
    pub decides: bool,
    /// How many of the call's writes came before it.
    pub writes_before: usize,
    pub doubt: Option<Doubt>,
}
