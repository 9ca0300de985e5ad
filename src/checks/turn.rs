//! What one actor's current turn has changed, beside the checks that have run.

use super::CheckHistory;
use crate::ledger::schema::WorktreeId;
use crate::ledger::views::Session;
use crate::ledger::{Actor, SessionId, State};
use crate::session::{Context, Participant};
use crate::util::path::RepoPath;

pub struct Turn {
    pub session: Session,
    pub checks: CheckHistory,
    /// The files that the turn left different, the latest first. A main agent's turn includes
    /// what its subagents did.
    pub changed: Vec<RepoPath>,
}

impl Turn {
    /// Whether the session has edited anything since the turn of its main agent, or of this
    /// subagent, began.
    pub fn has_edits(state: &State, id: &SessionId, agent: Option<String>) -> bool {
        let began = Context::of(
            state,
            &Actor {
                agent,
                ..id.clone().into()
            },
        )
        .turn_began;
        let session: Session = state.view(id);
        !session.files_since(began, None).is_empty()
    }

    pub fn of(participant: &Participant<'_>, state: &State, worktree: &WorktreeId) -> Self {
        let began = participant.context.turn_began;
        let session: Session = state.view(&participant.actor.session);
        let checks = CheckHistory::of(state, worktree);

        // A file that was changed and changed back needs no check. After very many changes the
        // evidence no longer reaches back to the turn's start, and then every edit counts.
        let evidence = &checks.evidence;
        let is_incomplete = evidence.forgotten_through > began;
        let different = evidence.changed_since(began, |_, _| false);
        let edited = session
            .files_since(began, participant.actor.agent.as_deref())
            .into_iter();
        let changed = edited
            .filter(|path| is_incomplete || different.contains(path))
            .cloned()
            .collect();
        Self {
            session,
            checks,
            changed,
        }
    }
}
