//! What an agent gets back after a compaction.

use super::budget::{Budget, NO_HEADING, Rendered};
use super::sessions::{self, OtherSessions};
use super::shared;
use crate::ledger::schema::{Step, StepStatus};
use crate::ledger::views::Session;
use crate::ledger::{Actor, SessionId, State};
use crate::session::{ActorNames, Context, Roster};
use crate::settings::Settings;
use crate::util::path::RepoPath;
use crate::util::text::{code, escape_controls, list, one_line, shorten_middle};
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

const TITLE: &str = "hookledger: this session's record from before the compaction.";
const MAX_FORKS: usize = 8;

/// The rank of each part's first line. Where room is short, the lowest ranks stay.
mod rank {
    pub const FIRST_AND_LATEST_REQUEST: u32 = 1;
    pub const REQUIREMENTS: u32 = 2;
    pub const STEP_IN_PROGRESS: u32 = 3;
    pub const FILES: u32 = 4;
    pub const CHECKS: u32 = 4;
    pub const TASKS: u32 = 4;
    pub const COMMANDS: u32 = 5;
    pub const PENDING_STEPS: u32 = 6;
    pub const LIVE_SESSIONS: u32 = 8;
    pub const CLAIMS: u32 = 8;
    pub const COMPLETED_STEPS: u32 = 12;
    pub const OTHER_REQUESTS: u32 = 15;
    pub const NOTES: u32 = 20;
    pub const READ_ONLY_COMMANDS: u32 = 30;
}

/// The record of `actor`'s work so far: its requests, plan, files, commands and surroundings.
pub fn recovery(
    state: &State,
    actor: &Actor,
    worktree: &WorktreeId,
    now: Timestamp,
    settings: &Settings,
) -> Rendered {
    let max_bytes = settings.recovery_bytes();
    let subagent = actor.agent.as_deref();

    let mut session: Session = state.view(&actor.session);
    let parent = forked_from(&session, &actor.session);
    inherit_from_ancestors(state, &mut session, &actor.session);

    let mut budget = Budget::default();
    add_requests(&mut budget, &session, actor, max_bytes);
    add_plan(&mut budget, session.plan(subagent));
    let files = session.files_since(Timestamp(0), subagent);
    add_files(&mut budget, &files, max_bytes / 6);
    add_commands(&mut budget, state, actor, parent);

    let names = ActorNames::new(state, now);
    let roster: Roster = state.view(&());
    let live = OtherSessions::of(&roster, Some(&actor.session), now).live;
    shared::add_checks(&mut budget, state, worktree, rank::CHECKS);
    shared::add_requirements(&mut budget, settings, rank::REQUIREMENTS);
    shared::add_tasks(&mut budget, &names, state, Some(actor), rank::TASKS);
    sessions::add_live(&mut budget, &names, &live, worktree, rank::LIVE_SESSIONS);
    shared::add_claims(&mut budget, &names, state, Some(actor), rank::CLAIMS);
    shared::add_notes(&mut budget, state, rank::NOTES);

    budget.render(TITLE, max_bytes)
}

/// The session that `session` is a fork of. It is on the same host as `id`.
fn forked_from(session: &Session, id: &SessionId) -> Option<SessionId> {
    let parent = session.forked_from.clone()?;
    Some(SessionId::new(id.host, parent))
}

fn inherit_from_ancestors(state: &State, session: &mut Session, id: &SessionId) {
    for _ in 0..MAX_FORKS {
        // Inheriting also takes over the ancestor's own `forked_from`.
        let Some(ancestor) = forked_from(session, id) else {
            break;
        };
        session.inherit(state.view(&ancestor));
    }
}

/// The first and the latest request get most of the room. Those between take what is left, the
/// newest first.
fn add_requests(budget: &mut Budget, session: &Session, actor: &Actor, max_bytes: usize) {
    let heading = if actor.agent.is_some() {
        "What the user asked of the main agent, as background to your own task:"
    } else {
        "The user's requests, in their own words and in order:"
    };
    let total = session.requests.len();
    let first_or_latest_bytes = max_bytes * 3 / 5 / total.clamp(1, 2);
    let other_bytes = max_bytes / 12;

    for (index, request) in session.requests.iter().enumerate() {
        // The requests that the session no longer holds came right after the first.
        let number = if index == 0 {
            1
        } else {
            index + 1 + session.omitted_requests
        };
        let request = request.replace("\r\n", "\n");
        let request = escape_controls(&request, "\n\t");
        let line = |bytes| format!("{number}. {}", shorten_middle(&request, bytes));

        if index == 0 || index + 1 == total {
            let rank = rank::FIRST_AND_LATEST_REQUEST;
            budget.add(heading, rank, &line(first_or_latest_bytes));
        } else {
            let age = (total - index) as u32;
            budget.add(heading, rank::OTHER_REQUESTS + age, &line(other_bytes));
        }
    }
}

fn add_plan(budget: &mut Budget, steps: &[Step]) {
    for (index, step) in (0..).zip(steps) {
        let (status, rank) = match step.status {
            StepStatus::InProgress => ("in progress", rank::STEP_IN_PROGRESS),
            StepStatus::Pending => ("to do", rank::PENDING_STEPS + index),
            StepStatus::Completed => ("done", rank::COMPLETED_STEPS + index),
        };
        let line = format!("- [{status}] {}", one_line(&step.text, 160));
        budget.add("Your plan:", rank, &line);
    }
}

/// Names as many files as fit in `max_bytes`, and at least one.
fn add_files(budget: &mut Budget, files: &[&RepoPath], max_bytes: usize) {
    if files.is_empty() {
        return;
    }

    let mut bytes = 0;
    let mut fitting = 0;
    for path in files {
        bytes += path.as_str().len() + ", ".len();
        if bytes > max_bytes {
            break;
        }
        fitting += 1;
    }

    let files = list(files, fitting.max(1));
    let line = format!("Files you changed, the latest first: {files}");
    budget.add(NO_HEADING, rank::FILES, &line);
}

/// A fork that has run no command yet is given those of its `parent`.
fn add_commands(budget: &mut Budget, state: &State, actor: &Actor, parent: Option<SessionId>) {
    let mut commands = Context::of(state, actor).commands;
    if commands.is_empty()
        && actor.agent.is_none()
        && let Some(parent) = parent
    {
        commands = Context::of(state, &parent.into()).commands;
    }

    for (index, run) in commands.iter().enumerate() {
        let age = (commands.len() - 1 - index) as u32;
        let rank = if run.read_only {
            rank::READ_ONLY_COMMANDS
        } else {
            rank::COMMANDS
        };
        let line = format!("- {}: {}", code(&run.command, 160), run.outcome.as_str());
        budget.add("Your last commands, in order:", rank + age, &line);
    }
}
