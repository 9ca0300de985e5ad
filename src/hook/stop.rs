//! The end of a turn or a session: the turn is judged, and calls that are still open are closed.

use anyhow::Result;

use super::background;
use super::context::Hook;
use super::program::Program;
use crate::changes::{Files, ScanScope, Snapshot, Survey};
use crate::checks::Turn;
use crate::cooperate::subagent_report;
use crate::guard::{self, Response, TurnFacts, Wording};
use crate::host::{Event, Kind, Reply};
use crate::ledger::schema::WorktreeId;
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, State, Transaction};
use crate::project::Project;
use crate::session::{ActorNames, Context, Participant};
use crate::undo;
use crate::util::redact::redact;
use crate::util::text::one_line;

/// `hookledger-stop`.
pub const STOP: Program = Program {
    name: "stop",
    events: &["Stop", "SubagentStop", "Interrupt", "SessionEnd"],
    handle,
};

const MAX_LAST_WORDS_BYTES: usize = 300;

/// What came of the event in one project.
#[derive(Default)]
struct Closing {
    reply: Reply,
    /// The turn was made to go on.
    is_prolonged: bool,
    /// The worktrees of other projects that the actor has worked in.
    other_worktrees: Vec<WorktreeId>,
    /// The size of all versions that this project has ever kept.
    bytes_kept: u64,
}

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Some(end) = end_record(hook.event) else {
        return Ok(());
    };
    let closing = close(hook, &hook.project, &end);
    *reply = closing.reply;
    if closing.is_prolonged {
        return Ok(());
    }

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
    // A turn is judged only where its session began, and only if it ends by itself.
    let ends_own_turn =
        matches!(hook.event.kind, Kind::Stop { .. }) && hook.is_own_worktree(project);

    let updated = hook.update(project, |transaction| {
        // Anyone's edit since the last scan can have made the turn's checks stale.
        let full_scan = has_open_calls(hook, transaction)
            || (ends_own_turn && turn_has_edits(hook, transaction));
        let survey = Survey::take(
            project,
            &ScanScope {
                full_scan,
                ..ScanScope::default()
            },
            transaction,
        );
        let participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return None;
        }
        let snapshot = Snapshot::record(survey, None, transaction, participant.now);
        hook.trace.snapshot(&snapshot);

        let mut closing = Closing {
            other_worktrees: participant.context.other_worktrees.clone(),
            bytes_kept: snapshot.files.bytes_kept,
            ..Closing::default()
        };
        // Without the journal, every check would seem never to have run.
        let may_have_news = full_scan || hook.event.agent.is_some();
        if ends_own_turn && may_have_news && transaction.has_history() {
            (closing.reply, closing.is_prolonged) =
                judge_turn(hook, &participant, &snapshot, transaction);
        }

        // A turn that goes on has not ended, but a duplicate of this event must still be known.
        let body = if closing.is_prolonged {
            Body::Told { keys: Vec::new() }
        } else {
            end.clone()
        };
        transaction.push(participant.event_record(body));
        Some(closing)
    });

    // A prolonged turn that is not on record could be prolonged again and again.
    if updated.is_stored() {
        updated.value.unwrap_or_default()
    } else {
        Closing::default()
    }
}

fn has_open_calls(hook: &Hook<'_>, state: &State) -> bool {
    let files: Files = state.view(&());
    files
        .open_calls
        .iter()
        .any(|open| open.actor.session == hook.session)
}

fn turn_has_edits(hook: &Hook<'_>, state: &State) -> bool {
    let actor = Actor {
        agent: hook.event.agent.clone(),
        ..hook.session.clone().into()
    };
    let turn_began = Context::of(state, &actor).turn_began;
    !state
        .view::<Session>(&hook.session)
        .files_since(turn_began, None)
        .is_empty()
}

/// Returns the reply, and whether the turn must go on.
fn judge_turn(
    hook: &Hook<'_>,
    participant: &Participant<'_>,
    snapshot: &Snapshot<'_>,
    transaction: &mut Transaction<'_>,
) -> (Reply, bool) {
    let project = snapshot.project;
    let settings = hook.settings_for(project);
    let turn = Turn::of(participant, transaction, &project.worktree.id);
    let facts = TurnFacts::gather(&turn, &participant.context, snapshot, &settings);

    let was_prolonged = participant.context.is_prolonged
        || matches!(
            hook.event.kind,
            Kind::Stop {
                continued: true,
                ..
            }
        );
    let decision = guard::decide_at_turn_end(&facts, &settings, !was_prolonged);
    let is_prolonged = !decision.unmet.is_empty();
    hook.trace.step("decision", || {
        if is_prolonged {
            "the turn goes on"
        } else {
            "the turn ends"
        }
        .into()
    });

    let response = Response::at_turn_end(
        &decision,
        &Wording::new(project, transaction, participant.now),
    );
    transaction.extend(participant.records(response.records));
    if !is_prolonged {
        let names = ActorNames::new(transaction, participant.now);
        if let Some(report) = subagent_report(participant, &turn, snapshot, &names) {
            transaction.push(participant.record(report));
        }
    }
    (response.reply, is_prolonged)
}
