//! Where `HEAD` and the stash stand, and how `HEAD` got there.

use std::time::Duration;

use super::{HeadMark, ObjectId, Repository};
use crate::util::disk;
use crate::util::time::Timestamp;

const MAX_SYMBOLIC_DEPTH: usize = 5;
const MAX_REFLOG_BYTES: u64 = 256 << 10;
/// Without a reflog, a new child of the old `HEAD` counts as just made if it is this young.
const JUST_MADE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Head {
    commit: Option<ObjectId>,
    /// The full name of the reference that was reached last.
    name: String,
}

/// One step of `HEAD`.
pub struct Move {
    pub from: Option<ObjectId>,
    pub to: ObjectId,
    pub reason: String,
}

impl Move {
    /// A commit of what was in the worktree, as opposed to what a pull, a merge or a switch brings.
    pub fn commits_worktree(&self) -> bool {
        ["commit:", "commit (initial)", "commit (amend)"]
            .iter()
            .any(|start| self.reason.starts_with(start))
    }

    pub fn makes_commit(&self) -> bool {
        let action = self.reason.split(':').next().unwrap_or_default();
        ["commit", "revert", "cherry-pick", "am"]
            .iter()
            .any(|start| action.starts_with(start))
            || self.reason.contains(": Merge made by")
    }

    /// A rebase made `to` from a commit with the same subject.
    pub fn is_rebased(&self) -> bool {
        let action = self.reason.split(':').next().unwrap_or_default();
        ["(pick)", "(continue)", "(reword)", "(squash)", "(fixup)"]
            .iter()
            .any(|end| action.ends_with(end))
    }
}

impl Repository {
    fn follow(&self, name: &str) -> Head {
        let read = |kind| {
            let store = match self.dirs.own == self.dirs.common {
                true => gix_ref::file::Store::at(self.dirs.own.clone(), kind),
                false => gix_ref::file::Store::for_linked_worktree(
                    self.dirs.own.clone(),
                    self.dirs.common.clone(),
                    kind,
                ),
            };
            let mut name = name.to_owned();
            for _ in 0..MAX_SYMBOLIC_DEPTH {
                match store
                    .try_find(name.as_str())
                    .ok()?
                    .map(|reference| reference.target)
                {
                    Some(gix_ref::Target::Symbolic(next)) => name = next.as_bstr().to_string(),
                    Some(gix_ref::Target::Object(id)) => {
                        return Some(Head {
                            commit: Some(ObjectId(id)),
                            name,
                        });
                    }
                    None => break,
                }
            }
            Some(Head { commit: None, name })
        };
        if self.dirs.common.join("reftable").is_dir() {
            return self.follow_with_git(name);
        }
        read(gix_hash::Kind::Sha1)
            .or_else(|| read(gix_hash::Kind::Sha256))
            .unwrap_or_default()
    }

    /// The libraries do not read the reftable format.
    fn follow_with_git(&self, name: &str) -> Head {
        let lines = self
            .git_lines(&["rev-parse", name, "--symbolic-full-name", name, "--"])
            .unwrap_or_default();
        Head {
            commit: lines
                .first()
                .and_then(|line| ObjectId::parse(line.as_bytes())),
            name: lines.get(1).cloned().unwrap_or_default(),
        }
    }

    fn head(&self) -> &Head {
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
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        marks
            .into_iter()
            .find(|(file, _)| self.dirs.own.join(file).exists())
            .map(|(_, name)| name)
    }

    pub(super) fn mark(&self) -> HeadMark {
        let may_have_stash = ["logs/refs/stash", "reftable"]
            .iter()
            .any(|file| self.dirs.common.join(file).exists());
        HeadMark {
            commit: self.head_commit(),
            stash: may_have_stash
                .then(|| self.follow("refs/stash").commit)
                .flatten(),
            reflog_length: self
                .dirs
                .own
                .join("logs/HEAD")
                .metadata()
                .map_or(0, |meta| meta.len()),
        }
    }

    /// The steps that `HEAD` took from one mark to the other.
    pub fn moves(&self, old: &HeadMark, new: &HeadMark, now: Timestamp) -> Vec<Move> {
        if new.reflog_length == 0 {
            let commit = new
                .commit
                .filter(|_| new.commit != old.commit)
                .and_then(|id| self.commit(id));
            let made = commit.filter(|commit| {
                commit.parents == old.commit.as_slice() && now.since(commit.at) < JUST_MADE
            });
            return made
                .map(|commit| Move {
                    from: old.commit,
                    to: commit.id,
                    reason: "commit:".into(),
                })
                .into_iter()
                .collect();
        }
        let start = old
            .reflog_length
            .max(new.reflog_length.saturating_sub(MAX_REFLOG_BYTES));
        let read = || {
            disk::read_range(
                &disk::open_regular(&self.dirs.own.join("logs/HEAD"))?.0,
                start,
                new.reflog_length,
            )
        };
        let bytes = if start < new.reflog_length {
            read().unwrap_or_default()
        } else {
            Vec::new()
        };
        let lines = gix_ref::file::log::iter::forward(&bytes).flatten();
        lines
            .filter_map(|line| {
                let (from, to) = (
                    ObjectId::parse(line.previous_oid),
                    ObjectId::parse(line.new_oid)?,
                );
                Some(Move {
                    from,
                    to,
                    reason: line.message.to_string(),
                })
            })
            .collect()
    }
}
