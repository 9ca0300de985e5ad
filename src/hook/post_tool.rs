//! After a tool has run: what it read and changed is recorded, with how it ended.

use std::path::Path;

use anyhow::Result;

use super::context::Hook;
use super::delivery;
use super::program::Program;
use super::returned_call::ReturnedCall;
use crate::changes::{
    FinishedCall, Intent, ScanScope, ShownFile, Snapshot, Survey, Surveyor, files_shown,
};
use crate::checks::FinishedCommand;
use crate::guard::{self, Aftermath, EndedCall, Response, Wording, rules, safety_net};
use crate::host::{Kind, Reply, Report};
use crate::ledger::schema::CheckRun;
use crate::ledger::{Body, State, Transaction};
use crate::project::Project;
use crate::session::Participant;
use crate::settings::{Mode, Rule, Settings};
use crate::undo::{self, Receipts};
use crate::util::path::resolve;
use crate::worktree::backup::Settled;

/// `hookledger-post-tool`.
#[doc(hidden)]
pub const POST_TOOL: Program = Program {
    name: "post-tool",
    events: &["PostToolUse", "PostToolUseFailure"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::PostTool(call, report) = &hook.event.kind else {
        return Ok(());
    };
    let intent = Intent::of(&call.tool, &hook.event.cwd, &hook.project.worktree);
    hook.trace.intent(&intent);
    let is_read_only = intent.effects.is_read_only();
    let is_running = *report == Report::Running;
    let backed_up = if is_read_only {
        Settled::default()
    } else if is_running || intent.effects.writes_in_background {
        hook.leave_backup_open(&call.id)
    } else {
        hook.settle_backup(&call.id)
    };
    let result = ReturnedCall {
        call,
        outcome: hook.event.outcome(call, *report, !is_read_only),
        is_running,
        backed_up,
        reads: files_shown(&intent, &hook.locator()),
        intent,
    };

    if is_read_only {
        for project in other_projects_read(hook, &result.reads)
            .iter()
            .chain([&hook.project])
        {
            reply.context.extend(record_reads(hook, project, &result));
        }
    } else {
        let others = hook.locator().other_worktrees(&result.intent).projects;
        for project in others.iter().chain([&hook.project]) {
            delivery::merge(reply, record_changes(hook, project, &result));
        }
    }
    Ok(())
}

fn other_projects_read(hook: &Hook<'_>, reads: &[ShownFile]) -> Vec<Project> {
    let own_root = hook.project.root();
    let mut roots: Vec<&Path> = reads
        .iter()
        .map(|file| &*file.root)
        .filter(|root| *root != own_root)
        .collect();
    roots.sort();
    roots.dedup();

    // Merely reading in an unrelated repository does not start a ledger for it.
    let projects = roots.into_iter().map(|root| hook.project.open_other(root));
    projects
        .filter(|project| project.ledger.exists() || project.root().starts_with(own_root))
        .collect()
}

/// For a call that changed nothing. Returns what to tell the model.
fn record_reads(hook: &Hook<'_>, project: &Project, result: &ReturnedCall<'_>) -> Vec<String> {
    let updated = hook.update(project, |transaction| {
        let participant = hook.join(project, transaction);
        if participant.is_duplicate_event() {
            return Vec::new();
        }
        let mut texts = delivery::waiting(hook, project, &participant, transaction);
        texts.extend(delivery::notes_on(
            result.paths_read(project),
            &participant,
            transaction,
        ));

        if records_the_end(hook, project) {
            if let Some(end) = result.end_record(project) {
                transaction.push(participant.event_record(end));
            }
        } else {
            // The end is in this ledger already, but with the reads of another worktree.
            let read = result.file_reads(project);
            transaction.push(participant.record(Body::Read { read }));
        }
        texts
    });
    updated.value
}

/// For a call that may have written.
fn record_changes(hook: &Hook<'_>, project: &Project, result: &ReturnedCall<'_>) -> Reply {
    let settings = hook.settings_for(project);
    let scope = ScanScope::of(&result.intent, project, &hook.locator());
    let id = &result.call.id;
    let receipts = Receipts::of_call(project.root(), id);

    let mut surveyor = Surveyor::new(project);
    let updated = hook.update(project, |transaction| {
        let survey = surveyor.survey(&scope, transaction);
        let participant = hook.join(project, transaction);
        if is_already_recorded(result, &participant, &survey, project) {
            return None;
        }

        let text = result.call.tool.command_line();
        let finished = FinishedCall::of(
            &result.intent,
            id,
            text,
            result.outcome,
            &participant,
            &survey,
        )
        .with_undone_files(receipts.replaced_files());
        let snapshot = Snapshot::take(survey, Some(&finished), transaction, participant.now);
        hook.report_snapshot(&snapshot);
        for check in checks_run(result, &participant, &snapshot, &settings) {
            let worktree = project.worktree.id.clone();
            transaction.push(participant.record(Body::Check { worktree, check }));
        }

        let Response {
            mut reply,
            records,
            promises,
        } = advise(
            hook,
            result,
            &participant,
            &snapshot,
            &settings,
            transaction,
        );
        transaction.extend(participant.records(records));
        reply.notices.extend(record_undo(
            hook,
            project,
            &receipts,
            &participant,
            transaction,
        ));
        let edited = snapshot.edits.iter().map(|found| &found.edit.path);
        let touched = result.paths_read(project).chain(edited);
        reply
            .context
            .extend(delivery::notes_on(touched, &participant, transaction));

        if records_the_end(hook, project) {
            if let Some(end) = result.end_record(project) {
                transaction.push(participant.event_record(end));
            }
            reply
                .context
                .extend(delivery::waiting(hook, project, &participant, transaction));
        }
        Some((reply, promises, snapshot))
    });

    receipts.remove(project.root());

    let has_lost_records = hook.has_lost_records(project, &updated);
    let Some((mut reply, promises, snapshot)) = updated.value else {
        return Reply::default();
    };
    if has_lost_records && !promises.is_empty() {
        promises.withdraw_from(&mut reply.context);
        promises.withdraw_from(&mut reply.notices);
        reply.context.push(safety_net::CANNOT_BE_RESTORED.into());
    }
    if let Err(error) = undo::expire_after_growth(&snapshot, &hook.user_settings) {
        hook.report_failure(&error);
    }
    reply
}

/// Whether a hook that is installed at another level has done this worktree's work already.
fn is_already_recorded(
    result: &ReturnedCall<'_>,
    participant: &Participant<'_>,
    survey: &Survey<'_>,
    project: &Project,
) -> bool {
    // A call in the background stays open after its event. Any other call that is still open has
    // changes left to record.
    let open = survey
        .files()
        .open_call(&project.worktree.id, &participant.actor, &result.call.id);
    participant.is_duplicate_event() && (result.is_running || open.is_none())
}

/// What the rules have to say about what the call did.
fn advise(
    hook: &Hook<'_>,
    result: &ReturnedCall<'_>,
    participant: &Participant<'_>,
    snapshot: &Snapshot<'_>,
    settings: &Settings,
    state: &State,
) -> Response {
    let project = snapshot.project;
    let cwd = Path::new(&hook.event.cwd);
    let is_at_root =
        hook.is_own_worktree(project) && (cwd == project.root() || resolve(cwd) == project.root());
    let call = EndedCall {
        id: &result.call.id,
        intent: &result.intent,
        is_at_root,
        settings,
        backed_up: &result.backed_up,
        is_sessions_own: hook.is_own_worktree(project),
    };
    let aftermath = Aftermath::gather(&call, participant, snapshot, state);

    let findings = rules::after_tool(&aftermath);
    hook.trace.step("findings", || {
        guard::summarize_findings(&findings, settings)
    });
    let advice = guard::decide_after_tool(findings, &participant.context, settings);

    let wording = Wording::new(project, state, participant.now);
    let mut response = Response::after_tool(&advice, &wording);
    if settings.mode(Rule::Discarded, None) != Mode::Off {
        response.report_loss(&aftermath, &wording);
    }
    response
}

/// For a call that ran `hookledger undo` or `redo`. Returns what to tell the person.
fn record_undo(
    hook: &Hook<'_>,
    project: &Project,
    receipts: &Receipts,
    participant: &Participant<'_>,
    transaction: &mut Transaction<'_>,
) -> Vec<String> {
    match undo::record_agents_undo(project, transaction, participant, receipts) {
        Ok(undo) => {
            transaction.extend(participant.records(undo.records));
            undo.notices
        }
        Err(error) => {
            hook.report_failure(&error);
            Vec::new()
        }
    }
}

fn checks_run(
    result: &ReturnedCall<'_>,
    participant: &Participant<'_>,
    snapshot: &Snapshot<'_>,
    settings: &Settings,
) -> Vec<CheckRun> {
    if !result.intent.is_shell() {
        return Vec::new();
    }
    let worktree = &snapshot.project.worktree;
    let open = snapshot
        .files
        .open_call(&worktree.id, &participant.actor, &result.call.id);
    let command = FinishedCommand {
        worktree,
        settings,
        effects: &result.intent.effects.without_doubts(),
        outcome: result.outcome,
        output: &result.call.output,
        began: open
            .and_then(|open| open.known_start())
            .unwrap_or(participant.now),
        edits: snapshot.edits_of(&result.call.id).collect(),
        uncommitted: &snapshot.files.uncommitted_paths(&worktree.id),
    };
    command.checks()
}

/// Each ledger records a call's end once. The worktrees of the session's project share a ledger,
/// so among those only the session's own does.
fn records_the_end(hook: &Hook<'_>, project: &Project) -> bool {
    hook.is_own_worktree(project) || project.ledger.dir() != hook.project.ledger.dir()
}
