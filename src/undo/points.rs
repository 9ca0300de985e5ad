//! The latest calls that `restore --before` can take back.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::backed_up::backed_up_changes;
use super::turns::widening;
use crate::changes::{Overview, Timeline};
use crate::ledger::{Actor, CallId, SessionId};
use crate::session::ActorNames;
use crate::util::path::friendly_from;
use crate::util::time::Timestamp;

#[derive(Serialize)]
pub struct RestorePoint {
    pub call: CallId,
    pub at: Timestamp,
    pub session: String,
    pub author: String,
    /// `None` for an editing tool.
    pub command: Option<String>,
    pub files: Vec<String>,
}

/// The latest first.
pub fn restore_points(overview: &Overview<'_>, limit: usize) -> Result<Vec<RestorePoint>> {
    let mut points = Vec::new();
    for prompts in widening() {
        let timeline = Timeline::recent(overview.project, &overview.state, prompts)?;
        points = points_in(overview, &timeline)?;
        if points.len() >= limit || timeline.is_whole {
            break;
        }
    }
    points.sort_by_key(|point| std::cmp::Reverse(point.at));
    points.truncate(limit);
    Ok(points)
}

fn points_in(overview: &Overview<'_>, timeline: &Timeline) -> Result<Vec<RestorePoint>> {
    let project = overview.project;
    let names = ActorNames::new(&overview.state, overview.now);
    let calls = timeline.turns.iter().flat_map(|turn| {
        turn.calls
            .iter()
            .map(move |(id, command)| ((&turn.id.session, id), command))
    });
    let commands: HashMap<_, _> = calls.collect();

    let mut points: HashMap<(SessionId, CallId), RestorePoint> = HashMap::new();
    let mut add = |actor: &Actor, call: &CallId, at: Timestamp, file: String| {
        let command = match commands.get(&(&actor.session, call)) {
            Some(command) => (*command).clone(),
            // The id of a person's own call begins with its subcommand.
            None if !actor.session.is_agent() => call
                .0
                .split('-')
                .next()
                .map(|name| format!("hookledger {name}")),
            None => None,
        };
        let point = points
            .entry((actor.session.clone(), call.clone()))
            .or_insert_with(|| RestorePoint {
                call: call.clone(),
                at,
                session: actor.session.id.clone(),
                author: names.name(actor),
                command,
                files: Vec::new(),
            });
        point.files.push(file);
    };

    for change in timeline
        .changes
        .iter()
        .filter(|change| change.worktree == project.worktree.id)
    {
        if let Some(call) = change.calls.first() {
            add(
                &change.author.actor,
                call,
                change.at,
                change.path.to_string(),
            );
        }
    }
    for change in backed_up_changes(&project.home, project.root(), Some(project))? {
        if timeline.is_whole || commands.contains_key(&(&change.actor.session, &change.call)) {
            add(
                &change.actor,
                &change.call,
                change.at,
                friendly_from(project.root(), &change.path),
            );
        }
    }
    Ok(points.into_values().collect())
}
