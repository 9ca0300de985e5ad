//! Where `HEAD`, the branches and the stash stand.

use gix_ref::file::Store;

use super::repository::ResolvedRef;
use super::{HeadMark, ObjectId, Repository};

const MAX_SYMBOLIC_DEPTH: usize = 5;

/// An operation is under way as long as its file is in git's directory.
struct UnfinishedOperation {
    name: &'static str,
    file: &'static str,
}

#[rustfmt::skip]
const OPERATIONS: &[UnfinishedOperation] = &[
    UnfinishedOperation { name: "rebase", file: "rebase-merge" },
    UnfinishedOperation { name: "rebase", file: "rebase-apply" },
    UnfinishedOperation { name: "merge", file: "MERGE_HEAD" },
    UnfinishedOperation { name: "cherry-pick", file: "CHERRY_PICK_HEAD" },
    UnfinishedOperation { name: "revert", file: "REVERT_HEAD" },
    UnfinishedOperation { name: "bisect", file: "BISECT_LOG" },
];

impl Repository {
    /// A reference that cannot be read has no commit. For `HEAD`, every file then counts as
    /// uncommitted and is kept.
    fn follow(&self, name: &str) -> ResolvedRef {
        if self.has_reftable() {
            return self.follow_with_git(name);
        }

        // Trying both kinds of hash is cheaper than reading git's settings to learn which it is.
        self.follow_in_files(name, gix_hash::Kind::Sha1)
            .or_else(|| self.follow_in_files(name, gix_hash::Kind::Sha256))
            .unwrap_or_default()
    }

    /// `None` if a reference cannot be read with this kind of hash.
    fn follow_in_files(&self, name: &str, kind: gix_hash::Kind) -> Option<ResolvedRef> {
        let own_dir = self.dirs.own.clone();
        let store = if self.dirs.is_linked() {
            Store::for_linked_worktree(own_dir, self.dirs.common.clone(), kind)
        } else {
            Store::at(own_dir, kind)
        };

        let mut name = name.to_owned();
        for _ in 0..MAX_SYMBOLIC_DEPTH {
            let Some(reference) = store.try_find(name.as_str()).ok()? else {
                break;
            };
            match reference.target {
                gix_ref::Target::Symbolic(next) => name = next.as_bstr().to_string(),
                gix_ref::Target::Object(id) => {
                    let commit = Some(ObjectId(id));
                    return Some(ResolvedRef { commit, name });
                }
            }
        }
        Some(ResolvedRef { commit: None, name })
    }

    pub(super) fn head(&self) -> &ResolvedRef {
        self.head.get_or_init(|| self.follow("HEAD"))
    }

    /// `None` before the first commit.
    pub fn head_commit(&self) -> Option<ObjectId> {
        self.head().commit
    }

    /// `None` on a detached `HEAD`.
    pub fn branch(&self) -> Option<&str> {
        self.head().name.strip_prefix("refs/heads/")
    }

    /// The branch that `remote` names as its default, if it is known here.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let name = self.follow(&format!("{prefix}HEAD")).name;
        name.strip_prefix(&prefix)
            .filter(|branch| *branch != "HEAD")
            .map(str::to_owned)
    }

    /// A merge, a rebase or the like that has been begun and not finished.
    pub fn operation(&self) -> Option<&'static str> {
        let is_under_way =
            |operation: &&UnfinishedOperation| self.dirs.own.join(operation.file).exists();
        Some(OPERATIONS.iter().find(is_under_way)?.name)
    }

    /// For a repository whose references are files.
    pub(super) fn mark(&self) -> HeadMark {
        let may_have_stash = self.dirs.common.join("logs/refs/stash").exists();
        let commit = self.head_commit();
        let stash = if may_have_stash {
            self.follow("refs/stash").commit
        } else {
            None
        };

        let reflog_length = self.reflog_path().metadata().map_or(0, |meta| meta.len());
        HeadMark {
            commit,
            stash,
            reflog_length,
        }
    }
}
