//! The versions of files that the journal records.

use anyhow::Result;

use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Author, Body, CallId, Record, State};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::time::Timestamp;
use crate::worktree::diff::{self, LineCounts};
use crate::worktree::{Content, WorktreeId, same_content};

/// One change of one file.
pub struct Version {
    pub at: Timestamp,
    pub worktree: WorktreeId,
    pub path: RepoPath,
    pub before: Option<Content>,
    pub after: Option<Content>,
    pub author: Author,
    /// The call that made it, or those that may have.
    pub calls: Vec<CallId>,
    pub removal: Option<Removal>,
    pub ignored: bool,
    /// The change is to git's index, not to the file.
    pub staged: bool,
}

impl Version {
    /// `None` for a record that changes no content.
    pub(super) fn of(record: &Record) -> Option<Self> {
        match &record.body {
            Body::Edit(edit) if !same_content(edit.before, edit.after) => {
                Some(Self::of_edit(record, edit))
            }
            Body::Staged {
                worktree,
                path,
                content,
                dropped,
            } if content.is_some() || dropped.is_some() => Some(Self {
                at: record.at,
                worktree: worktree.clone(),
                path: path.clone(),
                before: *dropped,
                after: *content,
                author: Author {
                    actor: record.actor.clone(),
                    changed: record.at,
                    uncertain: false,
                },
                calls: record.call.as_slice().to_vec(),
                removal: dropped.map(|_| Removal::Discarded),
                ignored: false,
                staged: true,
            }),
            _ => None,
        }
    }

    fn of_edit(record: &Record, edit: &Edit) -> Self {
        let mut calls = record.call.as_slice().to_vec();
        for suspect in &edit.uncertain {
            calls.push(suspect.call.clone());
        }

        Self {
            at: record.at,
            worktree: edit.worktree.clone(),
            path: edit.path.clone(),
            before: edit.before,
            after: edit.after,
            author: edit.author(&record.actor),
            calls,
            removal: edit.removal,
            ignored: edit.ignored,
            staged: false,
        }
    }

    /// Whether the file can still be restored to this version. A deletion always can.
    pub fn is_kept(&self, project: &Project) -> bool {
        self.after.is_none_or(|content| project.can_read(&content))
    }

    /// `None` if a side is binary, large or no longer kept.
    pub fn line_counts(&self, project: &Project) -> Option<LineCounts> {
        let before = project.small_bytes(&self.path, self.before)?;
        let after = project.small_bytes(&self.path, self.after)?;
        diff::count_lines(&before, &after)
    }

    /// The change as a unified diff. `None` if a side is binary, large or no longer kept.
    pub fn redacted_diff(&self, project: &Project) -> Option<String> {
        // An ignored file often holds secrets, so its lines are never shown.
        if self.ignored || project.worktree.is_ignored(&self.path, false) {
            return None;
        }

        // A hunk may hold only the middle of a private key, so each side is redacted whole.
        let before = redacted_text(&project.small_bytes(&self.path, self.before)?);
        let after = redacted_text(&project.small_bytes(&self.path, self.after)?);
        diff::unified(before.as_bytes(), after.as_bytes())
    }
}

fn redacted_text(bytes: &[u8]) -> String {
    redact(&String::from_utf8_lossy(bytes)).into_owned()
}

/// The newest `limit` versions of the files at or below `path`, the newest first.
pub fn newest_versions(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    limit: usize,
) -> Result<Vec<Version>> {
    let mut versions = Vec::new();
    visit_versions(state, worktree, path, |version| {
        versions.push(version);
        versions.len() < limit
    })?;

    versions.truncate(limit);
    Ok(versions)
}

/// Visits the versions of the files at or below `path`, the newest first, until `visit` returns
/// false.
pub(super) fn visit_versions(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    mut visit: impl FnMut(Version) -> bool,
) -> Result<()> {
    state.search_backwards(
        |line| line.may_mention(path.as_str()) && matches!(line.kind(), "edit" | "staged"),
        |record| match Version::of(record) {
            Some(version) if version.worktree == *worktree && version.path.is_in(path) => {
                visit(version)
            }
            _ => true,
        },
    )?;
    Ok(())
}
