//! What an `undo` cannot take back, or leaves alone on purpose.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

use super::backed_up::CallsFiles;
use crate::changes::{Change, Turn};
use crate::util::path::{friendly, friendly_from};
use crate::util::text::{code, list};
use crate::worktree::backup::Held;

const SHOWN_PATHS: usize = 5;
const SHOWN_COMMAND_BYTES: usize = 60;
/// A command with all the words of one of these has changed something on another machine.
const PUBLISHING: [&[&str]; 9] = [
    &["git", "push"],
    &["jj", "push"],
    &["docker", "push"],
    &["gh", "create"],
    &["gh", "merge"],
    &["terraform", "apply"],
    &["kubectl", "apply"],
    &["publish"],
    &["deploy"],
];

#[derive(Serialize)]
pub struct Leftover {
    pub what: String,
    pub why: String,
}

impl Leftover {
    pub(super) fn new(what: impl Display, why: impl Into<String>) -> Self {
        Self {
            what: what.to_string(),
            why: why.into(),
        }
    }
}

pub(super) fn uncertain<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Leftover> {
    let paths: BTreeSet<_> = changes.map(|change| &change.path).collect();
    let why = "the user may have changed it while a command ran; name it to take it back";
    paths
        .into_iter()
        .map(|path| Leftover::new(path, why))
        .collect()
}

pub(super) fn in_other_worktrees<'a>(changes: impl Iterator<Item = &'a Change>) -> Vec<Leftover> {
    let roots: BTreeSet<_> = changes.map(|change| change.worktree.root()).collect();
    let why = "it changed files in this worktree too; run `hookledger undo` there";
    roots
        .into_iter()
        .map(|root| Leftover::new(friendly(root), why))
        .collect()
}

pub(super) fn beyond_files(turn: &Turn) -> Vec<Leftover> {
    let mut leftovers = Vec::new();
    if !turn.commits.is_empty() {
        let ids = list(turn.commits.iter().map(|id| id.short()), SHOWN_PATHS);
        let why = "it stays in git, and the files now differ from it";
        leftovers.push(Leftover::new(format!("commit {ids}"), why));
    }

    for (id, command) in &turn.calls {
        let Some(command) = command else { continue };
        let shown = code(command, SHOWN_COMMAND_BYTES);
        if has_words(command, &PUBLISHING) {
            leftovers.push(Leftover::new(
                shown,
                "what has left this machine stays there",
            ));
        } else if turn.head_moves.contains(id) {
            let why = format!(
                "it moved HEAD; `hookledger restore --before {}` puts the files back",
                id.short()
            );
            leftovers.push(Leftover::new(shown, why));
        } else if turn.commits.is_empty()
            && has_words(command, &[&["git", "add"], &["hookledger", "stage"]])
        {
            leftovers.push(Leftover::new(
                shown,
                "what it staged is still in git's index",
            ));
        }
    }
    leftovers
}

/// Whether one simple command of the line has all the words of one of `sets`.
fn has_words(command: &str, sets: &[&[&str]]) -> bool {
    command.split(['&', ';', '|', '\n']).any(|simple| {
        // What is quoted is a message, not a command.
        let unquoted = simple.split(['"', '\'']).next().unwrap_or_default();
        let words: Vec<&str> = unquoted.split_whitespace().collect();
        sets.iter()
            .any(|set| set.iter().all(|word| words.contains(word)))
    })
}

/// The files of backups that were not kept, or that have changed again since their call.
pub(super) fn in_backups(files: &CallsFiles, root: &Path) -> Vec<Leftover> {
    let mut leftovers = Vec::new();
    let mut calls = Vec::new();
    for (backup, file) in files
        .iter()
        .filter(|(backup, file)| !backup.is_as_call_left_it(file))
    {
        let path = friendly_from(root, &file.path());
        let call = &backup.summary.call;
        if file.held == Held::Nowhere {
            leftovers.push(Leftover::new(path, "it was not kept"));
        } else if !file.is_dir() && !calls.contains(&call) {
            calls.push(call);
            let why = format!(
                "it has changed again since; `hookledger restore --before {}` puts it back whole",
                call.short()
            );
            leftovers.push(Leftover::new(path, why));
        }
    }
    leftovers
}

/// For a `redo`: the files that a turn deleted and `undo` put back from a backup.
pub(super) fn not_deleted_again(files: &CallsFiles, root: &Path) -> Option<Leftover> {
    let files = files.iter().filter(|(_, file)| file.is_kept_file());
    let paths: Vec<String> = files
        .map(|(_, file)| friendly_from(root, &file.path()))
        .collect();
    let why = "it came back from a backup, and redo does not delete such files again";
    (!paths.is_empty()).then(|| Leftover::new(list(&paths, SHOWN_PATHS), why))
}
