//! What a tool call would do, as far as its words say, with its paths resolved against the disk.

use super::analysis;
use super::expand::files_reached;
use crate::host::{ExternalCall, Tool};
use crate::shell::{Effects, How, Run, Write};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::redact::redact_and_shorten;
use crate::util::text::code;
use crate::worktree::{Stat, Worktree, disposable};

const MAX_COMMAND_BYTES: usize = 600;
/// Stands for the program of a call that runs none that we know of.
const EXTERNAL_PROGRAM: &str = "…";

pub struct Intent {
    pub effects: Effects,
    /// Redacted and shortened. For a tool that may write anything, as a shell may, this describes
    /// the call. `None` for any other tool, and for a patch in a heredoc.
    pub command: Option<String>,
    /// A hash that is equal for a call and its repeat.
    pub identity: u64,
}

impl Intent {
    /// `cwd` is where the call runs, and `worktree` is where its session began.
    pub fn of(tool: &Tool, cwd: &str, worktree: &Worktree) -> Self {
        Self::with_warning(tool, cwd, worktree, &|_| {})
    }

    /// As [`Self::of`]. Before it reads anything that may take long, such as git's references,
    /// `before_slow_work` is told what the call's words alone say.
    pub fn with_warning(
        tool: &Tool,
        cwd: &str,
        worktree: &Worktree,
        before_slow_work: &dyn Fn(&Self),
    ) -> Self {
        let warn = |effects| before_slow_work(&Self::new(tool, effects));
        let mut effects = match tool {
            Tool::Shell(command) => analysis::of_command(command, cwd, worktree, &warn),
            Tool::Edit(writes) => Effects {
                writes: analysis::resolved(writes.clone()),
                ..Effects::default()
            },
            Tool::Read(file) => Effects {
                reads: vec![file.clone()],
                ..Effects::default()
            },
            Tool::External(call) => external_effects(call, worktree),
            Tool::Plan(_) | Tool::Ours | Tool::Other => Effects::default(),
        };
        for write in &mut effects.writes {
            worktree.respell(&mut write.target.root);
        }
        Self::new(tool, effects)
    }

    fn new(tool: &Tool, effects: Effects) -> Self {
        let command = match tool {
            Tool::Shell(command) if !effects.is_only_a_patch() => Some(command),
            Tool::External(call) => Some(&call.description),
            _ => None,
        };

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
                files.extend(files_reached(worktree, root, write));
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

/// Whatever else the call is known to do, it may write any file.
fn external_effects(call: &ExternalCall, worktree: &Worktree) -> Effects {
    let mut effects = match &call.equivalent {
        Some(command) => analysis::of_command(command, &call.dir, worktree, &|_| {}),
        None => Effects::default(),
    };
    effects.may_write = true;
    effects.dirs.push(call.dir.clone());

    let mut argv = vec![EXTERNAL_PROGRAM.to_owned()];
    argv.extend_from_slice(&call.paths);
    effects.runs.push(Run {
        doubt: None,
        argv,
        dir: Some(call.dir.clone()),
        decides: false,
        writes_before: effects.writes.len(),
    });
    effects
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
