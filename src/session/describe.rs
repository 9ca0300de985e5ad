//! Naming sessions and authors for people and models.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::ledger::views::{Ending, Session};
use crate::ledger::{Actor, Author, SessionId, State};
use crate::session::Liveness;
use crate::util::text::{one_line, quote};
use crate::util::time::Timestamp;

pub struct ActorNames<'a> {
    state: &'a State,
    pub now: Timestamp,
    sessions: RefCell<HashMap<SessionId, Rc<Session>>>,
}

impl<'a> ActorNames<'a> {
    pub fn new(state: &'a State, now: Timestamp) -> Self {
        Self {
            state,
            now,
            sessions: RefCell::default(),
        }
    }

    pub fn session(&self, id: &SessionId) -> Rc<Session> {
        Rc::clone(
            self.sessions
                .borrow_mut()
                .entry(id.clone())
                .or_insert_with(|| Rc::new(self.state.view(id))),
        )
    }

    /// "claude/amber-fox".
    pub fn session_name(&self, id: &SessionId) -> String {
        if *id == SessionId::outside() {
            return "outside any agent".into();
        } else if !id.is_agent() {
            return "the user".into();
        }
        let session = self.session(id);
        format!(
            "{}/{}",
            id.host,
            one_line(
                if session.is_known() {
                    &session.name
                } else {
                    &id.id
                },
                40
            )
        )
    }

    pub fn name(&self, actor: &Actor) -> String {
        let session = self.session_name(&actor.session);
        match &actor.agent {
            // The end of an id is its random part.
            Some(agent) => format!(
                "{session}'s subagent {}",
                one_line(
                    &agent[agent.floor_char_boundary(agent.len().saturating_sub(4))..],
                    20
                )
            ),
            None => session,
        }
    }

    pub fn author_name(&self, author: &Author) -> String {
        if author.uncertain {
            format!("{} or a person", self.name(&author.actor))
        } else {
            self.name(&author.actor)
        }
    }

    /// `working on "add token refresh"`.
    pub fn task(&self, id: &SessionId) -> Option<String> {
        let session = self.session(id);
        Some(format!(
            "working on {}",
            quote(session.latest_request().or(session.goal())?, 70)
        ))
    }

    /// `claude/amber-fox, 2 min ago, working on "add token refresh"`.
    pub fn describe(&self, author: &Author) -> String {
        let (name, when) = (self.author_name(author), author.changed.ago(self.now));
        match self.task(&author.actor.session) {
            _ if !author.actor.session.is_agent() => name,
            _ if author.uncertain => format!("{name} (it changed while a command ran), {when}"),
            Some(task) => format!("{name}, {when}, {task}"),
            None => format!("{name}, {when}"),
        }
    }
}

/// How a session stands, in a word or two.
pub fn ending(liveness: Liveness, ending: Ending) -> &'static str {
    match (liveness, ending) {
        (Liveness::Live, Ending::MidTurn) => "working",
        (Liveness::Live, _) => "waiting",
        (_, Ending::Interrupted) => "interrupted",
        (_, Ending::MidTurn) => "cut off mid-turn",
        (_, Ending::Finished) => "finished",
        (_, Ending::NoTurn) => "ended",
    }
}
