//! The `restore` command that a finding offers after a call.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::guard::facts::Aftermath;
use crate::ledger::schema::WorktreeId;
use crate::util::path::RepoPath;
use crate::util::text::shell_word;

/// Up to this many paths are spelled out, so that the rest of the call's work stays as it is.
const MAX_NAMED: usize = 5;

/// The command that puts the absolute `files` back, in backticks.
pub(super) fn command(aftermath: &Aftermath<'_>, is_at_root: bool, files: &[PathBuf]) -> String {
    let mut words = vec!["hookledger restore".to_owned()];
    if !is_at_root {
        words.push(format!("-C {}", shell_path(aftermath.worktree.root())));
    }
    words.push(format!("--before {}", aftermath.call.short()));
    if files.len() <= MAX_NAMED {
        // A file needs no word of its own if a directory above it has one.
        let is_below_another = |file: &&PathBuf| {
            files
                .iter()
                .any(|other| other != *file && file.starts_with(other))
        };
        for file in files.iter().filter(|file| !is_below_another(file)) {
            words.push(shell_path(&spell(aftermath.worktree, file)));
        }
    }
    format!("`{}`", words.join(" "))
}

/// For a write that a rule would have stopped, had the call's words shown it.
pub(super) fn if_unintended(aftermath: &Aftermath<'_>, paths: &[&RepoPath]) -> String {
    let files: Vec<_> = paths
        .iter()
        .map(|path| path.under(aftermath.worktree.root()))
        .collect();
    format!(
        "If that was not intended, {} puts them back.",
        command(aftermath, aftermath.is_at_root, &files)
    )
}

fn spell(here: &WorktreeId, file: &Path) -> PathBuf {
    match file.strip_prefix(here.root()) {
        Err(_) => file.to_owned(),
        Ok(path)
            if path.as_os_str().is_empty() || path.as_os_str().as_bytes().starts_with(b"-") =>
        {
            Path::new(".").join(path)
        }
        Ok(path) => path.to_owned(),
    }
}

/// A name that is not UTF-8, or has a control character in it, is written with escapes.
fn shell_path(path: &Path) -> String {
    match path.to_str() {
        Some(text) if !text.contains(char::is_control) => shell_word(text),
        _ => format!("$'{}'", path.as_os_str().as_bytes().escape_ascii()),
    }
}
