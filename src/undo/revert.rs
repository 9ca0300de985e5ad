//! Working out how the files would be without some of their changes. This writes nothing.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::merge_file::{Conflict, FileMerger};
use super::replace_files::size_and_time;
use super::revision::{Revision, Source, have_same_bytes};
use crate::changes::{Change, Overview};
use crate::project::Project;
use crate::util::lines::OnConflict;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::{Store, same_content};

#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub change: &'a Change,
    pub is_taken: bool,
}

/// One file, through all its names since the first change that is taken back.
pub(super) struct RevertedFile<'a> {
    pub steps: Vec<Step<'a>>,
    pub current_path: RepoPath,
    pub current: Option<Revision>,
    pub size_and_time: Option<(u64, Timestamp)>,
    pub path: RepoPath,
    pub result: Option<Revision>,
    pub conflicts: Vec<Conflict>,
    /// Why it stays as it is.
    pub failure: Option<String>,
}

/// `steps` are all changes in the worktree from the first that is taken, the oldest first.
pub(super) fn revert<'a>(
    overview: &Overview<'_>,
    steps: impl Iterator<Item = Step<'a>>,
    on_conflict: OnConflict,
) -> Vec<RevertedFile<'a>> {
    let mut files = Vec::new();
    for (steps, is_still_there) in steps_by_file(steps) {
        let path = steps[steps.len() - 1].change.path.clone();
        let size_and_time = size_and_time(&path.under(overview.project.root()));
        let current = if is_still_there {
            Revision::on_disk(overview, &path)
        } else {
            None
        };
        let mut file = RevertedFile {
            steps,
            size_and_time,
            current_path: path.clone(),
            result: current.clone(),
            current,
            path,
            conflicts: Vec::new(),
            failure: None,
        };
        if let Err(error) = file.work_out(overview.project, on_conflict) {
            file.leave_alone();
            file.failure = Some(format!("{error:#}"));
        }
        files.push(file);
    }

    refuse_taken_paths(overview.project, &mut files);
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files
}

/// Each file's steps, and whether its last name is still its own.
fn steps_by_file<'a>(steps: impl Iterator<Item = Step<'a>>) -> Vec<(Vec<Step<'a>>, bool)> {
    let mut files: Vec<(Vec<Step<'a>>, bool)> = Vec::new();
    let mut by_path: HashMap<&RepoPath, usize> = HashMap::new();
    for step in steps {
        let change = step.change;
        let mut position = by_path.remove(&change.old_path);
        if let Some(displaced) = by_path.remove(&change.path) {
            files[displaced].1 = false;
        }

        if position.is_none() && step.is_taken {
            position = Some(files.len());
            files.push((Vec::new(), true));
        }
        if let Some(position) = position {
            files[position].0.push(step);
            by_path.insert(&change.path, position);
        }
    }
    files
}

/// A file cannot go back to a name that another one has taken.
fn refuse_taken_paths(project: &Project, files: &mut [RevertedFile<'_>]) {
    let leaving = files.iter().filter(|file| file.leaves_its_path());
    let vacated: HashSet<RepoPath> = leaving.map(|file| file.current_path.clone()).collect();

    let mut claimed = HashSet::new();
    for file in files.iter_mut().filter(|file| file.result.is_some()) {
        let is_new_here = file.current.is_none() || file.path != file.current_path;
        let is_taken = project.worktree.stat(&file.path).is_some() && !vacated.contains(&file.path);
        if is_new_here && (is_taken || !claimed.insert(file.path.clone())) {
            let name = file.path.clone();
            file.leave_alone();
            file.conflicts = vec![Conflict::NameTaken(name)];
        }
    }
}

impl<'a> RevertedFile<'a> {
    pub fn taken(&self) -> impl Iterator<Item = &'a Change> {
        self.steps
            .iter()
            .filter(|step| step.is_taken)
            .map(|step| step.change)
    }

    pub fn changes_anything(&self) -> bool {
        let has_same_mode = match (&self.current, &self.result) {
            (Some(current), Some(result)) => current.mode.is_same_as(result.mode),
            _ => true,
        };
        self.leaves_its_path()
            || !has_same_mode
            || !have_same_bytes(self.current.as_ref(), self.result.as_ref())
    }

    /// An ignored file is often a log or a cache, whose conflict must not hold up the rest.
    pub fn is_left_out(&self) -> bool {
        self.failure.is_some() || (self.is_ignored() && !self.conflicts.is_empty())
    }

    pub fn is_ignored(&self) -> bool {
        self.taken().any(|change| change.ignored)
    }

    pub fn leaves_its_path(&self) -> bool {
        self.current.is_some() && (self.result.is_none() || self.path != self.current_path)
    }

    pub fn leave_alone(&mut self) {
        self.path = self.current_path.clone();
        self.result = self.current.clone();
        self.conflicts.clear();
    }

    fn work_out(&mut self, project: &Project, on_conflict: OnConflict) -> Result<()> {
        let mut merger = FileMerger::new(project, on_conflict);
        self.take_back_newest_first(&mut merger)?;
        self.conflicts = merger.conflicts;

        // Seen as one, two later changes on neighbouring lines can look like a conflict.
        if !self.conflicts.is_empty() {
            let mut merger = FileMerger::new(project, on_conflict);
            if let Ok(result) = self.replay_without_taken(&mut merger)
                && merger.conflicts.is_empty()
            {
                self.result = result;
                self.conflicts.clear();
            }
        }

        self.forget_merge_that_changes_nothing(project);
        self.ensure_kept(project)
    }

    /// The changes may cancel out, as when a turn adds a line and removes it again.
    fn forget_merge_that_changes_nothing(&mut self, project: &Project) {
        if let (Some(current), Some(result)) = (&self.current, &mut self.result)
            && let Source::Merged(text) = &result.source
            && current.bytes(project).is_ok_and(|now| now == *text)
        {
            result.source = current.source.clone();
        }
    }

    fn take_back_newest_first(&mut self, merger: &mut FileMerger<'_>) -> Result<()> {
        let is_one_run = |one: &Step<'_>, next: &Step<'_>| {
            one.is_taken && next.is_taken && same_content(one.change.after, next.change.before)
        };
        for run in self
            .steps
            .chunk_by(is_one_run)
            .rev()
            .filter(|run| run[0].is_taken)
        {
            let first = run[0].change;
            let last = run[run.len() - 1].change;
            let base = Revision::kept(&last.path, last.after);
            let wanted = Revision::kept(&first.old_path, first.before);

            self.result = merger.merge(base.as_ref(), self.result.as_ref(), wanted.as_ref())?;
            if self.path == last.path {
                self.path = first.old_path.clone();
            }
        }
        Ok(())
    }

    /// Makes each of the other changes again, one by one, to the file as it was at first.
    fn replay_without_taken(&self, merger: &mut FileMerger<'_>) -> Result<Option<Revision>> {
        let first = self.steps[0].change;
        let mut real = Revision::kept(&first.old_path, first.before);
        let mut replayed = real.clone();

        for Step { change, is_taken } in &self.steps {
            // git may have changed the file between two steps.
            let before = Revision::kept(&change.old_path, change.before);
            replayed = merger.merge(real.as_ref(), before.as_ref(), replayed.as_ref())?;

            real = Revision::kept(&change.path, change.after);
            if !is_taken {
                replayed = merger.merge(before.as_ref(), real.as_ref(), replayed.as_ref())?;
            }
        }
        merger.merge(real.as_ref(), self.current.as_ref(), replayed.as_ref())
    }

    fn ensure_kept(&self, project: &Project) -> Result<()> {
        if !self.changes_anything() {
            return Ok(());
        }
        if let Some(Source::Kept(path, content)) = self.result.as_ref().map(|result| &result.source)
            && !project.can_read(content)
        {
            project.checked_out(path, content)?;
        }

        let current = self.current.as_ref().and_then(Revision::content);
        ensure!(
            current.is_none_or(|content| content.store != Store::Nowhere),
            "what it holds now could not be kept; move it away first"
        );
        Ok(())
    }
}
