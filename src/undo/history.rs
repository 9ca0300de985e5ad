//! The versions of files that the journal records.

use anyhow::Result;

use crate::ledger::journal::Line;
use crate::ledger::schema::{Edit, Removal};
use crate::ledger::{Actor, Author, Body, CallId, Record, SessionId, State};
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
    /// See [`Edit::only_removes`].
    pub only_removes: bool,
    /// `undo`, `redo` or `restore` made it.
    pub restored: bool,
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
                only_removes: true,
                restored: false,
                staged: true,
            }),
            _ => None,
        }
    }

    fn of_edit(record: &Record, edit: &Edit) -> Self {
        Self {
            at: record.at,
            worktree: edit.worktree.clone(),
            path: edit.path.clone(),
            before: edit.before,
            after: edit.after,
            author: edit.author(&record.actor),
            calls: edit.calls(record.call.as_ref()),
            removal: edit.removal,
            ignored: edit.ignored,
            only_removes: edit.only_removes(),
            restored: edit.restored,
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

/// The newest `limit` versions of the files at or below `path`, the newest first. With `owner`,
/// only those that they made.
pub fn newest_versions(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    owner: Option<&Actor>,
    limit: usize,
) -> Result<Vec<Version>> {
    let mut versions = Vec::new();
    visit_versions(state, worktree, path, |version| {
        if owner.is_none_or(|owner| version.author.actor.same_owner(owner)) {
            versions.push(version);
        }
        versions.len() < limit
    })?;

    versions.truncate(limit);
    Ok(versions)
}

/// Each change that `session` made, by whatever tool, the oldest first. `None` if the ledger has
/// none or some have expired, and the transcript knows better.
pub fn diffs_by(project: &Project, session: &SessionId) -> Option<Vec<(RepoPath, String)>> {
    let state = project.ledger.read().ok()?;
    let mut versions = Vec::new();
    let is_wanted = |line: Line<'_>| line.may_mention(&session.id) && line.kind() == "edit";
    let search = state.search_backwards(is_wanted, |record| {
        if record.actor.session == *session {
            versions.extend(Version::of(record));
        }
        true
    });

    let is_expired = |version: &Version| {
        version.after.is_some_and(|after| after.version().is_some()) && !version.is_kept(project)
    };
    if search.is_err() || versions.is_empty() || versions.iter().any(is_expired) {
        return None;
    }
    let with_diff = |version: Version| {
        let diff = version.redacted_diff(project).unwrap_or_default();
        (version.path, diff)
    };
    Some(versions.into_iter().rev().map(with_diff).collect())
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
