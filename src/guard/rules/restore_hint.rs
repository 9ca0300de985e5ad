//! The `restore` command that a finding offers after a call.

use crate::guard::facts::Aftermath;
use crate::ledger::schema::WorktreeId;
use crate::util::path::RepoPath;
use crate::util::text::shell_word;

/// Up to this many paths are spelled out, so that the rest of the call's work stays as it is.
const MAX_NAMED: usize = 5;

/// The command that puts `files` back, in backticks.
pub(super) fn command(aftermath: &Aftermath<'_>, files: &[(&WorktreeId, &RepoPath)]) -> String {
    let mut words = vec!["hookledger restore".to_owned()];
    if !aftermath.is_at_root {
        words.push(format!(
            "-C {}",
            shell_word(&aftermath.worktree.root().to_string_lossy())
        ));
    }
    words.push(format!("--before {}", aftermath.call.short()));
    if files.len() <= MAX_NAMED {
        for (worktree, path) in files {
            words.push(shell_word(&spell(aftermath.worktree, worktree, path)));
        }
    }
    format!("`{}`", words.join(" "))
}

/// For a write that a rule would have stopped, had the call's words shown it.
pub(super) fn if_unintended(aftermath: &Aftermath<'_>, paths: &[&RepoPath]) -> String {
    let files: Vec<_> = paths
        .iter()
        .map(|path| (aftermath.worktree, *path))
        .collect();
    format!(
        "If that was not intended, {} puts them back.",
        command(aftermath, &files)
    )
}

fn spell(here: &WorktreeId, worktree: &WorktreeId, path: &RepoPath) -> String {
    if worktree != here {
        worktree.absolute(path)
    } else if path.as_str().starts_with('-') {
        format!("./{path}")
    } else {
        path.to_string()
    }
}
