//! The `restore` command that a finding offers after a call.

use std::path::{Path, PathBuf};

use crate::guard::facts::Aftermath;
use crate::ledger::schema::WorktreeId;
use crate::util::path::RepoPath;
use crate::util::text::shell_word;

/// Up to this many paths are spelled out, so that the rest of the call's work stays as it is.
const MAX_NAMED: usize = 5;

/// The command that puts the absolute `files` back, in backticks.
pub(super) fn command(aftermath: &Aftermath<'_>, files: &[PathBuf]) -> String {
    let mut words = vec!["hookledger restore".to_owned()];
    if !aftermath.is_at_root {
        words.push(format!(
            "-C {}",
            shell_word(&aftermath.worktree.root().to_string_lossy())
        ));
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
            words.push(shell_word(&spell(aftermath.worktree, file)));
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
        command(aftermath, &files)
    )
}

fn spell(here: &WorktreeId, file: &Path) -> String {
    match RepoPath::within(here.root(), file) {
        None => file.to_string_lossy().into_owned(),
        Some(path) if path.as_str().starts_with('-') => format!("./{path}"),
        Some(path) => path.to_string(),
    }
}
