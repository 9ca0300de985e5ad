//! What a parent is told when its subagent stops: the files that it changed and the checks it ran.

use crate::changes::Snapshot;
use crate::checks::Turn;
use crate::ledger::schema::Message;
use crate::ledger::{Actor, Body};
use crate::session::{ActorNames, Participant};
use crate::util::path::RepoPath;
use crate::util::text::{count, list, one_line};

/// `None` for a main agent, and for a subagent that only looked around.
pub fn subagent_report(
    participant: &Participant<'_>,
    turn: &Turn,
    snapshot: &Snapshot<'_>,
    names: &ActorNames<'_>,
) -> Option<Body> {
    let actor = &participant.actor;
    let id = actor.agent.as_ref()?;
    let runs = turn
        .checks
        .runs(|run| run.actor == *actor && run.ended > participant.context.turn_began);
    let checks: Vec<String> = runs.map(|run| run.line()).collect();
    if turn.changed.is_empty() && checks.is_empty() {
        return None;
    }

    let mut text = names.name(actor);
    match turn.session.type_of_subagent(id) {
        None | Some("" | "default") => {}
        Some(agent_type) => text += &format!(" ({})", one_line(agent_type, 40)),
    }
    text += " stopped.";

    if turn.changed.is_empty() {
        text += " It changed no file.";
    } else {
        text += &format!(
            " It changed {}: {}.",
            count(turn.changed.len(), "file"),
            list(&turn.changed, 12)
        );
    }
    if checks.is_empty() {
        text += " No check was seen.";
    } else {
        text += &format!(" Checks: {}.", list(checks, 4));
    }

    let describe_overlap = |path: &RepoPath| {
        let sibling = sibling_author(snapshot, actor, path)?;
        Some(format!("{path} ({})", names.name(sibling)))
    };
    let overlaps: Vec<String> = turn.changed.iter().filter_map(describe_overlap).collect();
    if !overlaps.is_empty() {
        text += &format!(" A sibling also changed {}.", list(overlaps, 5));
    }
    Some(Body::Message(Message {
        to: actor.main_agent(),
        text,
        is_report: true,
    }))
}

fn sibling_author<'a>(
    snapshot: &'a Snapshot<'_>,
    actor: &Actor,
    path: &RepoPath,
) -> Option<&'a Actor> {
    let file = snapshot
        .files
        .uncommitted(&snapshot.project.worktree.id, path)?;
    let author = file
        .authors
        .iter()
        .rfind(|author| author.actor.is_sibling_of(actor))?;
    Some(&author.actor)
}
