//! References and the reflog in the reftable format, which gitoxide does not read, so git is asked.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::git_config::read_small_file;
use super::repository::ResolvedRef;
use super::{HeadMark, Move, ObjectId, Repository};
use crate::util::fingerprint;

/// No more steps than these are asked for, however many `HEAD` has taken.
const MAX_STEPS: u64 = 256;

/// What git last answered, which holds until it writes another table.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct KnownRefs {
    tables: u64,
    head: ResolvedRef,
    pub mark: HeadMark,
}

impl Repository {
    pub(super) fn has_reftable(&self) -> bool {
        *self
            .has_reftable
            .get_or_init(|| self.dirs.common.join("reftable").is_dir())
    }

    /// Where `HEAD` and the stash stand. Git is run only if `known` no longer holds.
    pub(super) fn reftable_refs(&self, known: Option<&KnownRefs>) -> KnownRefs {
        let list_in = |dir: &Path| read_small_file(&dir.join("reftable/tables.list"));
        let tables = fingerprint(&[list_in(&self.dirs.own), list_in(&self.dirs.common)]);

        // An answer with no commit may be that of a git that failed.
        if let Some(known) = known
            && known.tables == tables
            && known.head.commit.is_some()
        {
            self.head.get_or_init(|| known.head.clone());
            return known.clone();
        }

        let count = self.git_lines(&["rev-list", "--walk-reflogs", "--count", "HEAD", "--"]);
        let count = count.ok().and_then(|lines| lines.first()?.parse().ok());
        KnownRefs {
            tables,
            head: self.head().clone(),
            mark: HeadMark {
                commit: self.head_commit(),
                stash: self.follow_with_git("refs/stash").commit,
                reflog_length: count.unwrap_or(0),
            },
        }
    }

    pub(super) fn follow_with_git(&self, name: &str) -> ResolvedRef {
        let lines = self
            .git_lines(&["rev-parse", name, "--symbolic-full-name", name, "--"])
            .unwrap_or_default();
        ResolvedRef {
            commit: lines
                .first()
                .and_then(|line| ObjectId::parse(line.as_bytes())),
            name: lines.get(1).cloned().unwrap_or_default(),
        }
    }

    /// Here the length of a reflog is the number of its entries.
    pub(super) fn reftable_moves(&self, old: &HeadMark, new: &HeadMark) -> Vec<Move> {
        let steps = new.reflog_length.saturating_sub(old.reflog_length);
        if steps == 0 {
            return Vec::new();
        }

        let limit = format!("--max-count={}", steps.min(MAX_STEPS));
        // Only `git log` gives the reasons. Checking signatures would run a program.
        let args = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H %gs",
            &limit,
            "HEAD",
            "--",
        ];
        let lines = self.git_lines(&args).unwrap_or_default();

        // The newest step comes first.
        let mut moves = Vec::new();
        let mut from = old.commit;
        for line in lines.iter().rev() {
            if let Some((id, reason)) = line.split_once(' ')
                && let Some(to) = ObjectId::parse(id.as_bytes())
            {
                let reason = reason.to_owned();
                moves.push(Move { from, to, reason });
                from = Some(to);
            }
        }
        moves
    }
}
