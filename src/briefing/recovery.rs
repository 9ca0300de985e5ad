//! What an agent gets back after a compaction.

use super::budget::{Budget, Rendered};
use super::shared;
use super::start::add_peers;
use crate::ledger::schema::StepStatus;
use crate::ledger::views::Session;
use crate::ledger::{Actor, SessionId, State};
use crate::session::{ActorNames, Context, Roster};
use crate::settings::Settings;
use crate::util::text::{code, escape_controls, list, one_line, shorten_middle};
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

const TITLE: &str = "hookledger: this session's record from before the compaction.";
const MAX_FORKS: usize = 8;

/// The session with all that it inherited through forks, and the session that it was forked from.
fn with_ancestry(state: &State, id: &SessionId) -> (Session, Option<SessionId>) {
    let mut session: Session = state.view(id);
    let parent_of = |session: &Session| {
        session
            .forked_from
            .clone()
            .map(|parent| SessionId::new(id.host, parent))
    };
    let parent = parent_of(&session);
    for _ in 0..MAX_FORKS {
        let Some(ancestor) = parent_of(&session) else {
            break;
        };
        session.inherit(state.view(&ancestor));
    }
    (session, parent)
}

pub fn recovery(
    state: &State,
    actor: &Actor,
    worktree: &WorktreeId,
    now: Timestamp,
    settings: &Settings,
) -> Rendered {
    let max_bytes = settings.recovery_bytes();
    let (session, parent) = with_ancestry(state, &actor.session);
    let agent = actor.agent.as_deref();
    let mut budget = Budget::default();
    add_requests(&mut budget, &session, agent.is_some(), max_bytes);

    for (index, step) in (0..).zip(session.plan(agent)) {
        let (mark, rank) = match step.status {
            StepStatus::InProgress => ("in progress", 3),
            StepStatus::Pending => ("to do", 6 + index),
            StepStatus::Completed => ("done", 12 + index),
        };
        budget.add(
            "Your plan:",
            rank,
            format!("- [{mark}] {}", one_line(&step.text, 160)),
        );
    }
    let files = session.files_since(Timestamp(0), agent);
    if !files.is_empty() {
        let mut room = max_bytes / 6;
        let fitting = files
            .iter()
            .take_while(|path| {
                room.checked_sub(path.as_str().len() + 2)
                    .map(|left| room = left)
                    .is_some()
            })
            .count();
        budget.add(
            "",
            4,
            format!(
                "Files you changed, the latest first: {}",
                list(files, fitting.max(1))
            ),
        );
    }
    let mut commands = Context::of(state, actor).commands;
    if let Some(parent) = parent.filter(|_| commands.is_empty() && agent.is_none()) {
        commands = Context::of(state, &parent.into()).commands;
    }
    for (age, run) in (0..commands.len() as u32).rev().zip(&commands) {
        let rank = if run.read_only { 30 + age } else { 5 + age };
        budget.add(
            "Your last commands, in order:",
            rank,
            format!("- {}: {}", code(&run.command, 160), run.outcome.as_str()),
        );
    }
    shared::add_evidence(&mut budget, state, worktree, 4);
    shared::add_contract(&mut budget, settings, 2);
    let who = ActorNames::new(state, now);
    shared::add_tasks(&mut budget, &who, state, Some(actor), 4);
    add_peers(
        &mut budget,
        &who,
        &state.view::<Roster>(&()),
        Some(&actor.session),
        worktree,
        8,
    );
    shared::add_claims(&mut budget, &who, state, Some(actor), 8);
    shared::add_notes(&mut budget, state, 20);
    budget.render(TITLE, max_bytes)
}

/// The first and the latest get most of the room; those between take what is left, the newest first.
fn add_requests(budget: &mut Budget, session: &Session, is_subagent: bool, max_bytes: usize) {
    let heading = match is_subagent {
        true => "What the user asked of the main agent, as background to your own task:",
        false => "The user's requests, in their own words and in order:",
    };
    let total = session.requests.len();
    let share = max_bytes * 3 / 5 / total.clamp(1, 2);
    for (index, request) in session.requests.iter().enumerate() {
        let is_end = index == 0 || index + 1 == total;
        let (rank, room) = if is_end {
            (1, share)
        } else {
            (15 + (total - index) as u32, max_bytes / 12)
        };
        let number = if index == 0 {
            1
        } else {
            index + 1 + session.omitted_requests
        };
        let text = escape_controls(&request.replace("\r\n", "\n"), "\n\t").into_owned();
        budget.add(
            heading,
            rank,
            format!("{number}. {}", shorten_middle(&text, room)),
        );
    }
}
