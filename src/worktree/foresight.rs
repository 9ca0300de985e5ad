//! What must be known of a repository to foresee what a git command would do in it.

use std::time::Duration;

use gix_index::entry::Mode;

use super::{ObjectId, Repository};
use crate::util::deadline::Deadline;
use crate::util::path::RepoPath;

const LOOKUP_TIME_LIMIT: Duration = Duration::from_secs(1);

impl Repository {
    /// The commit that `git checkout NAME` would take, if that can be told in a moment.
    pub fn commit_named(&self, name: &str) -> Option<ObjectId> {
        if name == "HEAD" {
            return self.head_commit();
        }
        // The name comes from the agent, and must not reach git as an option.
        if name.starts_with('-') {
            return None;
        }

        let candidates = [name.to_owned(), format!("refs/remotes/origin/{name}")];
        candidates
            .iter()
            .find_map(|name| self.commits_at(name).pop())
    }

    /// The commits at which the local branches stand.
    pub fn branch_tips(&self) -> Vec<ObjectId> {
        self.commits_at("--branches")
    }

    /// Whether a remote has every commit of its branches and of `HEAD`, and there is no stash.
    pub fn is_all_pushed(&self) -> bool {
        let only_here = [
            "HEAD",
            "--branches",
            "--glob=refs/stas[h]",
            "--not",
            "--remotes",
        ];
        let commits = self.rev_list(&only_here, Deadline::after(LOOKUP_TIME_LIMIT));
        commits.is_ok_and(|commits| commits.is_some_and(|commits| commits.is_empty()))
    }

    fn commits_at(&self, revision: &str) -> Vec<ObjectId> {
        match self.rev_list(&[revision, "--no-walk"], Deadline::after(LOOKUP_TIME_LIMIT)) {
            Ok(Some(commits)) => commits,
            Ok(None) | Err(_) => Vec::new(),
        }
    }

    pub fn submodule_paths(&self) -> Vec<RepoPath> {
        let Some(index) = self.index() else {
            return Vec::new();
        };
        let links = index
            .entries()
            .iter()
            .filter(|entry| entry.mode == Mode::COMMIT);
        links
            .map(|entry| RepoPath::from_bytes(entry.path(index)))
            .collect()
    }

    /// Whether the index has the sides of a conflict for `path`, a path of the worktree.
    pub fn is_in_conflict(&self, path: &RepoPath) -> bool {
        let Some(index) = self.index() else {
            return false;
        };
        let range = index.entry_range((*self.inner(path).bytes()).into());
        let entries = &index.entries()[range.unwrap_or_default()];
        entries.iter().any(|entry| entry.stage_raw() != 0)
    }
}
