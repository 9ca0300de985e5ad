//! Asking the `git` program about revisions, which is rare and needs its full syntax.
//!
//! Hooks run outside the sandbox, so only plumbing that starts no other program is used, and
//! never a `git` that an agent could have put on `PATH`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Content, Repository, Worktree};
use crate::util::env;
use crate::util::path::{RepoPath, is_temporary, resolve};

/// The first `program` on `PATH` that lies in no temporary directory, and in no worktree of
/// `workspace` or of the directory where the host started us.
pub fn trusted_program(program: &str, workspace: &Path) -> Option<PathBuf> {
    let session = Worktree::around(&std::env::current_dir().unwrap_or_else(|_| workspace.into()));
    let writable = [
        Worktree::at(workspace).siblings(),
        session.siblings(),
        vec![workspace.to_owned()],
    ]
    .concat();
    let is_writable = |path: &Path| {
        is_temporary(path)
            || writable
                .iter()
                .any(|dir| dir.parent().is_some() && path.starts_with(dir))
    };
    env::programs(program)
        .find(|path| path.is_absolute() && !is_writable(path) && !is_writable(&resolve(path)))
}

impl Repository {
    /// What `git ARGS` prints.
    pub fn git(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<Vec<u8>> {
        let workspace = self
            .root
            .ancestors()
            .nth(self.prefix.lineage().count() - 1)
            .unwrap_or(&self.root);
        let output = Command::new(trusted_program("git", workspace).context("git is not on PATH")?)
            .args([
                "--no-pager",
                "-c",
                "core.fsmonitor=false",
                "-c",
                "protocol.allow=never",
            ])
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(
                [env::HOME, env::PATH, env::XDG_CONFIG_HOME]
                    .iter()
                    .filter_map(|name| Some((name, env::get(name)?))),
            )
            .envs([
                ("GIT_OPTIONAL_LOCKS", "0"),
                ("GIT_NO_LAZY_FETCH", "1"),
                ("GIT_ALLOW_PROTOCOL", "none"),
            ])
            .stdin(Stdio::null())
            .output()?;
        ensure!(
            output.status.success(),
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }

    /// A committed file as `git checkout` would write it, where that is not simply the blob.
    /// This runs the repository's smudge filters, so it is never for a hook.
    pub fn filtered_blob(&self, path: &RepoPath, content: &Content) -> Option<Vec<u8>> {
        let is_filtered = !content.is_symlink()
            && (self.config().converts_line_ends || self.config().has_filters);
        let path = OsString::from_vec([b"--path=", &*self.inner(path).bytes()].concat());
        is_filtered.then(|| {
            self.git(&[
                "cat-file".into(),
                "--filters".into(),
                path,
                content.blob.to_string().into(),
            ])
            .ok()
        })?
    }

    pub fn git_lines(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.git(args)?)
            .lines()
            .map(str::to_owned)
            .collect())
    }
}
