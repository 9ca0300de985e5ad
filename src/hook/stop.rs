//! The end of a turn or a session: the turn is judged, and calls that are still open are closed.

use anyhow::Result;

use super::background;
use super::context::Hook;
use super::program::Program;
use crate::changes::{Files, ScanScope, Snapshot, Surveyor};
use crate::checks::Turn;
use crate::cooperate::subagent_report;
use crate::guard::{self, Response, TurnFacts, Wording};
use crate::host::{Event, Kind, Reply};
use crate::ledger::schema::WorktreeId;
use crate::ledger::{Body, State, Transaction};
use crate::project::Project;
use crate::session::{ActorNames, Participant};
use crate::undo;
use crate::util::redact::redact;
use crate::util::text::one_line;

/// `hookledger-stop`.
#[doc(hidden)]
pub const STOP: Program = Program {
    name: "stop",
    events: &["Stop", "SubagentStop", "Interrupt", "SessionEnd"],
    handle,
};

const MAX_LAST_WORDS_BYTES: usize = 300;
/// A record that changes nothing. A turn that goes on has no end to record, but a duplicate of
/// its event must still be recognised.
const EVENT_ONLY: Body = Body::Told { keys: Vec::new() };

/// What came of the event in one project.
#[derive(Default)]
struct Closing {
    judgement: TurnJudgement,
    /// The worktrees of other projects that the actor has worked in.
    other_worktrees: Vec<WorktreeId>,
    /// The size of all versions that this project has ever kept.
    bytes_kept: u64,
}

#[derive(Default)]
struct TurnJudgement {
    reply: Reply,
    /// The turn was made to go on.
    is_prolonged: bool,
}

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Some(end) = end_record(hook.event) else {
        return Ok(());
    };
    let closing = close(hook, &hook.project, &end);
    *reply = closing.judgement.reply;
    if closing.judgement.is_prolonged {
        return Ok(());
    }

    hook.settle_remaining_backups(matches!(hook.event.kind, Kind::SessionEnd { .. }));
    for worktree in closing
        .other_worktrees
        .iter()
        .filter(|worktree| worktree.root().exists())
    {
        close(hook, &hook.project.open_other(worktree.root()), &end);
    }
    // After an interrupt or at a session's end, the host leaves too little time for these.
    if matches!(hook.event.kind, Kind::Stop { .. }) {
        undo::expire_if_due(&hook.project, closing.bytes_kept, &hook.user_settings)?;
        background::export_if_wanted(&hook.project.home, hook.event, &hook.user_settings)?;
    }
    Ok(())
}

fn end_record(event: &Event) -> Option<Body> {
    Some(match &event.kind {
        Kind::Stop { .. } if event.agent.is_some() => Body::AgentStop,
        Kind::Stop { reply, .. } => Body::Stop {
            interrupted: false,
            reply: one_line(&redact(reply), MAX_LAST_WORDS_BYTES),
        },
        Kind::Interrupt => Body::Stop {
            interrupted: true,
            reply: String::new(),
        },
        Kind::SessionEnd { cleared } => Body::End { cleared: *cleared },
        _ => return None,
    })
}

fn close(hook: &Hook<'_>, project: &Project, end: &Body) -> Closing {
    let mut surveyor = Surveyor::new(project);
    let updated = hook.update(project, |transaction| {
        let scope = ScanScope {
            full_scan: needs_scan(hook, project, transaction),
            ..ScanScope::default()
        };
        let survey = surveyor.survey(&scope, transaction);
        let participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return None;
        }
        let snapshot = Snapshot::take(survey, None, transaction, participant.now);
        hook.trace.snapshot(&snapshot);

        // Without a scan a main agent has changed nothing, but a subagent's checks are still
        // reported. Without the journal, every check would seem never to have run.
        let may_have_news = scope.full_scan || hook.event.agent.is_some();
        let judgement =
            if ends_own_turn(hook, project) && may_have_news && transaction.has_history() {
                judge_turn(hook, &participant, &snapshot, transaction)
            } else {
                TurnJudgement::default()
            };

        let body = if judgement.is_prolonged {
            EVENT_ONLY
        } else {
            end.clone()
        };
        transaction.push(participant.event_record(body));
        Some(Closing {
            judgement,
            other_worktrees: participant.context.other_worktrees,
            bytes_kept: snapshot.files.bytes_kept,
        })
    });

    // A prolonged turn that is not on record could be prolonged again and again.
    if updated.is_stored() {
        updated.value.unwrap_or_default()
    } else {
        Closing::default()
    }
}

/// A turn is judged only where its session began, and only if it ends by itself.
fn ends_own_turn(hook: &Hook<'_>, project: &Project) -> bool {
    matches!(hook.event.kind, Kind::Stop { .. }) && hook.is_own_worktree(project)
}

/// An open call may have changed files. And if the turn has edits, then anyone's change since the
/// last scan can have made its checks stale.
fn needs_scan(hook: &Hook<'_>, project: &Project, state: &State) -> bool {
    state.view::<Files>(&()).has_open_call_of(&hook.session)
        || (ends_own_turn(hook, project)
            && Turn::has_edits(state, &hook.session, hook.event.agent.clone()))
}

fn judge_turn(
    hook: &Hook<'_>,
    participant: &Participant<'_>,
    snapshot: &Snapshot<'_>,
    transaction: &mut Transaction<'_>,
) -> TurnJudgement {
    let project = snapshot.project;
    let settings = hook.settings_for(project);
    let turn = Turn::of(participant, transaction, &project.worktree.id);
    let facts = TurnFacts::gather(&turn, &participant.context, snapshot, &settings);

    let host_says_prolonged = matches!(hook.event.kind, Kind::Stop { continued, .. } if continued);
    let may_prolong = !host_says_prolonged && !participant.context.is_prolonged;
    let decision = guard::decide_at_turn_end(&facts, &settings, may_prolong);
    let is_prolonged = !decision.unmet.is_empty();
    hook.trace
        .step("decision", || format!("the turn goes on: {is_prolonged}"));

    let wording = Wording::new(project, transaction, participant.now);
    let Response { reply, records, .. } = Response::at_turn_end(&decision, &wording);
    transaction.extend(participant.records(records));

    if !is_prolonged {
        let names = ActorNames::new(transaction, participant.now);
        if let Some(report) = subagent_report(participant, &turn, snapshot, &names) {
            transaction.push(participant.record(report));
        }
    }
    TurnJudgement {
        reply,
        is_prolonged,
    }
}
