//! What follows from a check's declaration: its key, its kind, and the files that it is about.

use super::recognise::recognise;
use crate::ledger::schema::CheckKind;
use crate::settings::Check;
use crate::shell::{self, Dirs, Run};
use crate::util::path::RepoPath;
use crate::util::text::{is_listed, shell_word};
use crate::util::{fingerprint, glob};
use crate::worktree::Worktree;

/// In a check's command, this stands for the files that the check is about.
pub(super) const FILES: &str = "{files}";

const DOCUMENT_EXTENSIONS: &str = "md mdx markdown rst adoc txt pdf png jpg jpeg gif";
const DOCUMENT_NAMES: &str =
    "README LICENSE LICENCE COPYING NOTICE AUTHORS CHANGELOG CODEOWNERS LICENSE-MIT LICENSE-APACHE";
/// Files whose names begin like this look like documents, but a build reads them.
const BUILD_TEXTS: [&str; 3] = ["requirements", "constraints", "CMakeLists"];
/// Tests read the documents in these.
const FIXTURE_DIRS: &str = "fixtures testdata snapshots";

/// Identifies a check by its command, so that its evidence lapses when the command changes.
pub fn key_of(check: &Check) -> u32 {
    fingerprint(check.run.trim()) as u32
}

/// The programs that the check's command runs.
pub(super) fn runs_of(check: &Check, worktree: &Worktree) -> Vec<Run> {
    let root = worktree.root.to_string_lossy();
    let dirs = Dirs {
        cwd: &root,
        user_home: None,
        top: &root,
    };
    shell::analyze(&check.run, dirs).runs
}

pub(super) fn kind_of(check: &Check, worktree: &Worktree) -> Option<CheckKind> {
    runs_of(check, worktree)
        .iter()
        .filter_map(|run| recognise(&run.argv))
        .map(|recognised| recognised.kind)
        .min()
}

pub fn takes_files(check: &Check) -> bool {
    check.run.contains(FILES)
}

/// What an agent is asked to run. Only `hookledger check` can fill in [`FILES`].
pub fn command_for_agent(check: &Check) -> String {
    if takes_files(check) {
        format!("hookledger check --changed {}", shell_word(&check.name))
    } else {
        check.run.trim().to_owned()
    }
}

/// Whether a change to `path` calls for `check`.
pub fn is_about(check: &Check, path: &RepoPath) -> bool {
    if check.paths.is_empty() {
        is_code(path)
    } else {
        glob::matches_any(&check.paths, path)
    }
}

/// Whether `path` is anything but a document that only people read.
pub fn is_code(path: &RepoPath) -> bool {
    let name = path.name();
    let is_document = is_listed(DOCUMENT_EXTENSIONS, &path.extension().to_lowercase())
        || is_listed(DOCUMENT_NAMES, name);
    if !is_document {
        return true;
    }

    let mut components = path.as_str().split('/');
    let is_fixture = components.any(|dir| is_listed(FIXTURE_DIRS, dir));
    is_fixture || BUILD_TEXTS.iter().any(|start| name.starts_with(start))
}
