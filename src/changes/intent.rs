//! What a tool call would do, as far as its words say, with its paths resolved against the disk.

use std::path::{Path, PathBuf};

use super::expand::files_reached;
use crate::host::Tool;
use crate::shell::{self, Dirs, Effects, How, Target, Write};
use crate::util::path::{RepoPath, resolve, resolve_parent};
use crate::util::redact::redact_and_shorten;
use crate::util::text::code;
use crate::util::{env, fingerprint};
use crate::worktree::{Stat, Worktree, disposable};

const MAX_COMMAND_BYTES: usize = 600;

pub struct Intent {
    pub effects: Effects,
    /// Redacted and shortened. `None` for any tool but the shell, and for a patch in a heredoc.
    pub command: Option<String>,
    /// A hash that is equal for a call and its repeat.
    pub identity: u64,
}

impl Intent {
    /// `cwd` is where the call runs, and `worktree` is where its session began.
    pub fn of(tool: &Tool, cwd: &str, worktree: &Worktree) -> Self {
        let mut effects = match tool {
            Tool::Shell(command) => {
                let user_home = env::user_home().map(|dir| as_text(&dir));
                let top = worktree.root.to_string_lossy();
                shell::analyze(
                    command,
                    Dirs {
                        cwd,
                        user_home: user_home.as_deref(),
                        top: &top,
                    },
                )
            }
            Tool::Edit(writes) => Effects {
                writes: writes.clone(),
                ..Effects::default()
            },
            Tool::Read(file) => Effects {
                reads: vec![file.clone()],
                ..Effects::default()
            },
            Tool::Plan(_) | Tool::Ours | Tool::Other => Effects::default(),
        };
        let command = match tool {
            Tool::Shell(command) if !effects.is_only_a_patch() => Some(command),
            _ => None,
        };
        effects.writes = std::mem::take(&mut effects.writes)
            .into_iter()
            .flat_map(resolve_write)
            .collect();

        Self {
            identity: fingerprint(&(command, &effects.writes)),
            command: command.map(|command| redact_and_shorten(command, MAX_COMMAND_BYTES)),
            effects,
        }
    }

    pub fn is_shell(&self) -> bool {
        self.command.is_some()
    }

    /// What to call it in a sentence: "`git reset --hard`", or "this edit".
    pub fn subject(&self) -> String {
        match &self.command {
            Some(command) => code(command, 80),
            None => "this edit".into(),
        }
    }

    /// The files of `worktree` that the call would change, whether or not they are uncommitted.
    pub fn files_written(&self, worktree: &Worktree) -> Vec<RepoPath> {
        let mut files = Vec::new();
        for write in self
            .effects
            .writes
            .iter()
            .filter(|write| changes_clean_files(write))
        {
            let root = write.path();
            let Some(path) = worktree.relative(root) else {
                continue;
            };
            if disposable::is_cache_dir(root) {
                continue;
            }
            let stat = Stat::of(root);
            if stat.is_some_and(|stat| stat.is_dir()) {
                files.extend(files_reached(worktree, root, write).files);
            } else if write.target.is_literal() && (stat.is_some() || self.would_create(write)) {
                files.push(path);
            }
        }
        files
    }

    /// Whether `write`, to a path that does not exist, would make a file there.
    fn would_create(&self, write: &Write) -> bool {
        if !matches!(write.how, How::Edit | How::Overwrite) {
            return false;
        }
        let Some(dir) = write.path().parent() else {
            return false;
        };
        // For `cp a b` the analysis names both `b` and `b/a`, which needs `b` to be a directory.
        let dir_is_written_as_file =
            |other: &Write| other.path() == dir && other.how != How::Create;
        let is_ruled_out = self.is_shell()
            && !dir.is_dir()
            && self.effects.writes.iter().any(dir_is_written_as_file);
        !is_ruled_out
    }
}

fn as_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Whether `write` changes a file that matches `HEAD`. Most of git's writes do not.
fn changes_clean_files(write: &Write) -> bool {
    match write.how {
        How::Edit | How::Overwrite | How::Delete { .. } | How::MoveAway => true,
        // `git checkout REV -- FILE` brings another content.
        How::Revert {
            to_index: false, ..
        } => write.target.is_literal() && write.path().is_file(),
        _ => false,
    }
}

/// Resolves symlinks, and finds the repository that a git command works in. A write through a
/// symlink becomes two: one to the link, and one to the file behind it.
fn resolve_write(mut write: Write) -> Vec<Write> {
    if let Some(git) = &mut write.git {
        let dir = resolve(Path::new(&git.dir));
        let top = dir.ancestors().find(|dir| dir.join(".git").exists());
        git.dir = as_text(top.unwrap_or(&dir));
        if git.from_top {
            write.target.root =
                Target::resolve(&git.dir, write.target.root.trim_start_matches('/')).root;
            return vec![write];
        }
    }

    let root = PathBuf::from(&write.target.root);
    let write_at = |path: &Path| {
        let mut moved = write.clone();
        moved.target.root = as_text(path);
        moved
    };
    // A glob or a pathspec acts on what lies in its root, so a symlink there is followed.
    let acts_inside_root = !write.target.is_literal() || (write.git.is_some() && root.is_dir());
    if acts_inside_root {
        return vec![write_at(&resolve(&root))];
    }

    let named = resolve_parent(&root);
    if matches!(write.how, How::Edit | How::Overwrite) && named.is_symlink() {
        vec![write_at(&named), write_at(&resolve(&named))]
    } else {
        vec![write_at(&named)]
    }
}
