//! Naming sessions and authors for people and models.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::roster::Liveness;
use crate::ledger::views::{Ending, Session};
use crate::ledger::{Actor, Author, SessionId, State};
use crate::util::text::{one_line, quote};
use crate::util::time::Timestamp;

/// Whoever is no agent, whether at the command line or in an editor.
pub const PERSON: &str = "the user";
/// A subagent is shown by this many bytes from the end of its id, which is the random part.
const SUBAGENT_ID_BYTES: usize = 4;

/// Loads each session once, however often it is named.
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
        let mut sessions = self.sessions.borrow_mut();
        let session = sessions
            .entry(id.clone())
            .or_insert_with(|| Rc::new(self.state.view(id)));
        Rc::clone(session)
    }

    /// Such as `codex/amber-fox`.
    pub fn session_name(&self, id: &SessionId) -> String {
        // While the journal cannot be read, every earlier change looks like one from outside.
        if *id == SessionId::outside() && !self.state.has_history() {
            return "author unknown".into();
        }
        if !id.is_agent() {
            return PERSON.into();
        }
        let session = self.session(id);
        let name = if session.is_known() {
            &session.name
        } else {
            &id.id
        };
        format!("{}/{}", id.host, one_line(name, 40))
    }

    /// The session's name, with the subagent if the actor is one.
    pub fn name(&self, actor: &Actor) -> String {
        let session = self.session_name(&actor.session);
        let Some(id) = &actor.agent else {
            return session;
        };
        let start = id.floor_char_boundary(id.len().saturating_sub(SUBAGENT_ID_BYTES));
        format!("{session}'s subagent {}", one_line(&id[start..], 20))
    }

    pub fn author_name(&self, author: &Author) -> String {
        let name = self.name(&author.actor);
        if author.uncertain {
            format!("{name} or {PERSON}")
        } else {
            name
        }
    }

    /// Such as `working on "add token refresh"`.
    pub fn working_on(&self, id: &SessionId) -> Option<String> {
        let session = self.session(id);
        let request = session.latest_request().or(session.goal())?;
        Some(format!("working on {}", quote(request, 70)))
    }

    /// Such as `codex/amber-fox, 2 min ago, working on "add token refresh"`.
    pub fn describe(&self, author: &Author) -> String {
        let name = self.author_name(author);
        if !author.actor.session.is_agent() {
            return name;
        }
        let when = author.changed.ago(self.now);
        if author.uncertain {
            return format!("{name} (it changed while a command ran), {when}");
        }
        match self.working_on(&author.actor.session) {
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
