//! Before a tool runs: what is on disk is kept, and the rules judge the call.

use std::path::Path;

use anyhow::Result;

use super::backup::CallBackup;
use super::context::Hook;
use super::delivery;
use super::program::Program;
use crate::changes::{Exposure, Intent, OtherWorktrees, ScanScope, Snapshot, Surveyor};
use crate::guard::safety_net::{self, AtStake};
use crate::guard::{
    self, Decision, Facts, PendingCall, Promises, Repeats, Response, Unreachable, Wording, rules,
    summarize_findings,
};
use crate::host::{Kind, Reply, Tool, ToolCall};
use crate::ledger::{Body, CallId, Transaction};
use crate::project::Project;
use crate::session::Participant;
use crate::settings::Settings;
use crate::util::time::Timestamp;

/// `hookledger-pre-tool`.
#[doc(hidden)]
pub const PRE_TOOL: Program = Program {
    name: "pre-tool",
    events: &["PreToolUse"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::PreTool(call) = &hook.event.kind else {
        return Ok(());
    };
    let worktree = &hook.project.worktree;
    let intent = Intent::with_warning(&call.tool, &hook.event.cwd, worktree, &|from_words| {
        let settings = hook.user_settings.with_sections_for(worktree);
        prepare_fallback_refusal(hook, from_words, &settings);
    });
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

/// A call that may write.
struct GuardedCall<'a> {
    hook: &'a Hook<'a>,
    id: &'a CallId,
    intent: &'a Intent,
    /// The whole command, or nothing for any other tool.
    text: &'a str,
    others: OtherWorktrees,
    backup: CallBackup<'a>,
}

/// One worktree's answer to a call.
struct Judgement {
    reply: Reply,
    promises: Promises,
    is_refused: bool,
    at_stake: AtStake,
    exposure: Exposure,
}

/// A call that runs is recorded as open, so that the changes made meanwhile are known as its own.
/// A refused call must never open, and any of the worktrees that it reaches may refuse it.
enum IfAllowed {
    /// It also gets its backup, which holds what the other worktrees found exposed too.
    Open(Exposure),
    LeaveClosed,
}

/// Judges the call in each worktree that it reaches.
///
/// The session's own is judged last, so that the call can open there in the same transaction. It
/// opens in the others afterwards, once it is known that none has refused it.
fn guard_call(hook: &Hook<'_>, call: &ToolCall, intent: &Intent) -> Reply {
    // Reading the team's settings can hang too, so the user's own decide until those are read.
    prepare_fallback_refusal(
        hook,
        intent,
        &hook.user_settings.with_sections_for(&hook.project.worktree),
    );
    let call = GuardedCall {
        hook,
        id: &call.id,
        intent,
        text: call.tool.command_line(),
        others: hook.locator().other_worktrees(intent),
        backup: CallBackup::new(hook, &call.id),
    };
    let others = &call.others.projects;

    let judge_other = |project| call.judge_in(project, &IfAllowed::LeaveClosed);
    let mut judgements: Vec<Judgement> = others.iter().map(judge_other).collect();
    let is_refused = |judgements: &[Judgement]| judgements.iter().any(|one| one.is_refused);
    let if_allowed = if is_refused(&judgements) {
        IfAllowed::LeaveClosed
    } else {
        let areas = judgements
            .iter_mut()
            .flat_map(|one| one.exposure.areas.drain(..));
        IfAllowed::Open(Exposure {
            areas: areas.collect(),
        })
    };
    judgements.push(call.judge_in(&hook.project, &if_allowed));

    if is_refused(&judgements) {
        call.backup.withdraw();
    } else {
        for project in others {
            hook.update(project, |transaction| {
                let participant = hook.join(project, transaction);
                call.open_in(project, &participant, transaction);
            });
        }
    }

    let mut reply = Reply::default();
    for judgement in judgements {
        delivery::merge(&mut reply, judgement.reply);
    }
    reply
}

/// Prepares the refusal that a known discard gets if this hook runs out of time or crashes.
fn prepare_fallback_refusal(hook: &Hook<'_>, intent: &Intent, settings: &Settings) {
    if let Some(refusal) = safety_net::refusal_if_unjudged(intent, settings) {
        hook.reporter.set_fallback_reply(Some(refusal));
    }
}

impl GuardedCall<'_> {
    fn judge_in(&self, project: &Project, if_allowed: &IfAllowed) -> Judgement {
        let hook = self.hook;
        let settings = hook.settings_for(project);
        prepare_fallback_refusal(hook, self.intent, &settings);

        let unreachable = Unreachable::find(
            &project.worktree,
            &self.intent.effects,
            project.home.deadline(),
        );
        if let Some(error) = &unreachable.failure {
            hook.report_failure(error);
        }
        let locator = hook.locator();
        let projects = self.others.projects.iter().chain([&hook.project]);
        let worktree_roots: Vec<&Path> = projects.map(Project::root).collect();
        let pending = PendingCall {
            id: self.id,
            intent: self.intent,
            text: self.text,
            locator: &locator,
            worktree_roots: &worktree_roots,
            session_project: &hook.project,
            settings: &settings,
            unreachable: &unreachable,
            unexamined_worktrees: self.others.unexamined,
            can_ask: hook.event.can_ask,
        };

        let scope = ScanScope::of(self.intent, project, &locator);
        let mut surveyor = Surveyor::new(project);
        let updated = hook.update(project, |transaction| {
            let survey = surveyor.survey(&scope, transaction);
            let participant = hook.join(project, transaction);
            let snapshot = Snapshot::take(survey, None, transaction, participant.now);
            hook.report_snapshot(&snapshot);

            let mut facts = Facts::gather(&pending, &participant, &snapshot, transaction);
            let mut exposure = facts.find_exposure(&pending, &snapshot);
            facts.take_in(&exposure, hook.project.root());
            let mut decision = self.decide(&facts, &settings, participant.now);

            if let IfAllowed::Open(elsewhere) = if_allowed
                && !decision.is_refusal()
            {
                exposure.areas.extend(elsewhere.areas.iter().cloned());
                // What was to be kept and could not be is a new fact, and must be asked about.
                if !self.backup.make(&participant.actor, &mut exposure) {
                    facts.take_in(&exposure, hook.project.root());
                    decision = self.decide(&facts, &settings, participant.now);
                }
            }

            let wording = Wording::new(project, transaction, participant.now);
            let Response {
                mut reply,
                records,
                promises,
            } = Response::before_tool(&decision, &wording, hook.event, self.intent.is_shell());
            transaction.extend(participant.records(records));

            let is_refused = decision.is_refusal();
            let at_stake = if is_refused {
                AtStake::Nothing
            } else {
                safety_net::flush_versions(project, &facts)
            };
            if at_stake != AtStake::Nothing {
                transaction.sync_on_commit();
            }
            if !is_refused && matches!(if_allowed, IfAllowed::Open(_)) {
                self.open_in(project, &participant, transaction);
            }

            let waiting = delivery::waiting(hook, project, &participant, transaction);
            reply.context.extend(waiting);
            Judgement {
                reply,
                promises,
                is_refused,
                at_stake,
                exposure,
            }
        });

        if hook.has_lost_records(project, &updated) {
            self.without_records(updated.value, &settings)
        } else {
            updated.value
        }
    }

    fn decide(&self, facts: &Facts<'_>, settings: &Settings, now: Timestamp) -> Decision {
        let trace = self.hook.trace;
        trace.step("facts", || facts.summary());

        let findings = rules::before_tool(facts);
        trace.step("findings", || summarize_findings(&findings, settings));

        let repeats = Repeats::look_up(&findings, facts, self.hook.event);
        let decision = guard::decide(findings, facts, &repeats, settings, now);
        trace.step("decision", || decision.summary(facts.context));
        decision
    }

    /// What becomes of a judgement whose records could not be stored.
    fn without_records(&self, mut judgement: Judgement, settings: &Settings) -> Judgement {
        judgement
            .promises
            .withdraw_from(&mut judgement.reply.objections);
        let objection = if judgement.is_refused {
            Some(safety_net::CANNOT_BE_OVERRIDDEN.to_owned())
        } else {
            safety_net::refusal_if_unrecorded(self.intent, judgement.at_stake, settings)
        };
        if let Some(objection) = objection {
            self.hook
                .trace
                .step("decision", || "refuse, with nothing recorded".into());
            judgement.reply.objections.push(objection);
            judgement.is_refused = true;
        }
        judgement
    }

    fn open_in(
        &self,
        project: &Project,
        participant: &Participant<'_>,
        transaction: &mut Transaction<'_>,
    ) {
        if self.hook.is_own_worktree(project) {
            // Another project has a ledger of its own, which must be told when this actor stops.
            for other in &self.others.projects {
                let worktree = other.worktree.id.clone();
                let is_new = !participant.context.other_worktrees.contains(&worktree);
                if is_new && other.ledger.dir() != project.ledger.dir() {
                    transaction.push(participant.record(Body::WorkedElsewhere { worktree }));
                }
            }
        }
        let call = self.intent.call_record(&project.worktree);
        transaction.push(participant.record(Body::Call(call)));
    }
}
