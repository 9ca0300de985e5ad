//! Between the shell analysis and the journal: an intent as it is stored, and its targets back.

use super::intent::Intent;
use crate::ledger::schema::{Call, GitStatus, PathFilter, PathGlob, PathSet};
use crate::shell::{Filter, Glob, How, Status, Target, Write};
use crate::util::redact::redact;
use crate::worktree::Worktree;

/// Of a command that names more, the scan finds the rest.
const MAX_STORED_TARGETS: usize = 64;

impl Intent {
    /// The record of the call as it opens in `worktree`.
    pub fn call_record(&self, worktree: &Worktree) -> Call {
        let limit = if self.is_shell() {
            MAX_STORED_TARGETS
        } else {
            usize::MAX
        };
        let mut call = Call {
            worktree: worktree.id.clone(),
            command: self.command.clone(),
            writes: Vec::new(),
            removes: Vec::new(),
            directories: Vec::new(),
            commits: self.effects.commits,
            open_ended: self.effects.may_write || self.effects.writes.len() > limit,
        };

        let stored = self
            .effects
            .writes
            .iter()
            .filter(|write| is_worth_storing(write, worktree));
        for write in stored.take(limit) {
            let list = match write.how {
                How::Create => &mut call.directories,
                How::Edit | How::Overwrite => &mut call.writes,
                _ => &mut call.removes,
            };
            list.push(to_stored(&write.target));
        }
        call
    }
}

fn is_worth_storing(write: &Write, worktree: &Worktree) -> bool {
    let root = write.path();
    let may_reach_worktree = root.starts_with(&worktree.root) || worktree.root.starts_with(root);
    // An operand that was mistaken for a path must not carry a secret into the journal.
    let has_no_secret =
        || serde_json::to_string(&write.target).is_ok_and(|json| redact(&json) == json);
    // A write in doubt hardly happens, and must not make the call the author of a change.
    write.doubt.is_none() && write.how.touches_files() && may_reach_worktree && has_no_secret()
}

fn to_stored(target: &Target) -> PathSet {
    let glob = target.glob.clone().map(|glob| match glob {
        Glob::Shell(pattern) => PathGlob::Shell(pattern),
        Glob::Git(pattern) => PathGlob::Git(pattern),
    });
    let filter = target.filter.clone().map(|filter| PathFilter {
        any_of: filter.any_of,
        none_of: filter.none_of,
        max_depth: filter.max_depth,
        is_dir: filter.is_dir,
        status: filter.status.map(|status| match status {
            Status::Tracked => GitStatus::Tracked,
            Status::Untracked => GitStatus::Untracked,
        }),
    });
    PathSet {
        root: target.root.clone(),
        glob,
        filter: filter.map(Box::new),
    }
}

/// The target that a stored set stands for, which can be matched against paths.
pub(super) fn from_stored(set: &PathSet) -> Target {
    let glob = set.glob.clone().map(|glob| match glob {
        PathGlob::Shell(pattern) => Glob::Shell(pattern),
        PathGlob::Git(pattern) => Glob::Git(pattern),
    });
    let filter = set.filter.clone().map(|filter| Filter {
        any_of: filter.any_of,
        none_of: filter.none_of,
        max_depth: filter.max_depth,
        is_dir: filter.is_dir,
        status: filter.status.map(|status| match status {
            GitStatus::Tracked => Status::Tracked,
            GitStatus::Untracked => Status::Untracked,
        }),
    });
    Target {
        root: set.root.clone(),
        glob,
        filter: filter.map(Box::new),
    }
}
