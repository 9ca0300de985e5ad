//! Whether two writers that worked at the same time got in each other's way.
//!
//! A hook works out its records without the lock. If someone has meanwhile recorded something
//! about the same file, call or context, those records may be wrong, and the hook starts again.

use std::collections::HashSet;

use super::schema::{Body, CallId, Record, SessionId, WorktreeId};
use crate::util::path::RepoPath;

/// Something that a record makes a statement about.
#[derive(PartialEq, Eq, Hash)]
enum Subject<'a> {
    File(&'a WorktreeId, &'a RepoPath),
    /// A worktree's `HEAD`, or its very existence.
    Worktree(&'a WorktreeId),
    Call(&'a SessionId, &'a CallId),
    /// One payload, which hooks at two levels may both have been given.
    Event(&'a SessionId, u32),
    /// What an actor has been told. The second part is the subagent.
    Context(&'a SessionId, Option<&'a str>),
    SessionName(&'a str),
}

fn subjects(record: &Record) -> Vec<Subject<'_>> {
    let session = &record.actor.session;
    let context = Subject::Context(session, record.actor.agent.as_deref());
    let mut subjects = match &record.body {
        Body::Edit(edit) => {
            let calls = edit
                .uncertain
                .iter()
                .map(|call| Subject::Call(&call.actor.session, &call.call));
            calls
                .chain([Subject::File(&edit.worktree, &edit.path)])
                .collect()
        }
        Body::Committed { worktree, paths } => paths
            .iter()
            .map(|path| Subject::File(worktree, path))
            .collect(),
        Body::Uncommitted { worktree, path, .. } | Body::Staged { worktree, path, .. } => {
            vec![Subject::File(worktree, path)]
        }
        Body::Head(head) => vec![Subject::Worktree(&head.worktree)],
        Body::WorktreeGone { worktree } => vec![Subject::Worktree(worktree)],
        Body::Start(start) => vec![context, Subject::SessionName(&start.name)],
        Body::AgentStart { .. }
        | Body::Finding(_)
        | Body::Told { .. }
        | Body::Delivered { .. }
        | Body::Compact
        | Body::Recovered => vec![context],
        _ => Vec::new(),
    };
    if let Some(call) = &record.call {
        subjects.push(Subject::Call(session, call));
    }
    if let Some(event) = record.event {
        subjects.push(Subject::Event(session, event));
    }
    subjects
}

pub(super) fn share_a_subject<'a>(
    ours: impl Iterator<Item = &'a Record>,
    theirs: impl Iterator<Item = &'a Record>,
) -> bool {
    let theirs: HashSet<Subject<'_>> = theirs.flat_map(subjects).collect();
    !theirs.is_empty()
        && ours
            .flat_map(subjects)
            .any(|subject| theirs.contains(&subject))
}
