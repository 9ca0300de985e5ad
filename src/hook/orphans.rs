//! Which commits and stashes a call would leave unreachable. This asks git, so it runs before the lock.

use std::path::Path;

use crate::changes::Files;
use crate::guard::{Hazard, Orphan};
use crate::ledger::{Actor, Author};
use crate::shell::{HistoryChange, RefChange};
use crate::util::path::{RepoPath, resolve};
use crate::util::time::Timestamp;
use crate::worktree::{ObjectId, Repository, Worktree, WorktreeId};

const MAX_COMMITS: &str = "--max-count=100";

struct Candidate {
    orphan: Orphan,
    at: Timestamp,
    /// The files whose changes would go with it; none if they stay in the worktree or in a new commit.
    takes: Vec<RepoPath>,
}

#[derive(Default)]
pub(super) struct Losses {
    candidates: Vec<Candidate>,
    pub hazards: Vec<Hazard>,
}

impl Losses {
    /// Of the `changes` that happen in `worktree` itself.
    pub fn of(worktree: &Worktree, changes: &[HistoryChange]) -> Self {
        let mut losses = Self::default();
        for HistoryChange { dir, change } in changes {
            let dir = resolve(Path::new(dir));
            let is_here =
                Worktree::containing(&dir).is_some_and(|holder| worktree.includes(&holder));
            let Some(repository) = worktree
                .relative(&dir)
                .filter(|_| is_here)
                .and_then(|dir| worktree.repository_at(&dir))
            else {
                continue;
            };
            let (is_stash, is_applied) = (
                matches!(change, RefChange::DropStash { .. }),
                matches!(change, RefChange::DropStash { pop: true, .. }),
            );
            for commit in losses
                .unreachable(&repository, change)
                .into_iter()
                .filter_map(|id| repository.commit(id))
            {
                let keeps_files = is_applied
                    || matches!(
                        change,
                        RefChange::Amend
                            | RefChange::Set {
                                keeps_files: true,
                                ..
                            }
                            | RefChange::ForcePush { .. }
                    );
                let changed = |from, to| {
                    if keeps_files {
                        Vec::new()
                    } else {
                        repository.changed_between(from, Some(to))
                    }
                };
                let untracked = commit
                    .parents
                    .get(2)
                    .filter(|_| is_stash)
                    .map(|id| changed(None, *id));
                let takes = [
                    changed(commit.parents.first().copied(), commit.id),
                    untracked.unwrap_or_default(),
                ]
                .concat();
                let orphan = Orphan {
                    id: commit.id,
                    subject: commit.subject,
                    maker: None,
                    holds_others_work: false,
                    is_stash,
                    is_applied,
                };
                losses.candidates.push(Candidate {
                    orphan,
                    at: commit.at,
                    takes,
                });
            }
        }
        losses
    }

    fn unreachable(&mut self, repository: &Repository, change: &RefChange) -> Vec<ObjectId> {
        let list = |args: &[&str]| -> Vec<ObjectId> {
            // A revision that does not exist makes the command itself fail too.
            let lines = repository
                .git_lines(&[&["rev-list", MAX_COMMITS], args, &["--"]].concat())
                .unwrap_or_default();
            lines
                .iter()
                .filter_map(|line| ObjectId::parse(line.as_bytes()))
                .collect()
        };
        let only_on = |reference: &str, kept: Option<&str>| {
            let current = repository
                .branch()
                .filter(|_| reference == "HEAD")
                .map(|branch| format!("refs/heads/{branch}"));
            let reference = current.as_deref().unwrap_or(reference);
            if [Some(reference), kept]
                .into_iter()
                .flatten()
                .any(|revision| revision.starts_with('-'))
            {
                return Vec::new();
            }
            list(
                &[
                    &[
                        reference,
                        "--not",
                        &format!("--exclude={reference}"),
                        "--exclude=refs/remotes/*/HEAD",
                        "--glob=refs/*",
                    ],
                    kept.as_slice(),
                ]
                .concat(),
            )
        };
        match change {
            RefChange::Set { reference, to, .. } => only_on(reference, to.as_deref()),
            RefChange::Amend => only_on("HEAD", Some("HEAD^@")),
            RefChange::DropStash { entry, .. } => {
                let index = entry.as_ref().map(|entry| {
                    entry
                        .trim_start_matches("stash@{")
                        .trim_end_matches('}')
                        .parse()
                        .unwrap_or(0)
                });
                let stashes = list(&["--walk-reflogs", "refs/stash"])
                    .into_iter()
                    .enumerate();
                stashes
                    .filter(|(position, _)| index.is_none_or(|index| index == *position))
                    .map(|(_, id)| id)
                    .collect()
            }
            RefChange::ForcePush {
                remote,
                branch,
                source,
            } => {
                let Some(branch) = branch.as_deref().or(repository.branch()) else {
                    return Vec::new();
                };
                let default = repository.default_branch(remote);
                if branch == "*"
                    || default
                        .as_deref()
                        .map_or(matches!(branch, "main" | "master"), |default| {
                            default == branch
                        })
                {
                    let name = if branch == "*" {
                        default.as_deref().unwrap_or("main")
                    } else {
                        branch
                    };
                    self.hazards
                        .push(Hazard::ForcePush(crate::util::text::one_line(
                            &format!("{remote}/{name}"),
                            80,
                        )));
                    return Vec::new();
                }
                let pushed_over = format!("refs/remotes/{remote}/{branch}");
                let mut lost = only_on(&pushed_over, source.as_deref());
                if let Some(source) = source.as_ref().filter(|_| !lost.is_empty()) {
                    // A commit that was only rebased lives on.
                    let without_twin = list(&[
                        "--cherry-pick",
                        "--right-only",
                        &format!("{source}...{pushed_over}"),
                    ]);
                    lost.retain(|id| without_twin.contains(id));
                }
                lost
            }
        }
    }

    /// Those that are not `actor`'s own. Nor is one of its own in which it saved others' work that is now nowhere else.
    pub fn orphans(self, files: &Files, worktree: &WorktreeId, actor: &Actor) -> Vec<Orphan> {
        let judge = |Candidate { orphan, at, takes }| {
            let made = files.commits.iter().rev().find(|(id, ..)| *id == orphan.id);
            let is_back =
                |path: &RepoPath| orphan.is_stash && files.uncommitted(worktree, path).is_some();
            let loses_others_work = made.is_some_and(|(.., holds_others_work)| {
                *holds_others_work && !takes.iter().all(is_back)
            });
            let maker = made.map(|(_, maker, _)| Author {
                actor: maker.clone(),
                changed: at,
                uncertain: false,
            });
            let is_own = maker.as_ref().is_some_and(|maker| maker.is(actor));
            (!is_own || loses_others_work).then_some(Orphan {
                maker: maker.filter(|_| !is_own),
                holds_others_work: is_own,
                ..orphan
            })
        };
        self.candidates.into_iter().filter_map(judge).collect()
    }
}
