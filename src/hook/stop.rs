//! Stop, SubagentStop, Interrupt and SessionEnd: calls that are still open are closed.

use anyhow::Result;

use super::{Hook, Program};
use crate::base::redact::redact;
use crate::base::text::one_line;
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::ledger::views::Files;
use crate::observe::{Extent, Observation};
use crate::project::Project;
use crate::upkeep;
use crate::worktree::{Worktree, WorktreeId};

pub const PROGRAM: Program =
    Program { name: "stop", events: &["Stop", "SubagentStop", "Interrupt", "SessionEnd"], handle };

const MAX_REPLY_BYTES: usize = 300;

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    for worktree in close(hook, &hook.project, reply)?.iter().filter(|worktree| worktree.root().exists()) {
        close(hook, &Project::new(&hook.project.home, Worktree::at(worktree.root())), reply)?;
    }
    Ok(())
}

/// Returns the worktrees of other projects that the actor has worked in.
fn close(hook: &Hook<'_>, project: &Project, _: &mut Reply) -> Result<Vec<WorktreeId>> {
    let body = match &hook.event.kind {
        Kind::Stop { .. } if hook.event.agent.is_some() => Body::AgentStop,
        Kind::Stop { reply, .. } => {
            Body::Stop { interrupted: false, reply: one_line(&redact(reply), MAX_REPLY_BYTES) }
        }
        Kind::Interrupt => Body::Stop { interrupted: true, reply: String::new() },
        Kind::SessionEnd { cleared } => Body::End { cleared: *cleared },
        _ => return Ok(Vec::new()),
    };
    let files: Files = project.ledger.read()?.view(&());
    let scan = files.open_calls.iter().any(|open| open.actor.session == hook.session);
    let mut observation = Observation::begin(project, Extent { scan, ..Extent::default() })?;
    let visit = hook.visit(project, &mut observation.transaction);
    if visit.is_repeat() {
        return Ok(Vec::new());
    }
    observation.record(None);
    observation.push(visit.event_record(body));
    observation.transaction.commit()?;
    if matches!(hook.event.kind, Kind::Stop { .. }) {
        upkeep::expire_if_due(project, files.bytes_kept, &hook.user_settings)?;
    }
    Ok(visit.context.visited)
}
