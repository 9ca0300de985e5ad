//! The facts about a call that has run.

use super::ownership::{authors_that_count, others_claims};
use super::unkept;
use crate::changes::{Intent, Snapshot};
use crate::guard::facts::{Aftermath, Touch};
use crate::ledger::schema::Edit;
use crate::ledger::{Actor, CallId, State};
use crate::session::Participant;
use crate::settings::Settings;
use crate::shell::How;
use crate::util::path::RepoPath;

/// A call as one worktree sees it after its end.
pub struct EndedCall<'a> {
    pub id: &'a CallId,
    pub intent: &'a Intent,
    /// The agent's shell is in this worktree's root.
    pub is_at_root: bool,
    pub settings: &'a Settings,
}

impl<'a> Aftermath<'a> {
    /// The call must still be open in `snapshot`.
    pub fn gather(
        call: &EndedCall<'a>,
        participant: &'a Participant<'_>,
        snapshot: &Snapshot<'a>,
        state: &State,
    ) -> Self {
        let actor = &participant.actor;
        let vanished = snapshot.scan.vanished.iter();
        let unforeseen = unforeseen(call, snapshot);
        Self {
            actor,
            call: call.id,
            subject: call.intent.subject(),
            worktree: &snapshot.project.worktree.id,
            is_at_root: call.is_at_root,
            lost_files: lost_files(snapshot, actor, call.id),
            lost_unkept: vanished
                .filter_map(|dir| unkept::unless_disposable(snapshot, actor, dir, dir))
                .collect(),
            claims: if unforeseen.is_empty() {
                Vec::new()
            } else {
                others_claims(state, participant)
            },
            unforeseen,
            path_entries: &call.settings.paths,
        }
    }
}

fn lost_files(snapshot: &Snapshot<'_>, actor: &Actor, call: &CallId) -> Vec<Touch> {
    let project = snapshot.project;
    let Some(open) = snapshot.files.open_call(&project.worktree.id, actor, call) else {
        return Vec::new();
    };

    let mut lost = Vec::new();
    for discarded in &open.discarded {
        // Another worktree reports its own losses, unless the call deleted that worktree.
        if discarded.worktree != project.worktree.id
            && snapshot.files.worktrees.contains_key(&discarded.worktree)
        {
            continue;
        }
        let content = discarded.file.content;
        // What was lost may be someone's deletion of the file, which needs no version.
        let is_kept = content
            .is_none_or(|content| content.version().is_some_and(|id| project.versions.has(id)));
        lost.push(Touch {
            worktree: discarded.worktree.clone(),
            path: discarded.path.clone(),
            how: How::Delete { recursive: false },
            content,
            authors: authors_that_count(snapshot, actor, &discarded.path, &discarded.file),
            staged_only: false,
            is_kept,
            named: false,
        });
    }
    lost
}

/// The files that the call changed although no rule could see that coming.
fn unforeseen(call: &EndedCall<'_>, snapshot: &Snapshot<'_>) -> Vec<RepoPath> {
    let effects = &call.intent.effects;
    if effects.restores {
        return Vec::new();
    }
    let was_named = |edit: &Edit| {
        let path = edit.worktree.absolute(&edit.path);
        effects
            .writes
            .iter()
            .any(|write| write.git.is_none() && write.reaches(&path))
    };
    // Putting a file back to `HEAD`, or bringing back earlier work, writes nothing new.
    let is_new_content =
        |edit: &Edit| !(edit.clean && edit.removal.is_some()) && edit.inherited.is_empty();

    let edits = snapshot.edits_of(call.id).map(|(edit, _)| edit);
    edits
        .filter(|edit| is_new_content(edit) && !was_named(edit))
        .map(|edit| edit.path.clone())
        .collect()
}
