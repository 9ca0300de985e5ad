//! One caller's turn at the ledger, under its lock.

use anyhow::Result;

use crate::changes::Files;
use crate::host;
use crate::ledger::schema::{Source, Start};
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, Record, SessionId, State, Transaction};
use crate::project::Project;
use crate::session::{ActorNames, names};
use crate::util::time::Timestamp;

pub enum Caller {
    /// It joins the project if it is not known there.
    Agent(Actor),
    /// A session's name or id, as typed.
    Named(String),
    /// The agent whose shell this is, or else a person.
    Shell,
}

pub struct Operation<'a> {
    pub project: &'a Project,
    pub actor: Actor,
    pub now: Timestamp,
    /// No hook speaks for this caller, so its own calls must show that it is alive.
    pub is_hookless: bool,
    transaction: Transaction<'a>,
}

/// Where one agent has started another, the inner one's call is the latest to have opened.
fn actor_of_shell(state: &State) -> Actor {
    let mut actors = host::actors_from_env();
    if actors.len() > 1 {
        let files: Files = state.view(&());
        actors.sort_by_key(|actor| {
            files
                .open_calls
                .iter()
                .rposition(|open| open.actor.session == actor.session)
        });
    }
    actors.pop().unwrap_or_else(|| SessionId::person().into())
}

impl<'a> Operation<'a> {
    /// Runs `work` for `caller`. Its records are stored only if it succeeds.
    pub fn with<T>(
        project: &'a Project,
        caller: Caller,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        project.ensure_not_skipped()?;
        let transaction = project.ledger.begin_exclusive()?;
        let mut actor = match caller {
            Caller::Agent(actor) => actor,
            Caller::Named(name) => names::find(&transaction, &name)?.into(),
            Caller::Shell => actor_of_shell(&transaction),
        };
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
        if is_hookless && session.is_known() {
            operation.push(Body::Read { read: Vec::new() });
        } else if is_hookless {
            let name = names::choose(operation.state(), &operation.actor.session);
            operation.push(Body::Start(Start {
                source: Source::Tool,
                name,
                worktree: project.worktree.id.clone(),
                ..Start::default()
            }));
        }
        let result = work(&mut operation)?;
        operation.transaction.commit().map(|()| result)
    }

    pub fn state(&self) -> &State {
        &self.transaction
    }

    pub fn who(&self) -> ActorNames<'_> {
        ActorNames::new(self.state(), self.now)
    }

    pub fn push(&mut self, body: Body) {
        self.push_as(self.actor.clone(), body);
    }

    pub(super) fn push_as(&mut self, actor: Actor, body: Body) {
        self.transaction.push(Record::new(self.now, actor, body));
    }

    /// Sets the goal of a session whose prompts no hook sees.
    pub fn state_goal(&mut self, goal: Option<&str>) -> Result<()> {
        let text = super::optional_text(goal, "goal", 4_000)?;
        if self.is_hookless && !text.is_empty() {
            self.push(Body::Prompt { text });
        }
        Ok(())
    }
}
