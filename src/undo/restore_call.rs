//! Finds one call in the journal, with all that it changed.

use std::cell::Cell;
use std::time::Duration;

use anyhow::Result;

use super::history::Version;
use crate::ledger::journal::Line;
use crate::ledger::schema::Head;
use crate::ledger::{Body, CallId, Record, SessionId, State};
use crate::util::time::Timestamp;

/// A call that reaches several worktrees opens in each within this time.
const OPENING_TIME: Duration = Duration::from_secs(30);

pub(super) struct RecordedCall {
    /// As it was typed.
    pub name: String,
    pub session: SessionId,
    pub began: Timestamp,
    /// The oldest first.
    pub changes: Vec<Version>,
    /// The oldest first.
    pub head_moves: Vec<HeadMove>,
}

/// A move of `HEAD` that changed files.
pub(super) struct HeadMove {
    pub recorded_at: Timestamp,
    pub head: Head,
}

impl RecordedCall {
    /// The latest call whose id, or short id, is `name`.
    pub fn find(state: &State, name: &str) -> Result<Option<Self>> {
        let mut found: Option<Self> = None;
        // Once the call's opening is found, the search goes only `OPENING_TIME` further back.
        let opened_at: Cell<Option<Timestamp>> = Cell::new(None);

        state.search_backwards(
            |line| opened_at.get().is_some() || may_name_call(line, name),
            |record| {
                let version = Version::of(record);
                if let Some(session) = session_if_in_call(record, version.as_ref(), name) {
                    let call =
                        found.get_or_insert_with(|| Self::new(name, session.clone(), record.at));
                    let is_added = call.add_earlier(&session, record, version);
                    if is_added && matches!(record.body, Body::Call(_)) {
                        opened_at.set(Some(record.at));
                    }
                }

                match opened_at.get() {
                    Some(at) => at.since(record.at) < OPENING_TIME,
                    None => true,
                }
            },
        )?;

        if let Some(call) = &mut found {
            call.changes.reverse();
            call.head_moves.reverse();
        }
        Ok(found)
    }

    fn new(name: &str, session: SessionId, began: Timestamp) -> Self {
        Self {
            name: name.to_owned(),
            session,
            began,
            changes: Vec::new(),
            head_moves: Vec::new(),
        }
    }

    /// Adds a record that has this call's id, unless it turns out to be another call's.
    fn add_earlier(
        &mut self,
        session: &SessionId,
        record: &Record,
        version: Option<Version>,
    ) -> bool {
        // Some hosts number their calls, so an id can recur in an earlier session. An uncertain
        // change counts all the same, because its author may not be this call's session.
        let is_uncertain = matches!(&version, Some(version) if version.author.uncertain);
        if *session != self.session && !is_uncertain {
            return false;
        }

        self.began = record.at;
        if let Some(version) = version {
            self.changes.push(version);
        }
        if let Body::Head(head) = &record.body {
            self.head_moves.push(HeadMove {
                recorded_at: record.at,
                head: head.clone(),
            });
        }
        true
    }
}

/// Spares parsing most lines. An id with a JSON escape can be compared only once it is parsed.
fn may_name_call(line: Line<'_>, name: &str) -> bool {
    line.values("call")
        .any(|id| id.contains('\\') || CallId(id.into()).is_named(name))
}

/// The session behind `record`, if the record is part of a call named `name`.
fn session_if_in_call(record: &Record, version: Option<&Version>, name: &str) -> Option<SessionId> {
    let (calls, actor) = match version {
        Some(version) => (version.calls.as_slice(), &version.author.actor),
        None => (record.call.as_slice(), &record.actor),
    };

    if calls.iter().any(|id| id.is_named(name)) {
        Some(actor.session.clone())
    } else {
        None
    }
}
