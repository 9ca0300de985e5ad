//! The versions that the journal records.

use anyhow::Result;

use crate::ledger::schema::Removal;
use crate::ledger::{Author, Body, CallId, Record, State};
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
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
    pub(super) fn of(record: &Record) -> Option<Self> {
        let author = Author {
            actor: record.actor.clone(),
            changed: record.at,
            uncertain: false,
        };
        let (at, calls) = (record.at, Vec::from_iter(record.call.clone()));
        match record.body.clone() {
            Body::Edit(edit) if !same_content(edit.before, edit.after) => {
                let author = edit.author(&record.actor);
                let calls = calls
                    .into_iter()
                    .chain(edit.uncertain.into_iter().map(|suspect| suspect.call))
                    .collect();
                let (worktree, path, before, after) =
                    (edit.worktree, edit.path, edit.before, edit.after);
                Some(Self {
                    at,
                    worktree,
                    path,
                    before,
                    after,
                    author,
                    calls,
                    removal: edit.removal,
                    ignored: edit.ignored,
                    staged: false,
                })
            }
            Body::Staged {
                worktree,
                path,
                content,
                dropped,
            } if content.or(dropped).is_some() => {
                let removal = dropped.map(|_| Removal::Discarded);
                Some(Self {
                    at,
                    worktree,
                    path,
                    before: dropped,
                    after: content,
                    author,
                    calls,
                    removal,
                    ignored: false,
                    staged: true,
                })
            }
            _ => None,
        }
    }
}

/// Visits the versions of the files at or below `path`, the newest first, until `visit` returns false.
pub fn versions(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    mut visit: impl FnMut(Version) -> bool,
) -> Result<()> {
    let search = state.search_backwards(
        |line| line.may_mention(path.as_str()) && matches!(line.kind(), "edit" | "staged"),
        |record| {
            Version::of(record)
                .filter(|version| version.worktree == *worktree && version.path.is_in(path))
                .is_none_or(&mut visit)
        },
    );
    Ok(search?)
}
