//! Asking the `git` program about revisions, which is rare and needs its full syntax.
//!
//! Hooks run outside the sandbox, so only plumbing that starts no other program is used, and
//! never a `git` that an agent could have put on `PATH`.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{ObjectId, Repository, Worktree, git_env};
use crate::util::child::{self, ChildEnding, Job};
use crate::util::deadline::Deadline;
use crate::util::env;
use crate::util::path::{RepoPath, is_temporary, resolve};

const MAX_LISTED_COMMITS: &str = "--max-count=100";
const REV_LIST_TIME_LIMIT: Duration = Duration::from_secs(5);
const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// The first `program` on `PATH` that an agent cannot have written. It lies in no temporary
/// directory, and in no worktree of `workspace` or of the directory where the host started us.
pub fn trusted_program(program: &str, workspace: &Path) -> Option<PathBuf> {
    let started_in = std::env::current_dir().unwrap_or_else(|_| workspace.into());
    let mut writable = vec![workspace.to_owned()];
    writable.extend(Worktree::at(workspace).siblings());
    writable.extend(Worktree::around(&started_in).siblings());
    // A session that began in `/` must not rule out every program.
    writable.retain(|dir| dir.parent().is_some());

    let is_writable =
        |path: &Path| is_temporary(path) || writable.iter().any(|dir| path.starts_with(dir));
    env::programs(program)
        .find(|path| path.is_absolute() && !is_writable(path) && !is_writable(&resolve(path)))
}

impl Repository {
    fn git_command(&self, args: &[impl AsRef<OsStr>]) -> Result<Command> {
        // For a submodule, the whole worktree around it is within the agent's reach.
        let depth = self.prefix.lineage().count() - 1;
        let workspace = self.root.ancestors().nth(depth).unwrap_or(&self.root);
        let mut command =
            Command::new(trusted_program("git", workspace).context("git is not on PATH")?);

        command.args([
            "--no-pager",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "protocol.allow=never",
        ]);
        command
            .args(args)
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear();
        if let Some(path) = env::get(env::PATH) {
            command.env(env::PATH, path);
        }
        command.envs(git_env::settings_variables());
        if let Some(git_dir) = git_env::git_dir_of(&self.root) {
            command.env(git_env::DIR, git_dir);
            command.env(git_env::WORK_TREE, &self.root);
        }
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
        ]);
        Ok(command)
    }

    /// What `git ARGS` prints.
    pub fn git(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        output_of(self.start_git(args, Stdio::null())?)
    }

    /// For a command that reads all of `input` before it prints much.
    pub(super) fn git_with_input(
        &self,
        args: &[impl AsRef<OsStr>],
        input: &[u8],
    ) -> Result<Vec<u8>> {
        let mut git = self.start_git(args, Stdio::piped())?;
        if let Some(mut pipe) = git.stdin.take() {
            // If git has stopped reading, its own message says why.
            let _ = pipe.write_all(input);
        }
        output_of(git)
    }

    fn start_git(&self, args: &[impl AsRef<OsStr>], stdin: Stdio) -> Result<Child> {
        let mut command = self.git_command(args)?;
        command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().context("cannot run git")
    }

    /// Starts `git blame`, which may run a filter and so is never for a hook. The result waits for
    /// it, and gives the commit of each committed line by its number.
    pub fn start_blame(
        &self,
        path: &RepoPath,
    ) -> impl FnOnce() -> HashMap<usize, ObjectId> + use<> {
        let mut args = ["blame", "--incremental", "-w", "--no-textconv", "--"]
            .map(OsString::from)
            .to_vec();
        args.push(self.inner(path).under(Path::new("")).into());
        let git = self.start_git(&args, Stdio::null());

        // It fails for a file that git does not have, and then no line has a commit.
        move || {
            let printed = git.and_then(output_of).unwrap_or_default();
            let mut commits = HashMap::new();
            for (commit, lines) in String::from_utf8_lossy(&printed)
                .lines()
                .filter_map(blamed_lines)
            {
                commits.extend(lines.map(|line| (line, commit)));
            }
            commits
        }
    }

    pub fn git_lines(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
        let output = self.git(args)?;
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// The first commits that `git rev-list ARGS` lists. `None` if a revision does not exist.
    pub fn rev_list(&self, args: &[&str], deadline: Deadline) -> Result<Option<Vec<ObjectId>>> {
        let command =
            self.git_command(&[&["rev-list", MAX_LISTED_COMMITS], args, &["--"]].concat())?;
        let job = Job {
            input: None,
            timeout: deadline.allow(REV_LIST_TIME_LIMIT),
            cancelled: &AtomicBool::new(false),
            keep_bytes: MAX_OUTPUT_BYTES,
        };
        let ended = child::run(command, job).context("cannot run git")?;

        // The environment is cleared, so git's messages are in English.
        let complaint = String::from_utf8_lossy(&ended.stderr);
        match ended.ending {
            ChildEnding::Exited(Some(0)) => {
                let lines = ended.stdout.split(|byte| *byte == b'\n');
                Ok(Some(lines.filter_map(ObjectId::parse).collect()))
            }
            ChildEnding::Exited(_) if complaint.starts_with("fatal: bad revision") => Ok(None),
            ChildEnding::Exited(_) => bail!("`git rev-list` failed: {}", complaint.trim()),
            ChildEnding::TimedOut | ChildEnding::Cancelled => {
                bail!("`git rev-list` did not answer in time")
            }
        }
    }
}

fn output_of(git: Child) -> Result<Vec<u8>> {
    let output = git.wait_with_output().context("cannot run git")?;
    ensure!(
        output.status.success(),
        "git failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

/// Reads `COMMIT OLD_LINE LINE COUNT`. `git blame` prints other lines between those.
fn blamed_lines(entry: &str) -> Option<(ObjectId, Range<usize>)> {
    let words: Vec<&str> = entry.split(' ').collect();
    let [commit, _, first, count] = words[..] else {
        return None;
    };
    let first: usize = first.parse().ok()?;
    Some((
        ObjectId::parse(commit.as_bytes())?,
        first..first + count.parse::<usize>().ok()?,
    ))
}
