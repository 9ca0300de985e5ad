//! Stop, SubagentStop, Interrupt and SessionEnd: the turn is judged, and calls that are still open are closed.

use anyhow::Result;

use super::turn_end::TurnEnd;
use super::{Hook, Program};
use crate::changes::{Files, Observation, ScanScope};
use crate::host::{Kind, Reply};
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body};
use crate::project::Project;
use crate::session::Context;
use crate::undo;
use crate::util::redact::redact;
use crate::util::text::one_line;
use crate::worktree::{Worktree, WorktreeId};

pub const PROGRAM: Program = Program {
    name: "stop",
    events: &["Stop", "SubagentStop", "Interrupt", "SessionEnd"],
    handle,
};

const MAX_REPLY_BYTES: usize = 300;

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let visited = close(hook, &hook.project, reply)?;
    let has_ended = reply.objections.is_empty();
    for worktree in visited
        .iter()
        .filter(|worktree| has_ended && worktree.root().exists())
    {
        close(
            hook,
            &Project::new(&hook.project.home, Worktree::at(worktree.root())),
            reply,
        )?;
    }
    // A closing hook has too little time.
    if has_ended && matches!(hook.event.kind, Kind::Stop { .. }) {
        hook.export()
    } else {
        Ok(())
    }
}

/// Returns the worktrees of other projects that the actor has worked in.
fn close(hook: &Hook<'_>, project: &Project, reply: &mut Reply) -> Result<Vec<WorktreeId>> {
    let body = match &hook.event.kind {
        Kind::Stop { .. } if hook.event.agent.is_some() => Body::AgentStop,
        Kind::Stop { reply, .. } => Body::Stop {
            interrupted: false,
            reply: one_line(&redact(reply), MAX_REPLY_BYTES),
        },
        Kind::Interrupt => Body::Stop {
            interrupted: true,
            reply: String::new(),
        },
        Kind::SessionEnd { cleared } => Body::End { cleared: *cleared },
        _ => return Ok(Vec::new()),
    };
    let state = project.ledger.read()?;
    let files: Files = state.view(&());
    let continued = match hook.event.kind {
        Kind::Stop { continued, .. } if project.worktree.id == hook.project.worktree.id => {
            Some(continued)
        }
        _ => None,
    };
    // Anyone's edit since the last scan can have made a check stale.
    let has_edits = || {
        let turn_began = Context::of(
            &state,
            &Actor {
                agent: hook.event.agent.clone(),
                ..hook.session.clone().into()
            },
        )
        .turn_began;
        continued.is_some()
            && !state
                .view::<Session>(&hook.session)
                .files_since(turn_began, None)
                .is_empty()
    };
    let scan = files
        .open_calls
        .iter()
        .any(|open| open.actor.session == hook.session)
        || has_edits();
    let settings = continued
        .filter(|_| scan || hook.event.agent.is_some())
        .map(|_| hook.settings_for(project, reply));
    let mut observation = Observation::begin(
        project,
        ScanScope {
            scan,
            ..ScanScope::default()
        },
    )?;
    let visit = hook.visit(project, &mut observation.transaction);
    if visit.is_repeat() {
        return Ok(Vec::new());
    }
    observation.record(None);
    let turn = settings.map(|settings| {
        let turn = TurnEnd::new(&visit, &observation);
        turn.judge(
            &mut observation,
            &settings,
            continued == Some(false) && !visit.context.is_prolonged,
            reply,
        );
        turn
    });
    if reply.objections.is_empty() {
        turn.and_then(|turn| turn.report_to_parent(&observation))
            .into_iter()
            .for_each(|report| observation.push(visit.record(report)));
        observation.push(visit.event_record(body));
    } else {
        observation.push(visit.event_record(Body::Told { keys: Vec::new() }));
    }
    observation.transaction.commit()?;
    if matches!(hook.event.kind, Kind::Stop { .. }) {
        undo::expire_if_due(project, files.bytes_kept, &hook.user_settings)?;
    }
    Ok(visit.context.visited)
}
