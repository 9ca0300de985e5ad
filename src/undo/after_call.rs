//! Recording an `undo` or a `redo` that an agent ran. In its sandbox, the command cannot do that.
//!
//! The hook has the command's words and the files that it changed, which tell the turns.

use anyhow::Result;

use super::telling;
use super::turns::{Standing, TurnCount, widening};
use crate::changes::{Change, Timeline, Turn};
use crate::ledger::schema::Undo;
use crate::ledger::{Actor, Body, State};
use crate::project::Project;
use crate::session::{ActorNames, Participant, names};
use crate::shell::UndoCommand;
use crate::util::path::RepoPath;
use crate::util::text::list;

#[derive(Default)]
pub struct AgentsUndo {
    pub records: Vec<Body>,
    /// For the person, if the agent took back another session's work.
    pub notice: Option<String>,
}

/// `commands` are those of one call, which changed the files at `paths`.
pub fn record_agents_undo(
    project: &Project,
    state: &State,
    participant: &Participant<'_>,
    commands: &[UndoCommand],
    paths: Vec<RepoPath>,
) -> Result<AgentsUndo> {
    let (Some(last), Some(_)) = (commands.last(), paths.first()) else {
        return Ok(AgentsUndo::default());
    };
    let runner = &participant.actor;
    let owner = match &last.session {
        Some(name) => names::find_actor(state, name)?,
        None => runner.clone(),
    };

    let mut undo = Undo {
        worktree: project.worktree.id.clone(),
        turns: Vec::new(),
        paths,
        redoes: None,
    };
    let Some(turns) = find_turns(project, state, commands, &owner, &mut undo)? else {
        return Ok(AgentsUndo::default());
    };
    undo.turns = turns.iter().map(|turn| turn.id.clone()).collect();

    let names = ActorNames::new(state, participant.now);
    let who = names.name(runner);
    let notice = (!owner.same_owner(runner) && !last.is_redo).then(|| {
        format!(
            "hookledger: {who} took back the work of {} in {}. `hookledger redo --session {}` brings it back.",
            names.name(&owner),
            list(&undo.paths, 5),
            names.session(&owner.session).name
        )
    });

    let messages = telling::messages(&turns, &undo, &who, Some(runner));
    let mut records = vec![Body::Undo(undo)];
    records.extend(messages.into_iter().map(Body::Message));
    Ok(AgentsUndo { records, notice })
}

/// For a `redo`, this also fills in which `undo` it reverses.
fn find_turns(
    project: &Project,
    state: &State,
    commands: &[UndoCommand],
    owner: &Actor,
    undo: &mut Undo,
) -> Result<Option<Vec<Turn>>> {
    let is_redo = commands.iter().all(|command| command.is_redo);
    for prompts in widening() {
        let timeline = Timeline::recent(project, state, prompts)?;
        let standing = Standing::of(&timeline, &project.worktree.id);

        let turns: Option<Vec<Turn>> = if is_redo {
            standing.latest_undo(Some(owner)).map(|reversed| {
                undo.redoes.clone_from(&reversed.call);
                standing.turns_of(reversed).into_iter().cloned().collect()
            })
        } else {
            let is_in_files = |change: &Change| undo.paths.contains(&change.path);
            let pending = standing.pending_turns(Some(owner), is_in_files, |_| None);
            let chosen = standing.choose(pending, total_count(commands));
            chosen.map(|chosen| {
                chosen
                    .iter()
                    .map(|turn| timeline.turns[*turn].clone())
                    .collect()
            })
        };
        if turns.is_some() || timeline.is_whole {
            return Ok(turns);
        }
    }
    Ok(None)
}

/// `undo && undo` takes back two turns.
fn total_count(commands: &[UndoCommand]) -> TurnCount {
    let mut total = 0;
    for command in commands.iter().filter(|command| !command.is_redo) {
        match command
            .turns
            .as_deref()
            .and_then(|turns| turns.parse().ok())
        {
            Some(TurnCount::All) => return TurnCount::All,
            Some(TurnCount::Last(count)) => total += count,
            None => total += 1,
        }
    }
    TurnCount::Last(total)
}
