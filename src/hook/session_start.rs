//! The start of a session or a subagent: the briefing, or the task back after a compaction.

use anyhow::Result;

use super::context::Hook;
use super::delivery;
use super::program::Program;
use crate::briefing::{Audience, briefing};
use crate::changes::{Overview, ScanScope, Snapshot, Surveyor};
use crate::host::{Kind, Reply};
use crate::ledger::Body;
use crate::ledger::schema::Source;
use crate::session::{Participant, Recovery};

/// `hookledger-session-start`.
#[doc(hidden)]
pub const SESSION_START: Program = Program {
    name: "session-start",
    events: &["SessionStart", "SubagentStart"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    reply.context = match hook.event.kind {
        Kind::SessionStart(Source::Compact) => resume_after_compaction(hook),
        _ => begin(hook)?,
    };
    Ok(())
}

/// Records the start and all that is uncommitted. Returns what to tell the model.
fn begin(hook: &Hook<'_>) -> Result<Vec<String>> {
    let project = &hook.project;
    let mut surveyor = Surveyor::new(project);
    let updated = hook.update(project, |transaction| {
        let survey = surveyor.survey(&ScanScope::whole_worktree(), transaction);
        let mut participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return None;
        }
        let snapshot = Snapshot::take(survey, None, transaction, participant.now);
        hook.report_snapshot(&snapshot);

        match &hook.event.kind {
            Kind::SessionStart(source) => participant.record_start(transaction, *source),
            Kind::SubagentStart { agent_type } => {
                let agent_type = agent_type.clone();
                transaction.push(participant.event_record(Body::AgentStart { agent_type }));
            }
            _ => return None,
        }
        let texts = delivery::waiting(hook, project, &participant, transaction);
        Some((participant, snapshot, texts))
    });

    let (started, state) = updated.with_state(&project.ledger)?;
    let Some((participant, snapshot, mut texts)) = started else {
        return Ok(Vec::new());
    };
    // An actor that was just given its task back needs no briefing as well, and without the
    // journal a briefing would call every agent's work a person's.
    if participant.context.recovery != Recovery::Due && state.has_history() {
        texts.extend(brief(
            hook,
            &participant,
            &Overview::new(snapshot, state, participant.now),
        ));
    }
    Ok(texts)
}

fn brief(hook: &Hook<'_>, participant: &Participant<'_>, overview: &Overview<'_>) -> Vec<String> {
    let settings = hook.settings_for(overview.project);
    let audience = Audience {
        actor: Some(&participant.actor),
        context: Some(&participant.context),
        ..Audience::of(&settings)
    };
    let briefing = briefing(overview, &audience);
    if !briefing.told.is_empty() {
        hook.update(overview.project, |transaction| {
            transaction.push(participant.record(Body::Told {
                keys: briefing.told.clone(),
            }));
        });
    }
    if briefing.text.is_empty() {
        Vec::new()
    } else {
        vec![briefing.text]
    }
}

fn resume_after_compaction(hook: &Hook<'_>) -> Vec<String> {
    let project = &hook.project;
    let updated = hook.update(project, |transaction| {
        let mut participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return Vec::new();
        }
        // Not every compaction is announced beforehand.
        if participant.context.recovery == Recovery::None {
            transaction.push(participant.record(Body::Compact));
        }
        let mut texts = Vec::new();
        if participant.context.recovery != Recovery::Given {
            texts = delivery::recovery(hook, project, &participant, transaction);
        }
        participant.record_start(transaction, Source::Compact);
        texts
    });
    updated.value
}
