//! Reading only as much of the journal as a question needs.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::Timeline;
use crate::ledger::journal::Line;
use crate::ledger::schema::{Edit, same_content};
use crate::ledger::{Body, Record, State};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;

/// Of a file with a longer history, the lines that only earlier changes wrote have no author.
const MAX_CHANGES_PER_FILE: usize = 5_000;

/// How far back a file's changes are wanted.
#[derive(Clone, Copy)]
pub enum Reach {
    /// To where it was as `HEAD` has it.
    Uncommitted,
    Since(Timestamp),
    /// All of them, with the checks and commits of their turns.
    Ever,
}

impl Timeline {
    /// Everything since the `prompts`-th last prompt of any session.
    pub fn recent(project: &Project, state: &State, prompts: usize) -> Result<Self> {
        let is_wanted = |line: Line<'_>| {
            matches!(
                line.kind(),
                "edit" | "prompt" | "undo" | "call" | "commit" | "head"
            )
        };
        let mut records = Vec::new();
        let mut prompts_seen = 0;
        state.search_backwards(is_wanted, |record| {
            prompts_seen += usize::from(matches!(record.body, Body::Prompt { .. }));
            records.push(record.clone());
            prompts_seen < prompts
        })?;

        let mut timeline = Self::of(records.into_iter().rev(), prompts_seen < prompts);
        timeline.join_renames(project, |_| true);
        Ok(timeline)
    }

    /// The changes to the files at `paths`, also under the names that they had before or got since.
    pub fn of_files(
        project: &Project,
        state: &State,
        paths: &[RepoPath],
        reach: Reach,
    ) -> Result<Self> {
        let mut followed: HashSet<RepoPath> = paths.iter().cloned().collect();
        loop {
            let records = read_for_files(project, state, &followed, reach)?;
            let mut timeline = Self::of(records.into_iter().rev(), false);
            timeline.join_renames(project, |path| followed.contains(path));
            timeline.changes.retain(|change| {
                followed.contains(&change.path) || followed.contains(&change.old_path)
            });

            let known_names = followed.len();
            for change in timeline
                .changes
                .iter()
                .filter(|change| change.old_path != change.path)
            {
                followed.extend([change.old_path.clone(), change.path.clone()]);
            }
            if followed.len() == known_names {
                return Ok(timeline);
            }
        }
    }
}

/// The newest first. Any file's creation or deletion is among them, as it may be half of a rename.
fn read_for_files(
    project: &Project,
    state: &State,
    paths: &HashSet<RepoPath>,
    reach: Reach,
) -> Result<Vec<Record>> {
    // The files whose history may go further back, each with how many changes it has so far.
    let open: HashMap<&str, usize> = paths.iter().map(|path| (path.as_str(), 0)).collect();
    let open = RefCell::new(open);

    let is_wanted = |line: Line<'_>| match line.kind() {
        "edit" => {
            let path = line.values("path").next().unwrap_or_default();
            let is_escaped = path.contains('\\');
            is_escaped
                || open.borrow().contains_key(path)
                || line.is_null("before")
                || line.is_null("after")
        }
        "prompt" => true,
        "check" | "commit" => matches!(reach, Reach::Ever),
        _ => false,
    };

    let mut records: Vec<Record> = Vec::new();
    state.search_backwards(is_wanted, |record| {
        // The other half of a rename was recorded at the same moment.
        let is_same_scan = records.last().is_some_and(|newer| newer.at == record.at);
        let is_too_old = matches!(reach, Reach::Since(moment) if record.at < moment);
        if is_too_old || (open.borrow().is_empty() && !is_same_scan) {
            return false;
        }

        let mut open = open.borrow_mut();
        if let Body::Edit(edit) = &record.body
            && let Some(count) = open.get_mut(edit.path.as_str())
        {
            *count += 1;
            let is_first = matches!(reach, Reach::Uncommitted) && begins_at_head(project, edit);
            if is_first || *count == MAX_CHANGES_PER_FILE {
                open.remove(edit.path.as_str());
            }
        }
        records.push(record.clone());
        true
    })?;
    Ok(records)
}

/// Whether `edit` began the uncommitted work in its file. Lines that come back began earlier.
fn begins_at_head(project: &Project, edit: &Edit) -> bool {
    let worktree = &project.worktree;
    let is_new_work = edit.inherited.is_empty() && !edit.restored;
    edit.worktree == worktree.id
        && is_new_work
        && same_content(edit.before, worktree.committed(&edit.path))
}
