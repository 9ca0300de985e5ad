//! SessionStart and SubagentStart: the briefing, or the task back after a compaction.

use anyhow::Result;

use super::{Hook, Program};
use crate::briefing::{Audience, Rendered, briefing};
use crate::changes::Observation;
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::ledger::schema::Source;
use crate::session::Recovery;

pub const PROGRAM: Program = Program {
    name: "session-start",
    events: &["SessionStart", "SubagentStart"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    if matches!(hook.event.kind, Kind::SessionStart(Source::Compact)) {
        return after_compaction(hook, reply);
    }
    let project = &hook.project;
    let settings = hook.settings_for(project, reply);
    let mut observation = Observation::of_worktree(project)?;
    let mut visit = hook.visit(project, &mut observation.transaction);
    if visit.is_repeat() {
        return Ok(());
    }
    let body = match &hook.event.kind {
        Kind::SessionStart(source) => Body::Start(visit.start(&observation.transaction, *source)),
        Kind::SubagentStart { agent_type } => Body::AgentStart {
            agent_type: agent_type.clone(),
        },
        _ => return Ok(()),
    };
    observation.push(visit.event_record(body));
    visit.deliver(&mut observation.transaction, reply);
    hook.report_unkept(&observation, reply);
    // The briefing reads files and commits, which need not keep other hooks waiting.
    let (overview, committed) = observation.finish();
    if visit.context.recovery == Recovery::Due {
        return committed;
    }
    let audience = Audience {
        actor: Some(&visit.actor),
        context: Some(&visit.context),
        ..Audience::of(&settings)
    };
    let Rendered { text, told } = briefing(&overview, &audience);
    reply
        .context
        .extend(Some(text).filter(|text| !text.is_empty()));
    if told.is_empty() {
        return committed;
    }
    let mut transaction = committed.and_then(|()| project.ledger.begin())?;
    transaction.push(visit.record(Body::Told { keys: told }));
    transaction.commit()
}

fn after_compaction(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let settings = hook.settings_for(&hook.project, reply);
    let mut transaction = hook.project.ledger.begin()?;
    let mut visit = hook.visit(&hook.project, &mut transaction);
    if visit.is_repeat() {
        return Ok(());
    }
    if visit.context.recovery == Recovery::None {
        transaction.push(visit.record(Body::Compact));
    }
    if visit.context.recovery != Recovery::Given {
        visit.recover(&mut transaction, &settings, reply);
    }
    let start = visit.start(&transaction, Source::Compact);
    transaction.push(visit.event_record(Body::Start(start)));
    transaction.commit()
}
