//! Which sessions were here lately, and whether they are live.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::{Source, Start};
use crate::ledger::{Actor, Body, Record, SessionId, View};
use crate::util::disk;
use crate::util::platform::{self, Lock};
use crate::util::time::Timestamp;

pub(super) const IDLE_LIMIT: Duration = Duration::from_mins(30);
/// Beyond this many entries, sessions that are over are dropped.
const USUAL_LENGTH: usize = 48;
/// Beyond this many, the oldest is dropped even if it may be live.
const MAX_LENGTH: usize = 1_024;

/// The latest sessions, the most recently seen last.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Roster(Vec<RosterEntry>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RosterEntry {
    /// The session's main agent.
    pub actor: Actor,
    pub last_seen: Timestamp,
    pub ended: bool,
    /// It ended by `/clear`, and no session has continued it yet.
    pub awaits_successor: bool,
    /// A session has taken over from it after a `/clear`.
    pub is_continued: bool,
    /// It was asked for something or changed something, so it is worth describing.
    pub has_story: bool,
    /// A file that the host keeps locked while the session is loaded.
    life_lock: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Live,
    Ended,
    Idle,
    /// The host died without saying so.
    Killed,
}

impl RosterEntry {
    pub fn session(&self) -> &SessionId {
        &self.actor.session
    }

    pub fn liveness(&self, now: Timestamp) -> Liveness {
        if self.ended {
            return Liveness::Ended;
        }
        match self.is_locked_by_host() {
            Some(true) => Liveness::Live,
            Some(false) => Liveness::Killed,
            None if now.since(self.last_seen) < IDLE_LIMIT => Liveness::Live,
            None => Liveness::Idle,
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.liveness(now) == Liveness::Live
    }

    /// `None` if there is no lock file to ask. Not every kind of session has one.
    fn is_locked_by_host(&self) -> Option<bool> {
        let (file, _) = disk::open_regular(Path::new(self.life_lock.as_ref()?)).ok()?;
        let is_free = platform::try_lock(&file, Lock::Shared).ok()?;
        Some(!is_free)
    }
}

impl Roster {
    /// The most recently seen first.
    pub fn recent(&self) -> impl Iterator<Item = &RosterEntry> {
        self.0.iter().rev()
    }

    pub fn get(&self, session: &SessionId) -> Option<&RosterEntry> {
        self.recent().find(|entry| entry.session() == session)
    }

    /// Whether any session of `actor`'s owner is live, such as the one that followed its `/clear`.
    pub fn is_owner_live(&self, actor: &Actor, now: Timestamp) -> bool {
        self.recent()
            .any(|entry| entry.actor.same_owner(actor) && entry.is_live(now))
    }

    fn take_entry(&mut self, session: &SessionId) -> RosterEntry {
        match self.0.iter().rposition(|entry| entry.session() == session) {
            Some(index) => self.0.remove(index),
            None => RosterEntry::default(),
        }
    }

    /// A `/clear` ends the session that it continues, whether or not the host said so.
    fn end_cleared_session(&mut self, start: &Start) {
        if start.source != Source::Clear {
            return;
        }
        for entry in &mut self.0 {
            if Some(&entry.session().id) == start.continues.as_ref() {
                entry.ended = true;
                entry.awaits_successor = false;
                entry.is_continued = true;
            }
        }
    }

    fn trim(&mut self, now: Timestamp) {
        if self.0.len() <= USUAL_LENGTH {
            return;
        }
        let older_half = &self.0[..self.0.len() / 2];
        let ended = older_half.iter().position(|entry| entry.ended);
        let idle = || {
            older_half
                .iter()
                .position(|entry| now.since(entry.last_seen) > IDLE_LIMIT)
        };
        if let Some(index) = ended.or_else(idle) {
            self.0.remove(index);
        } else if self.0.len() > MAX_LENGTH {
            self.0.remove(0);
        }
    }
}

impl View for Roster {
    const NAME: &'static str = "roster";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        // A peer's scan may record a session's edit, which is no sign of that session's life.
        let may_be_from_a_scan = record.event.is_none()
            && matches!(
                record.body,
                Body::Edit(_)
                    | Body::Commit { .. }
                    | Body::Committed { .. }
                    | Body::Staged { .. }
                    | Body::Head { .. }
            );
        if record.actor.session.is_agent() && !may_be_from_a_scan && record.body != Body::Unknown {
            vec![()]
        } else {
            Vec::new()
        }
    }

    fn may_concern((): &(), _: Line<'_>) -> bool {
        true
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let mut entry = self.take_entry(&record.actor.session);
        entry.actor = record.actor.main_agent();
        entry.last_seen = record.at;
        entry.ended = matches!(record.body, Body::End { .. });
        entry.awaits_successor = matches!(record.body, Body::End { cleared: true });
        entry.is_continued &= entry.ended;

        match &record.body {
            Body::Start(start) => {
                if start.life_lock.is_some() {
                    entry.life_lock = start.life_lock.clone();
                }
                entry.has_story |= start.source == Source::Resume;
                self.end_cleared_session(start);
            }
            Body::Prompt { .. } | Body::Patch | Body::Command(_) | Body::Handover(_) => {
                entry.has_story = true
            }
            _ => {}
        }
        self.0.push(entry);
        self.trim(record.at);
    }
}
