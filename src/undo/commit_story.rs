//! The sessions, prompts and checks behind a commit, found by its lines.
//!
//! A commit's id is not used for this, so an amend or a rebase changes nothing.

use anyhow::{Context, Result};
use serde::Serialize;

use super::blame::LineSource;
use crate::changes::{Change, Detail, LineAuthors, Overview, Reach, Share, Timeline, Turn};
use crate::ledger::Outcome;
use crate::ledger::schema::{ObjectId, same_bytes};
use crate::session::ActorNames;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::diff::LineCounts;
use crate::worktree::{CommitSummary, Repository};

#[derive(Serialize)]
pub struct CommitStory {
    pub commit: ObjectId,
    pub subject: String,
    pub at: Timestamp,
    /// The session that ran `git commit`, if an agent is known to have.
    pub made_by: Option<String>,
    /// One for each turn, one for the user, and one for the lines of no known author.
    pub turns: Vec<Contribution>,
    /// Those that ran in these turns, each as it last ended.
    pub checks: Vec<CheckResult>,
}

#[derive(Serialize)]
pub struct Contribution {
    #[serde(flatten)]
    pub origin: LineSource,
    pub files: Vec<FileShare>,
    #[serde(skip)]
    turn: Option<usize>,
}

#[derive(Serialize)]
pub struct FileShare {
    pub path: RepoPath,
    /// Both are zero where only whole files are compared.
    #[serde(flatten)]
    pub lines: LineCounts,
}

#[derive(Serialize)]
pub struct CheckResult {
    pub command: String,
    pub outcome: Outcome,
    pub at: Timestamp,
}

impl CommitStory {
    pub fn of(overview: &Overview<'_>, commit: &CommitSummary) -> Result<Self> {
        let repository = overview
            .project
            .worktree
            .repository()
            .context("this project is not in git")?;
        let paths = repository.changed_between(commit.parents.first().copied(), Some(commit.id));
        let timeline = Timeline::of_files(overview.project, &overview.state, &paths, Reach::Ever)?;
        let names = ActorNames::new(&overview.state, overview.now);

        let committing = timeline
            .turns
            .iter()
            .find(|turn| turn.commits.contains(&commit.id));
        let mut story = Self {
            commit: commit.id,
            subject: commit.subject.clone(),
            at: commit.at,
            made_by: committing.map(|turn| names.name(&turn.actor)),
            turns: Vec::new(),
            checks: Vec::new(),
        };
        for path in &paths {
            for share in shares(overview, repository, commit, &timeline, path) {
                story.add(path, &share, &timeline, &names);
            }
        }
        story
            .turns
            .sort_by_key(|turn| (turn.origin.at.is_none(), turn.origin.at));

        let contributing = story
            .turns
            .iter()
            .filter_map(|part| part.turn)
            .map(|turn| &timeline.turns[turn]);
        story.checks = latest_checks(contributing.chain(committing));
        Ok(story)
    }

    fn add(
        &mut self,
        path: &RepoPath,
        share: &Share<'_>,
        timeline: &Timeline,
        names: &ActorNames<'_>,
    ) {
        let turn = share.change.and_then(|change| change.turn);
        let origin = share
            .change
            .map(|change| LineSource::of(change, timeline, names))
            .unwrap_or_default();
        let is_same =
            |part: &Contribution| part.turn == turn && part.origin.author == origin.author;
        let position = self
            .turns
            .iter()
            .position(is_same)
            .unwrap_or(self.turns.len());
        if position == self.turns.len() {
            self.turns.push(Contribution {
                origin,
                files: Vec::new(),
                turn,
            });
        }

        let files = &mut self.turns[position].files;
        match files.last_mut().filter(|file| file.path == *path) {
            Some(file) => file.lines += share.counts,
            None => files.push(FileShare {
                path: path.clone(),
                lines: share.counts,
            }),
        }
    }
}

/// Whose the commit's changes to one file are.
fn shares<'a>(
    overview: &Overview<'_>,
    repository: &Repository,
    commit: &CommitSummary,
    timeline: &'a Timeline,
    path: &RepoPath,
) -> Vec<Share<'a>> {
    let project = overview.project;
    let new = repository.file_in(Some(commit.id), path);
    let in_parent = |path: &RepoPath| repository.file_in(commit.parents.first().copied(), path);

    let mut changes = timeline.leading_to(None, path);
    let made_it = changes
        .iter()
        .rposition(|change| same_bytes(change.after, new) && !change.brings_back);
    if let Some(position) = made_it {
        changes.truncate(position + 1);
    }
    let renamed_away = || {
        timeline
            .changes
            .iter()
            .rfind(|change| change.old_path == *path && change.path != *path)
    };
    if new.is_none() && made_it.is_none() && renamed_away().is_some() {
        return Vec::new();
    }

    let whole_file = |change: Option<&'a Change>| Share {
        change,
        counts: LineCounts::default(),
    };
    let maker = made_it.map(|position| changes[position]);
    let mut earlier_names = changes.iter().rev().map(|change| &change.old_path);
    let old = in_parent(path).or_else(|| earlier_names.find_map(in_parent));
    let (Some(old), Some(new)) = (project.text(path, old), project.text(path, new)) else {
        return vec![whole_file(maker)];
    };

    let shares = LineAuthors::trace(project, changes, &new, Detail::Turns).shares(&old);
    if shares.is_empty() {
        vec![whole_file(maker)]
    } else {
        shares
    }
}

fn latest_checks<'a>(turns: impl Iterator<Item = &'a Turn>) -> Vec<CheckResult> {
    let mut runs: Vec<_> = turns.flat_map(|turn| &turn.checks).collect();
    runs.sort_by_key(|run| run.began);

    let mut checks: Vec<CheckResult> = Vec::new();
    for run in runs {
        checks.retain(|earlier| earlier.command != run.command);
        checks.push(CheckResult {
            command: run.command.clone(),
            outcome: run.outcome,
            at: run.began,
        });
    }
    checks
}
