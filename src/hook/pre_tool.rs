//! Before a tool runs: what is on disk is kept, and the rules judge the call.

use anyhow::Result;

use super::context::Hook;
use super::delivery;
use super::program::Program;
use crate::changes::{Intent, ScanScope, Snapshot, Survey};
use crate::guard::{
    self, Facts, PendingCall, Repeats, Response, Unreachable, Wording, rules, safety_net,
};
use crate::host::{Kind, Reply, Tool, ToolCall};
use crate::ledger::{Body, Transaction};
use crate::project::Project;
use crate::session::Participant;
use crate::settings::Settings;

/// `hookledger-pre-tool`.
pub const PRE_TOOL: Program = Program {
    name: "pre-tool",
    events: &["PreToolUse"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::PreTool(call) = &hook.event.kind else {
        return Ok(());
    };
    let intent = Intent::of(&call.tool, &hook.event.cwd, &hook.project.worktree);
    hook.trace.intent(&intent);

    *reply = if intent.effects.is_read_only() {
        pass_read_only(hook, call)
    } else {
        guard_call(hook, call, &intent)
    };
    Ok(())
}

/// A call that cannot write needs no scan and no rule.
fn pass_read_only(hook: &Hook<'_>, call: &ToolCall) -> Reply {
    let project = &hook.project;
    let updated = hook.update(project, |transaction| {
        let participant = hook.join(project, transaction);
        if matches!(call.tool, Tool::Ours) {
            transaction.push(participant.record(Body::Caller));
        }
        delivery::waiting(hook, project, &participant, transaction)
    });
    delivery::context_reply(updated.value)
}

/// Judges the call in each worktree that it reaches, the session's own last.
///
/// A call that runs is recorded as open in each of them, so that its changes are known as its own.
/// A refused call never opens. So it opens in the session's own worktree only if no other has
/// refused it, and in the others only after that.
fn guard_call(hook: &Hook<'_>, call: &ToolCall, intent: &Intent) -> Reply {
    // Reading the team's settings can hang too, so the user's own decide until those are read.
    let user_settings = hook.user_settings.with_sections_for(&hook.project.worktree);
    refuse_if_cut_short(hook, intent, &user_settings);
    let others = hook.locator().other_projects(intent);

    let mut reply = Reply::default();
    let mut is_refused = false;
    for project in others.iter().chain([&hook.project]) {
        let may_open = hook.is_own_worktree(project) && !is_refused;
        let judgement = judge_in(hook, project, call, intent, may_open.then_some(&others));
        is_refused |= judgement.is_refused;
        delivery::merge(&mut reply, judgement.reply);
    }

    if !is_refused {
        for project in &others {
            hook.update(project, |transaction| {
                let participant = hook.join(project, transaction);
                transaction
                    .push(participant.record(Body::Call(intent.call_record(&project.worktree))));
            });
        }
    }
    reply
}

/// Prepares the refusal that a known discard gets if this hook runs out of time or crashes.
fn refuse_if_cut_short(hook: &Hook<'_>, intent: &Intent, settings: &Settings) {
    if let Some(refusal) = safety_net::refusal_if_unjudged(intent, settings) {
        hook.reporter.on_sudden_exit(Some(refusal));
    }
}

/// One worktree's answer to a call.
struct Judgement {
    reply: Reply,
    is_refused: bool,
    /// The call destroys others' work, which can be restored only if its records are stored.
    depends_on_records: bool,
}

/// With `open_with`, a call that may run is also opened, along with a note of those other projects.
fn judge_in(
    hook: &Hook<'_>,
    project: &Project,
    call: &ToolCall,
    intent: &Intent,
    open_with: Option<&[Project]>,
) -> Judgement {
    let settings = hook.settings_for(project);
    refuse_if_cut_short(hook, intent, &settings);
    let scope = ScanScope::of(intent, project, &hook.locator());
    let unreachable = Unreachable::find(
        &project.worktree,
        &intent.effects.history,
        project.home.deadline(),
    );
    if let Some(error) = &unreachable.failure {
        hook.report_failure(error);
    }
    let pending = PendingCall {
        id: &call.id,
        intent,
        session_project: &hook.project,
        settings: &settings,
        unreachable: &unreachable,
    };

    let updated = hook.update(project, |transaction| {
        let survey = Survey::take(project, &scope, transaction);
        let participant = hook.join(project, transaction);
        let snapshot = Snapshot::record(survey, None, transaction, participant.now);
        hook.report_snapshot(&snapshot);

        let mut judgement = judge(hook, &pending, &participant, &snapshot, transaction);
        if !judgement.is_refused
            && let Some(others) = open_with
        {
            open_call(intent, project, others, &participant, transaction);
        }
        judgement
            .reply
            .context
            .extend(delivery::waiting(hook, project, &participant, transaction));
        judgement
    });

    if updated.value.depends_on_records && !updated.is_stored() {
        return refuse_as_unkept(hook, intent, "the ledger cannot be written");
    }
    updated.value
}

/// Facts, decision, records and reply, in that order.
fn judge(
    hook: &Hook<'_>,
    call: &PendingCall<'_>,
    participant: &Participant<'_>,
    snapshot: &Snapshot<'_>,
    transaction: &mut Transaction<'_>,
) -> Judgement {
    let project = snapshot.project;
    let facts = Facts::gather(call, participant, snapshot, transaction);
    hook.trace.step("facts", || facts.summary());

    let findings = rules::before_tool(&facts);
    hook.trace.step("findings", || {
        guard::summarize_findings(&findings, call.settings)
    });
    let repeats = Repeats::look_up(&findings, &facts, hook.event);
    let decision = guard::decide(findings, &facts, &repeats, call.settings, participant.now);
    hook.trace.step("decision", || decision.summary());

    let mut depends_on_records = false;
    if !decision.is_refusal() {
        match safety_net::secure_versions(project, &facts, call.settings) {
            Ok(at_stake) if at_stake.has_versions => {
                transaction.sync_on_commit();
                depends_on_records = at_stake.must_be_kept;
            }
            Ok(_) => {}
            Err(error) => {
                hook.report_failure(&error);
                return refuse_as_unkept(hook, call.intent, &format!("{error:#}"));
            }
        }
    }

    let wording = Wording::new(project, transaction, participant.now);
    let response = Response::before_tool(&decision, &wording, hook.event, call.intent.is_shell());
    transaction.extend(participant.records(response.records));
    Judgement {
        reply: response.reply,
        is_refused: decision.is_refusal(),
        depends_on_records,
    }
}

fn refuse_as_unkept(hook: &Hook<'_>, intent: &Intent, cause: &str) -> Judgement {
    hook.trace
        .step("decision", || format!("refuse, because {cause}"));
    let objections = vec![safety_net::refusal_if_unkept(intent, cause)];
    Judgement {
        reply: Reply {
            objections,
            ..Reply::default()
        },
        is_refused: true,
        depends_on_records: false,
    }
}

fn open_call(
    intent: &Intent,
    project: &Project,
    others: &[Project],
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) {
    // Another project has a ledger of its own, which must be told when this actor stops.
    for other in others {
        let worktree = &other.worktree.id;
        if other.ledger.dir() != project.ledger.dir()
            && !participant.context.other_worktrees.contains(worktree)
        {
            transaction.push(participant.record(Body::WorkedElsewhere {
                worktree: worktree.clone(),
            }));
        }
    }
    transaction.push(participant.record(Body::Call(intent.call_record(&project.worktree))));
}
