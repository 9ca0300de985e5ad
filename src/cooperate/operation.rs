//! One caller's change to the ledger, made under its lock.

use anyhow::Result;

use super::input::optional_text;
use crate::changes::Files;
use crate::host;
use crate::ledger::schema::{Source, Start};
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, Record, SessionId, State, Transaction};
use crate::project::Project;
use crate::session::{ActorNames, names};
use crate::util::time::Timestamp;

const MAX_GOAL_BYTES: usize = 4_000;

/// Who asks for an operation.
pub enum Caller {
    /// An agent, which joins the project if it is not known there.
    Agent(Actor),
    /// A session's name or id, as typed.
    Named(String),
    /// The agent whose shell this is, or else a person.
    Shell,
}

impl Caller {
    fn into_actor(self, state: &State) -> Result<Actor> {
        match self {
            Self::Agent(actor) => Ok(actor),
            Self::Named(name) => Ok(names::find(state, &name)?.into()),
            Self::Shell => Ok(actor_of_shell(state)),
        }
    }
}

/// The agent whose shell this is, or else a person.
pub fn actor_of_shell(state: &State) -> Actor {
    let mut actors = host::actors_from_env();

    // Where one agent has started another, the environment names both. The shell is the inner
    // one's, whose call is the latest to have opened.
    if actors.len() > 1 {
        let files: Files = state.view(&());
        actors.sort_by_key(|actor| {
            let mut calls = files.open_calls.iter();
            calls.rposition(|call| call.actor.session == actor.session)
        });
    }

    actors.pop().unwrap_or_else(|| SessionId::person().into())
}

pub struct Operation<'a> {
    pub project: &'a Project,
    pub actor: Actor,
    pub now: Timestamp,
    /// The caller is an agent that no hook reports on.
    pub is_hookless: bool,
    transaction: Transaction<'a>,
}

impl<'a> Operation<'a> {
    /// Runs `work` for `caller`. Its records are stored only if it succeeds.
    pub fn with<T>(
        project: &'a Project,
        caller: Caller,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut operation = Self::begin(project, caller)?;
        let result = work(&mut operation)?;
        operation.transaction.commit()?;
        Ok(result)
    }

    fn begin(project: &'a Project, caller: Caller) -> Result<Self> {
        project.ensure_not_skipped()?;
        let transaction = project.ledger.begin_exclusive()?;

        let mut actor = caller.into_actor(&transaction)?;
        let session: Session = transaction.view(&actor.session);
        actor.origin = session.origin.clone();
        let is_hookless = actor.session.is_agent() && (session.is_hookless || !session.is_known());

        let mut operation = Self {
            project,
            actor,
            now: Timestamp::now(),
            is_hookless,
            transaction,
        };
        if is_hookless {
            operation.show_caller_is_live(&session);
        }
        Ok(operation)
    }

    /// A session without hooks starts with its first call, and any record keeps it from idling.
    fn show_caller_is_live(&mut self, session: &Session) {
        if session.is_known() {
            self.push(Body::Read { read: Vec::new() });
            return;
        }

        self.push(Body::Start(Start {
            source: Source::Tool,
            name: names::choose(self.state(), &self.actor.session),
            worktree: self.project.worktree.id.clone(),
            ..Start::default()
        }));
    }

    pub fn state(&self) -> &State {
        &self.transaction
    }

    pub fn names(&self) -> ActorNames<'_> {
        ActorNames::new(self.state(), self.now)
    }

    /// Adds a record by the caller.
    pub fn push(&mut self, body: Body) {
        self.push_as(self.actor.clone(), body);
    }

    pub(super) fn push_as(&mut self, actor: Actor, body: Body) {
        self.transaction.push(Record::new(self.now, actor, body));
    }

    /// Sets the goal of a session whose prompts no hook sees. Other sessions keep their prompt.
    pub fn set_goal(&mut self, goal: Option<&str>) -> Result<()> {
        let text = optional_text(goal, "goal", MAX_GOAL_BYTES)?;
        if self.is_hookless && !text.is_empty() {
            self.push(Body::Prompt { text });
        }
        Ok(())
    }

    /// Ends the caller's session, and with it its claims and its hold on tasks.
    pub fn end_session(&mut self) {
        self.push(Body::End { cleared: false });
    }
}
