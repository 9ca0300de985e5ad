//! Recording an `undo` or a `redo` that an agent ran, from its receipt.

use anyhow::Result;

use super::receipt::Receipts;
use super::telling;
use super::turns::widening;
use crate::changes::{Timeline, Turn};
use crate::ledger::schema::Undo;
use crate::ledger::{Body, State};
use crate::project::Project;
use crate::session::{ActorNames, Participant};
use crate::util::text::list;

#[derive(Default)]
pub struct AgentsUndo {
    pub records: Vec<Body>,
    /// For the person, where the agent took back another session's work.
    pub notices: Vec<String>,
}

pub fn record_agents_undo(
    project: &Project,
    state: &State,
    participant: &Participant<'_>,
    receipts: &Receipts,
) -> Result<AgentsUndo> {
    let mut recorded = AgentsUndo::default();
    for undo in receipts.undos() {
        let names = ActorNames::new(state, participant.now);
        let runner = &participant.actor;
        let who = names.name(runner);
        let turns = turns_of(project, state, undo)?;

        let others_turn = turns.iter().find(|turn| !turn.actor.same_owner(runner));
        if let Some(turn) = others_turn
            && undo.redoes.is_none()
            && !undo.paths.is_empty()
        {
            recorded.notices.push(format!(
                "hookledger: {who} took back the work of {} in {}. `hookledger redo --session {}` brings it back.",
                names.name(&turn.actor),
                list(&undo.paths, 5),
                names.session(&turn.id.session).name
            ));
        }

        let messages = telling::messages(&turns, undo, &who, Some(runner));
        recorded.records.push(Body::Undo(undo.clone()));
        recorded
            .records
            .extend(messages.into_iter().map(Body::Message));
    }
    Ok(recorded)
}

/// The latest first.
fn turns_of(project: &Project, state: &State, undo: &Undo) -> Result<Vec<Turn>> {
    let mut turns = Vec::new();
    for prompts in widening() {
        let timeline = Timeline::recent(project, state, prompts)?;
        turns = timeline.turns;
        turns.retain(|turn| undo.turns.contains(&turn.id));
        if turns.len() == undo.turns.len() || timeline.is_whole {
            break;
        }
    }
    turns.reverse();
    Ok(turns)
}
