//! SessionStart and SubagentStart: the briefing, or the task back after a compaction.

use anyhow::Result;

use super::{Hook, Program};
use crate::briefing::{Audience, briefing};
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::ledger::record::Source;
use crate::ledger::views::Recovery;
use crate::observe::Observation;

pub const PROGRAM: Program =
    Program { name: "session-start", events: &["SessionStart", "SubagentStart"], handle };

const EARLIER_SESSIONS: usize = 3;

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
        Kind::SubagentStart { agent_type } => Body::AgentStart { agent_type: agent_type.clone() },
        _ => return Ok(()),
    };
    observation.push(visit.event_record(body));
    visit.deliver(&mut observation.transaction, reply);
    hook.report_unkept(&observation, reply);
    // The briefing reads files and commits, which need not keep other hooks waiting.
    let (picture, committed) = observation.finish();
    if visit.context.recovery != Recovery::Due {
        let told = Some(&hook.session).filter(|_| hook.event.agent.is_none());
        let audience =
            Audience { session: told, max_bytes: settings.briefing_bytes(), max_sessions: EARLIER_SESSIONS };
        reply.context.extend(Some(briefing(&picture, &audience)).filter(|text| !text.is_empty()));
    }
    committed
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
