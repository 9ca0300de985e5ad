//! Which commits and stashes a call would leave unreachable. This asks git, and needs no ledger.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::squashed::is_merged_in_substance;
use crate::changes::Snapshot;
use crate::guard::facts::{HistoryFacts, Orphan, OrphanKind};
use crate::ledger::schema::ObjectId;
use crate::ledger::{Actor, Author};
use crate::shell::{Doubt, Effects, HistoryChange, RefChange};
use crate::util::deadline::Deadline;
use crate::util::glob;
use crate::util::path::{RepoPath, resolve};
use crate::util::text::one_line;
use crate::worktree::{CommitSummary, Repository, Worktree};

#[derive(Default)]
pub struct Unreachable {
    commits: Vec<UnreachableCommit>,
    overwritten_defaults: Vec<String>,
    /// All stashes, the latest first, if the call takes one.
    stashes: Vec<ObjectId>,
    /// The doubt of each change that loses something.
    doubts: Vec<Option<Doubt>>,
    /// Why the list may be incomplete.
    pub failure: Option<anyhow::Error>,
}

struct UnreachableCommit {
    commit: CommitSummary,
    kind: OrphanKind,
    /// The files whose changes would go with it; none if they stay in the worktree or a new commit.
    lost_files: Vec<RepoPath>,
}

impl Unreachable {
    /// By those of a call's changes to history that happen in `worktree`.
    pub fn find(worktree: &Worktree, effects: &Effects, deadline: Deadline) -> Self {
        let mut found = Self::default();
        for HistoryChange { dir, change, doubt } in &effects.history {
            let Some(repository) = repository_at(worktree, Path::new(dir)) else {
                continue;
            };
            if let Some(branch) = overwritten_default(&repository, change) {
                found.overwritten_defaults.push(branch);
                found.doubts.push(doubt.clone());
                continue;
            }
            // An amend with nothing staged changes only the message.
            if *change == RefChange::Amend
                && effects.writes.is_empty()
                && effects.runs.len() == 1
                && !repository.has_staged()
            {
                continue;
            }

            let git = Git {
                repository: &repository,
                deadline,
            };
            match git.commits_lost_by(change) {
                Ok(commits) if commits.is_empty() => {}
                Ok(commits) => {
                    if matches!(change, RefChange::DropStash { .. }) {
                        found.stashes = git.stashes(None).unwrap_or_default();
                    }
                    found.commits.extend(commits);
                    found.doubts.push(doubt.clone());
                }
                Err(error) => found.failure = Some(error),
            }
        }
        found
    }

    /// Adds what the ledger knows of who made each commit.
    pub(super) fn with_makers(&self, snapshot: &Snapshot<'_>, actor: &Actor) -> HistoryFacts {
        let is_uncommitted = |path: &RepoPath| {
            snapshot
                .files
                .uncommitted(&snapshot.project.worktree.id, path)
                .is_some()
        };
        let describe = |unreachable: &UnreachableCommit| {
            let UnreachableCommit {
                commit,
                kind,
                lost_files,
            } = unreachable;
            let made = snapshot.files.made_commit(commit.id);
            // A stash that was applied before it is dropped has given its files back.
            let is_given_back =
                |path: &RepoPath| *kind != OrphanKind::Commit && is_uncommitted(path);
            Orphan {
                id: commit.id,
                subject: commit.subject.clone(),
                kind: *kind,
                maker: made.map(|made| Author {
                    actor: made.maker.clone(),
                    changed: commit.at,
                    uncertain: false,
                }),
                loses_others_work: made.is_some_and(|made| made.holds_others_work)
                    && !lost_files.iter().all(is_given_back),
            }
        };
        let doubts: Option<Vec<Doubt>> = self.doubts.iter().cloned().collect();
        let is_own = |id: &ObjectId| {
            snapshot
                .files
                .made_commit(*id)
                .is_some_and(|made| made.maker.same_owner(actor))
        };
        HistoryFacts {
            own_stash: self.stashes.iter().position(is_own),
            doubt: doubts.and_then(|doubts| doubts.into_iter().next()),
            orphans: self.commits.iter().map(describe).collect(),
            overwritten_defaults: self.overwritten_defaults.clone(),
            failure: self
                .failure
                .as_ref()
                .map(|error| one_line(&format!("{error:#}"), 200)),
        }
    }
}

/// The repository of `worktree` in which a git command in `dir` works, if it works in this one.
fn repository_at(worktree: &Worktree, dir: &Path) -> Option<Rc<Repository>> {
    let dir = resolve(dir);
    if !worktree.includes(&Worktree::containing(&dir)?) {
        return None;
    }
    worktree.repository_at(&worktree.relative(&dir)?)
}

/// The remote's default branch, as `origin/main`, if `change` is a forced push over it.
fn overwritten_default(repository: &Repository, change: &RefChange) -> Option<String> {
    let RefChange::ForcePush { remote, branch, .. } = change else {
        return None;
    };
    let pushed = branch.as_deref().or(repository.branch())?;
    let default = repository.default_branch(remote);
    let candidates = match default.as_deref() {
        Some(default) => vec![default],
        None => vec!["main", "master"],
    };
    let name = candidates
        .into_iter()
        .find(|name| glob::matches_text(pushed, name))?;
    Some(one_line(&format!("{remote}/{name}"), 80))
}

struct Git<'a> {
    repository: &'a Repository,
    deadline: Deadline,
}

impl Git<'_> {
    fn commits_lost_by(&self, change: &RefChange) -> Result<Vec<UnreachableCommit>> {
        let ids = match change {
            RefChange::Set { reference, to, .. } => self.only_on(reference, to.as_deref())?,
            RefChange::Amend => self.only_on("HEAD", Some("HEAD^@"))?,
            RefChange::DropStash { entry, .. } => self.stashes(entry.as_deref())?,
            RefChange::ForcePush {
                remote,
                branch,
                source,
            } => self.pushed_over(remote, branch.as_deref(), source.as_deref())?,
        };
        if matches!(change, RefChange::Set { to: None, .. })
            && is_merged_in_substance(self.repository, &ids)
        {
            return Ok(Vec::new());
        }

        let (kind, files_stay) = match *change {
            RefChange::Set { keeps_files, .. } => (OrphanKind::Commit, keeps_files),
            RefChange::Amend => (OrphanKind::AmendedCommit, true),
            RefChange::ForcePush { .. } => (OrphanKind::Commit, true),
            RefChange::DropStash { pop: true, .. } => (OrphanKind::PoppedStash, true),
            RefChange::DropStash { pop: false, .. } => (OrphanKind::DroppedStash, false),
        };

        let mut commits = Vec::new();
        for id in ids {
            let commit = self
                .repository
                .commit(id)
                .with_context(|| format!("cannot read the commit {}", id.short()))?;
            let lost_files = if files_stay {
                Vec::new()
            } else {
                self.files_of(&commit, kind)
            };
            commits.push(UnreachableCommit {
                commit,
                kind,
                lost_files,
            });
        }
        Ok(commits)
    }

    fn files_of(&self, commit: &CommitSummary, kind: OrphanKind) -> Vec<RepoPath> {
        let mut files = self
            .repository
            .changed_between(commit.parents.first().copied(), Some(commit.id));
        // A stash's third parent holds its untracked files.
        if kind != OrphanKind::Commit
            && let Some(untracked) = commit.parents.get(2)
        {
            files.extend(self.repository.changed_between(None, Some(*untracked)));
        }
        files
    }

    /// The commits that `reference` reaches, and that neither another reference nor `kept` does.
    fn only_on(&self, reference: &str, kept: Option<&str>) -> Result<Vec<ObjectId>> {
        let reference = match self.repository.branch() {
            Some(branch) if reference == "HEAD" => format!("refs/heads/{branch}"),
            _ => reference.to_owned(),
        };
        // These words come from the agent, and must not reach git as options.
        if reference.starts_with('-') || kept.is_some_and(|kept| kept.starts_with('-')) {
            return Ok(Vec::new());
        }
        let not_itself = format!("--exclude={reference}");
        let others = [
            not_itself.as_str(),
            "--exclude=refs/remotes/*/HEAD",
            "--glob=refs/*",
        ];
        self.rev_list(&[&[reference.as_str(), "--not"][..], &others, kept.as_slice()].concat())
    }

    /// The stash that `entry` names, as `stash@{2}` or `2`, or else all of them.
    fn stashes(&self, entry: Option<&str>) -> Result<Vec<ObjectId>> {
        let all = self.rev_list(&["--walk-reflogs", "refs/stash"])?;
        let Some(entry) = entry else {
            return Ok(all);
        };
        let index = entry
            .trim_start_matches("stash@{")
            .trim_end_matches('}')
            .parse()
            .unwrap_or(0);
        Ok(all.into_iter().skip(index).take(1).collect())
    }

    fn pushed_over(
        &self,
        remote: &str,
        branch: Option<&str>,
        source: Option<&str>,
    ) -> Result<Vec<ObjectId>> {
        let Some(branch) = branch.or(self.repository.branch()) else {
            return Ok(Vec::new());
        };
        let remote_branch = format!("refs/remotes/{remote}/{branch}");
        let mut lost = self.only_on(&remote_branch, source)?;

        // A commit that was only rebased lives on as its copy.
        if let Some(source) = source
            && !lost.is_empty()
        {
            let range = format!("{source}...{remote_branch}");
            let without_copy = self.rev_list(&["--cherry-pick", "--right-only", &range])?;
            lost.retain(|id| without_copy.contains(id));
        }
        Ok(lost)
    }

    /// A revision that does not exist makes the agent's own command fail too, so nothing is lost.
    fn rev_list(&self, args: &[&str]) -> Result<Vec<ObjectId>> {
        Ok(self
            .repository
            .rev_list(args, self.deadline)?
            .unwrap_or_default())
    }
}
