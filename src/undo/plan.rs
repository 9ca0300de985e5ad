//! Working out from the journal which content each file should get back.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Version, versions};
use crate::ledger::journal::Line;
use crate::ledger::schema::Head;
use crate::ledger::{Body, CallId, SessionId, State};
use crate::util::path::{RepoPath, friendly};
use crate::util::text::one_line;
use crate::util::time::Timestamp;
use crate::worktree::{Content, Worktree, WorktreeId, same_content};

/// A call that reaches several worktrees opens in each within this time.
const OPENING_TIME: Duration = Duration::from_secs(30);

pub struct Wanted {
    pub worktree: WorktreeId,
    pub path: RepoPath,
    /// `None` removes the file.
    pub content: Option<Content>,
    /// What the call left there. Anything else is later work.
    pub left: Option<Option<Content>>,
    /// Content that the call dropped from git's index, which cannot go into the same file as well.
    pub also_staged: Option<Content>,
}

struct FoundCall {
    session: SessionId,
    began: Timestamp,
    /// The oldest first.
    changes: Vec<Version>,
    /// The moves of `HEAD` that changed files, and when each was recorded.
    moves: Vec<(Timestamp, Head)>,
}

/// The files that changed only because `HEAD` moved, as in a reset to an earlier commit.
fn moved_with_head(state: &State, at: Timestamp, head: &Head) -> Result<Vec<Wanted>> {
    let Some(repository) = Worktree::at(head.worktree.root()).repository_at(&head.repository)
    else {
        return Ok(Vec::new());
    };
    let mut paths: BTreeSet<RepoPath> = repository
        .changed_between(head.from, head.mark.commit)
        .into_iter()
        .collect();
    // These stayed as they were, while only their standing in git changed.
    state.search_backwards(
        |line| matches!(line.kind(), "committed" | "uncommitted"),
        |record| {
            match &record.body {
                Body::Committed {
                    paths: committed, ..
                } if record.at == at => paths.retain(|path| !committed.contains(path)),
                Body::Uncommitted { path, .. } if record.at == at => {
                    paths.retain(|other| other != path)
                }
                _ => {}
            }
            record.at >= at
        },
    )?;
    let wanted = |path: RepoPath| {
        let (content, left) = (
            repository.file_in(head.from, &path),
            Some(repository.file_in(head.mark.commit, &path)),
        );
        Wanted {
            worktree: head.worktree.clone(),
            path,
            content,
            left,
            also_staged: None,
        }
    };
    Ok(paths.into_iter().map(wanted).collect())
}

fn find_call(state: &State, name: &str) -> Result<FoundCall> {
    let (mut found, opened): (Option<FoundCall>, _) = (None, Cell::new(None));
    let wanted = |line: Line<'_>| {
        opened.get().is_some()
            || line
                .values("call")
                .any(|id| id.contains('\\') || CallId(id.into()).is_named(name))
    };
    state.search_backwards(wanted, |record| {
        let version = Version::of(record);
        let session = &version
            .as_ref()
            .map_or(&record.actor, |version| &version.author.actor)
            .session;
        if version
            .as_ref()
            .map_or(record.call.as_slice(), |version| &version.calls)
            .iter()
            .any(|id| id.is_named(name))
        {
            let call = found.get_or_insert_with(|| FoundCall {
                session: session.clone(),
                began: record.at,
                changes: Vec::new(),
                moves: Vec::new(),
            });
            // Some hosts number their calls, so an id can recur. The latest session's is meant.
            if call.session == *session
                || version
                    .as_ref()
                    .is_some_and(|version| version.author.uncertain)
            {
                call.began = record.at;
                call.changes.extend(version);
                if let Body::Head(head) = &record.body {
                    call.moves.push((record.at, head.clone()));
                }
                opened.set(
                    matches!(record.body, Body::Call(_))
                        .then_some(record.at)
                        .or(opened.get()),
                );
            }
        }
        opened
            .get()
            .is_none_or(|at: Timestamp| at.since(record.at) < OPENING_TIME)
    })?;
    let mut call = found.with_context(|| {
        format!(
            "no call `{}` is recorded in this project; `hookledger history` lists calls",
            one_line(name, 80)
        )
    })?;
    call.changes.reverse();
    Ok(call)
}

/// The files as they were before the call. Without `paths`, those that it changed.
pub fn before_call(
    state: &State,
    name: &str,
    paths: &[PathBuf],
    locate: impl Fn(&PathBuf) -> Result<(WorktreeId, RepoPath)>,
) -> Result<Vec<Wanted>> {
    let call = find_call(state, name)?;
    let is_asked = |change: &Version| {
        paths.is_empty()
            || paths
                .iter()
                .any(|path| change.path.under(change.worktree.root()).starts_with(path))
    };
    let mut wanted: BTreeMap<(WorktreeId, RepoPath), Wanted> = BTreeMap::new();
    let (staged, on_disk): (Vec<Version>, Vec<Version>) = call
        .changes
        .into_iter()
        .filter(is_asked)
        .partition(|change| change.staged);
    let begin = |change: &Version| Wanted {
        worktree: change.worktree.clone(),
        path: change.path.clone(),
        content: change.before,
        left: None,
        also_staged: None,
    };
    for change in &on_disk {
        wanted
            .entry((change.worktree.clone(), change.path.clone()))
            .or_insert_with(|| begin(change))
            .left = Some(change.after);
    }
    for (at, head) in call.moves.iter().rev() {
        let moved = moved_with_head(state, *at, head)?.into_iter();
        for file in moved.filter(|file| {
            paths.is_empty()
                || paths
                    .iter()
                    .any(|path| file.path.under(file.worktree.root()).starts_with(path))
        }) {
            wanted
                .entry((file.worktree.clone(), file.path.clone()))
                .or_insert(file);
        }
    }
    for change in staged.iter().filter(|change| change.before.is_some()) {
        let file = wanted
            .entry((change.worktree.clone(), change.path.clone()))
            .or_insert_with(|| begin(change));
        // A file that was only deleted on disk had nothing but its staged content.
        file.content = file.content.or(change.before);
        file.also_staged = change
            .before
            .filter(|_| !same_content(file.content, change.before));
    }
    // A file that the call left alone was then what its next change found.
    for path in paths {
        let is_covered = wanted
            .values()
            .any(|file| file.path.under(file.worktree.root()).starts_with(path));
        let (worktree, inner) = match locate(path) {
            Err(_) if is_covered => continue,
            other => other?,
        };
        let mut later = BTreeMap::new();
        versions(state, &worktree, &inner, |change| {
            let is_later = change.at > call.began;
            if is_later && !change.staged {
                later.insert(
                    (change.worktree.clone(), change.path.clone()),
                    Wanted {
                        left: Some(change.before),
                        ..begin(&change)
                    },
                );
            }
            is_later
        })?;
        ensure!(
            is_covered || !later.is_empty() || path.exists(),
            "{} does not exist, and that call did not remove it",
            friendly(path)
        );
        later.append(&mut wanted);
        wanted = later;
    }
    Ok(wanted.into_values().collect())
}

/// One file at the version whose id begins with `id`.
pub fn of_version(
    state: &State,
    worktree: &WorktreeId,
    path: &RepoPath,
    id: &str,
) -> Result<Wanted> {
    ensure!(
        id.len() >= 4,
        "a version id has at least 4 characters; `hookledger history {path}` lists them"
    );
    let mut matches: Vec<Content> = Vec::new();
    versions(state, worktree, path, |version| {
        let contents = [version.after, version.before]
            .into_iter()
            .flatten()
            .filter(|_| version.path == *path);
        matches.extend(contents.filter(|content| content.id().starts_with(id)));
        true
    })?;
    match matches.first() {
        None => bail!(
            "{path} has no version {}; `hookledger history {path}` lists them",
            one_line(id, 70)
        ),
        Some(first) if matches.iter().any(|other| other.id() != first.id()) => {
            bail!("{path} has several versions that begin with {id}")
        }
        Some(content) => Ok(Wanted {
            worktree: worktree.clone(),
            path: path.clone(),
            content: Some(*content),
            left: None,
            also_staged: None,
        }),
    }
}
