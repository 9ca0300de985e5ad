//! The actor that sent an event, as one project's ledger knows it.

use std::path::Path;
use std::time::Duration;

use super::context::Context;
use super::{lineage, names};
use crate::host::{Event, Kind};
use crate::ledger::schema::{Source, Start, WorktreeId};
use crate::ledger::views::Session;
use crate::ledger::{Actor, Body, CallId, Record, SessionId, State, Transaction};
use crate::util::time::Timestamp;

/// Hooks that are installed at two levels get one event within this time of each other.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(10);

pub struct Participant<'a> {
    pub actor: Actor,
    /// As it was before this event.
    pub context: Context,
    pub now: Timestamp,
    event: &'a Event,
    worktree: &'a WorktreeId,
}

impl<'a> Participant<'a> {
    /// Identifies the actor. If it is new to the project, as when hooks are installed in the
    /// middle of a session, this also records its start.
    pub fn join(
        transaction: &mut Transaction<'_>,
        session: &SessionId,
        event: &'a Event,
        worktree: &'a WorktreeId,
        now: Timestamp,
    ) -> Self {
        let mut actor = Actor {
            session: session.clone(),
            agent: event.agent.clone(),
            origin: None,
        };
        let context = Context::of(transaction, &actor);
        actor.origin = context.origin.clone();
        let mut participant = Self {
            actor,
            context,
            now,
            event,
            worktree,
        };

        // Without the journal every actor looks new, and a start event records its own start.
        let is_new = !participant.context.known && transaction.has_history();
        if is_new && !matches!(event.kind, Kind::SessionStart(_)) {
            participant.introduce(transaction);
        }
        participant
    }

    fn introduce(&mut self, transaction: &mut Transaction<'_>) {
        let session: Session = transaction.view(&self.actor.session);
        self.actor.origin = session.origin.clone();
        if !session.is_known() {
            let start = self.start(transaction, Source::Joined, None);
            transaction.push(Record::new(self.now, self.actor.main_agent(), start));
        }
        let announces_itself = matches!(self.event.kind, Kind::SubagentStart { .. });
        if self.actor.agent.is_some() && !announces_itself {
            transaction.push(self.record(Body::AgentStart {
                agent_type: String::new(),
            }));
        }
    }

    /// Records the session's start as this event. After a fork or a `/clear`, the actor is from
    /// then on the same owner as the session that it continues.
    pub fn record_start(&mut self, transaction: &mut Transaction<'_>, source: Source) {
        let continues = self.continued_session(transaction, source);
        if let Some(earlier_id) = &continues {
            let earlier: Session =
                transaction.view(&SessionId::new(self.actor.session.host, earlier_id));
            self.actor.origin = Some(earlier.origin.unwrap_or_else(|| earlier_id.clone()));
        }
        let start = self.start(transaction, source, continues);
        transaction.push(self.event_record(start));
    }

    /// Records that the session is now in this worktree, unless the ledger has it here already.
    pub fn record_worktree(&self, transaction: &mut Transaction<'_>) {
        if !self.context.known {
            return;
        }

        let session: Session = transaction.view(&self.actor.session);
        if session.worktree != *self.worktree {
            let start = self.start(transaction, Source::Joined, None);
            transaction.push(Record::new(self.now, self.actor.main_agent(), start));
        }
    }

    fn continued_session(&self, state: &State, source: Source) -> Option<String> {
        let id = &self.actor.session;
        let is_new = || !state.view::<Session>(id).is_known();
        let guess = || lineage::predecessor(state, id, self.worktree, self.now);
        match source {
            Source::Fork if is_new() => self.event.forked_from().or_else(guess),
            Source::Clear if is_new() => guess(),
            _ => None,
        }
    }

    fn start(&self, state: &State, source: Source, continues: Option<String>) -> Body {
        let id = &self.actor.session;
        let session: Session = state.view(id);
        let as_text = |path: &Path| path.to_string_lossy().into_owned();
        // A subagent's events name the subagent's own transcript.
        let transcript = match self.event.agent {
            None => self.event.transcript.as_deref().map(as_text),
            Some(_) => None,
        };
        Body::Start(Start {
            source,
            name: if session.is_known() {
                session.name
            } else {
                names::choose(state, id)
            },
            worktree: self.worktree.clone(),
            transcript,
            life_lock: self.event.life_lock().as_deref().map(as_text),
            continues,
        })
    }

    /// Whether a hook that is installed at another level has already recorded this very payload.
    pub fn is_duplicate_event(&self) -> bool {
        let recorded = &self.context.events;
        match self.event.kind {
            // A call's id makes its payload unique, but the same prompt may well be typed twice.
            Kind::PostTool(..) => recorded.contains(&self.event.fingerprint),
            _ => {
                recorded.last() == Some(&self.event.fingerprint)
                    && self.now.since(self.context.last_seen) < DUPLICATE_WINDOW
            }
        }
    }

    fn call(&self) -> Option<&CallId> {
        match &self.event.kind {
            Kind::PreTool(call) | Kind::PostTool(call, _) => Some(&call.id),
            _ => None,
        }
    }

    /// A record by this actor, in this event's call.
    pub fn record(&self, body: Body) -> Record {
        Record {
            call: self.call().cloned(),
            ..Record::new(self.now, self.actor.clone(), body)
        }
    }

    pub fn records(&self, bodies: Vec<Body>) -> impl Iterator<Item = Record> {
        bodies.into_iter().map(|body| self.record(body))
    }

    /// The one record that stands for the event itself, by which a duplicate is recognised.
    pub fn event_record(&self, body: Body) -> Record {
        Record {
            event: Some(self.event.fingerprint),
            ..self.record(body)
        }
    }
}
