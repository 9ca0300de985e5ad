//! How `HEAD` got from one commit to another, as its reflog tells.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{HeadMark, ObjectId, Repository};
use crate::util::disk;
use crate::util::time::Timestamp;

const MAX_REFLOG_BYTES: u64 = 256 << 10;

/// Without a reflog, a new child of the old `HEAD` counts as just made if it is this young.
const JUST_MADE: Duration = Duration::from_secs(60);

/// One step of `HEAD`.
pub struct Move {
    pub from: Option<ObjectId>,
    pub to: ObjectId,
    pub reason: String,
}

impl Move {
    /// Whether it commits what was in the worktree, unlike a pull, a merge or a switch.
    pub fn commits_worktree(&self) -> bool {
        ["commit:", "commit (initial)", "commit (amend)"]
            .iter()
            .any(|start| self.reason.starts_with(start))
    }

    /// Whether it is the `git commit` that ends a merge or a cherry-pick.
    pub fn concludes_merge(&self) -> bool {
        self.reason.starts_with("commit (merge)") || self.reason.starts_with("commit (cherry-pick)")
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
    pub(super) fn reflog_path(&self) -> PathBuf {
        self.dirs.own.join("logs/HEAD")
    }

    /// The steps that `HEAD` took from one mark to the other.
    pub fn moves(&self, old: &HeadMark, new: &HeadMark, now: Timestamp) -> Vec<Move> {
        // Version 0.1.0 did not measure a reftable's reflog.
        let was_unmeasured = self.has_reftable() && old.reflog_length == 0 && old.commit.is_some();
        if new.reflog_length == 0 || was_unmeasured {
            return match self.commit_just_made(old, new, now) {
                Some(step) => vec![step],
                None => Vec::new(),
            };
        }

        if self.has_reftable() {
            return self.reftable_moves(old, new);
        }

        let end = new.reflog_length;
        let start = old.reflog_length.max(end.saturating_sub(MAX_REFLOG_BYTES));
        if start >= end {
            return Vec::new();
        }

        // Git may have expired the reflog since it was measured, and then no step is known.
        let bytes = self.read_reflog(start, end).unwrap_or_default();
        let mut moves = Vec::new();
        for line in gix_ref::file::log::iter::forward(&bytes).flatten() {
            if let Some(to) = ObjectId::parse(line.new_oid) {
                moves.push(Move {
                    from: ObjectId::parse(line.previous_oid),
                    to,
                    reason: line.message.to_string(),
                });
            }
        }
        moves
    }

    fn read_reflog(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let (file, _) = disk::open_regular(&self.reflog_path())?;
        disk::read_range(&file, start, end)
    }

    fn commit_just_made(&self, old: &HeadMark, new: &HeadMark, now: Timestamp) -> Option<Move> {
        if new.commit == old.commit {
            return None;
        }

        let commit = self.commit(new.commit?)?;
        if commit.parents != old.commit.as_slice() || now.since(commit.at) >= JUST_MADE {
            return None;
        }
        Some(Move {
            from: old.commit,
            to: commit.id,
            reason: "commit:".into(),
        })
    }
}
