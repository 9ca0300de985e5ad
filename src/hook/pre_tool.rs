//! PreToolUse: what is on disk is kept, and the rules judge the call.

use anyhow::Result;

use super::impact::impact;
use super::orphans::Losses;
use super::places::Intent;
use super::verdict::Hearing;
use super::{Hook, Program, facts, hazards};
use crate::changes::Observation;
use crate::guard::{self, Facts, UnkeptDir};
use crate::host::{Kind, Reply, Tool, ToolCall};
use crate::ledger::Body;
use crate::project::Project;
use crate::settings::{Mode, PathEntry, Rule, matches_any};
use crate::shell::How;
use crate::util::path::RepoPath;
use crate::worktree::{Hint, VersionId, WorktreeId};

pub const PROGRAM: Program = Program {
    name: "pre-tool",
    events: &["PreToolUse"],
    handle,
};

fn handle(hook: &Hook<'_>, reply: &mut Reply) -> Result<()> {
    let Kind::PreTool(call) = &hook.event.kind else {
        return Ok(());
    };
    let intent = Intent::of(hook, call);
    if intent.effects.is_read_only() {
        let mut transaction = hook.project.ledger.begin()?;
        let visit = hook.visit(&hook.project, &mut transaction);
        visit.deliver(&mut transaction, reply);
        if matches!(call.tool, Tool::Ours) {
            transaction.push(visit.record(Body::Caller));
        }
        return transaction.commit();
    }
    // A refused call never opens, so it opens elsewhere only once every worktree has been heard.
    let guests = intent.guests(hook);
    let foreign = guests
        .iter()
        .filter(|guest| guest.ledger.dir() != hook.project.ledger.dir());
    let foreign: Vec<WorktreeId> = foreign.map(|guest| guest.worktree.id.clone()).collect();
    let heard: Vec<Result<()>> = guests
        .iter()
        .chain([&hook.project])
        .map(|project| hear(hook, project, call, &intent, &foreign, reply))
        .collect();
    for project in guests.iter().filter(|_| reply.objections.is_empty()) {
        let mut transaction = project.ledger.begin()?;
        let record = hook
            .visit(project, &mut transaction)
            .record(Body::Call(intent.call(&project.worktree)));
        transaction.push(record);
        transaction.commit()?;
    }
    heard.into_iter().collect()
}

fn hear(
    hook: &Hook<'_>,
    project: &Project,
    call: &ToolCall,
    intent: &Intent,
    foreign: &[WorktreeId],
    reply: &mut Reply,
) -> Result<()> {
    let is_home = project.worktree.id == hook.project.worktree.id;
    let settings = hook.settings_for(project, reply);
    let mut losses = Losses::of(&project.worktree, &intent.effects.history);
    let mut observation = Observation::begin(project, intent.extent(hook, project))?;
    observation.record(None);
    let visit = hook.visit(project, &mut observation.transaction);

    let subject = intent.subject();
    let mut facts = facts::gather(&visit, &observation, intent, &subject);
    facts.claims = facts::others_claims(&visit, &observation.transaction);
    facts.path_entries = &settings.paths;
    if !facts.claims.is_empty() || !settings.paths.is_empty() {
        facts.add_written(intent.written(&project.worktree));
    }
    facts.hazards.append(&mut losses.hazards);
    facts.hazards.extend(if is_home {
        hazards::hazards(hook, &intent.effects)
    } else {
        Vec::new()
    });
    if !is_home && hazards::deletes_history_of(hook, &intent.effects, &project.worktree) {
        facts.unkept_dirs.push(UnkeptDir {
            path: ".git".into(),
            what: "another repository's history",
        });
    }
    facts.orphans = losses.orphans(&observation.files, &project.worktree.id, &visit.actor);
    let hearing = Hearing {
        hook,
        visit: &visit,
        call,
        identity: intent.identity,
        is_shell: intent.command.is_some(),
    };
    let refused = hearing.decide(
        &mut observation.transaction,
        guard::before_tool(&facts),
        &settings,
        reply,
    );
    let is_confirmable = |entry: &&PathEntry| {
        refused.contains(&Rule::Path) && entry.write_mode() == Some(Mode::Confirm)
    };
    let protected = facts
        .written
        .iter()
        .find(|path| {
            settings
                .paths
                .iter()
                .filter(is_confirmable)
                .any(|entry| matches_any(&entry.patterns, path))
        })
        .cloned();

    let at_stake = if reply.objections.is_empty() {
        versions_at_stake(&facts)
    } else {
        Vec::new()
    };
    if !at_stake.is_empty() {
        observation.transaction.sync_on_commit();
    }
    if is_home && reply.objections.is_empty() {
        let is_new = |worktree: &&WorktreeId| !visit.context.visited.contains(worktree);
        foreign.iter().filter(is_new).for_each(|worktree| {
            observation.push(visit.record(Body::Visit {
                worktree: worktree.clone(),
            }))
        });
        observation.push(visit.record(Body::Call(intent.call(&project.worktree))));
    }
    visit.deliver(&mut observation.transaction, reply);
    hook.report_unkept(&observation, reply);
    let (state, committed) = observation.transaction.finish();
    if let Some((path, refusal)) = protected.zip(reply.objections.last_mut()) {
        let lines: String = impact(&project.worktree, &state, &path)
            .iter()
            .map(|line| format!("\n{line}"))
            .collect();
        refusal.insert_str(refusal.rfind('\n').unwrap_or(refusal.len()), &lines);
    }
    committed?;
    let versions = &project.versions;
    // The scan's cache does not notice a version that has been deleted.
    for (path, _) in at_stake
        .iter()
        .filter(|(_, version)| !project.versions.has(*version))
    {
        project.worktree.inspect(path, Hint::default(), versions);
    }
    project.versions.sync(
        &at_stake
            .into_iter()
            .map(|(_, version)| version)
            .collect::<Vec<_>>(),
    );
    Ok(())
}

/// What would exist nowhere else once the call has run. An agent rewriting its own file is not worth the wait.
fn versions_at_stake(facts: &Facts<'_>) -> Vec<(RepoPath, VersionId)> {
    let discards = facts.touches.iter().filter(|touch| {
        matches!(
            touch.how,
            How::Delete { .. } | How::Revert { .. } | How::Clean { .. } | How::Unstage
        )
    });
    let overwrites = facts
        .losses()
        .map(|(touch, _)| touch)
        .filter(|touch| touch.how == How::Overwrite);
    discards
        .chain(overwrites)
        .filter_map(|touch| Some((touch.path.clone(), touch.content?.version()?)))
        .collect()
}
