//! Which sessions were here lately, whether they are live, and who has which name.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ledger::journal::Line;
use crate::ledger::schema::Source;
use crate::ledger::{Actor, Body, Record, SessionId, View};
use crate::util::disk;
use crate::util::platform::{self, Lock};
use crate::util::time::Timestamp;

const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
/// Sessions that are over are dropped beyond the first number, and any beyond the second.
const USUAL_LENGTH: usize = 48;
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
    /// It was asked for something or changed something.
    pub has_story: bool,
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
        // A missing lock file proves nothing: not every kind of session has one.
        let lock = self
            .life_lock
            .as_ref()
            .and_then(|path| disk::open_regular(Path::new(path)).ok());
        match lock.and_then(|(file, _)| platform::try_lock(&file, Lock::Shared).ok()) {
            Some(true) => Liveness::Killed,
            Some(false) => Liveness::Live,
            None if now.since(self.last_seen) < IDLE_LIMIT => Liveness::Live,
            None => Liveness::Idle,
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.liveness(now) == Liveness::Live
    }
}

impl Roster {
    /// The most recently seen first.
    pub fn recent(&self) -> impl Iterator<Item = &RosterEntry> {
        self.0.iter().rev()
    }

    pub fn get(&self, session: &SessionId) -> Option<&RosterEntry> {
        self.recent().find(|presence| presence.session() == session)
    }

    /// Whether any session of `actor`'s owner is live, such as the one that followed its `/clear`.
    pub fn is_owner_live(&self, actor: &Actor, now: Timestamp) -> bool {
        self.recent()
            .any(|presence| presence.actor.same_owner(actor) && presence.is_live(now))
    }

    fn trim(&mut self, now: Timestamp) {
        if self.0.len() > USUAL_LENGTH {
            let is_over = |presence: &RosterEntry| {
                presence.ended || now.since(presence.last_seen) > IDLE_LIMIT
            };
            let older_half = &self.0[..self.0.len() / 2];
            let oldest = older_half
                .iter()
                .position(|presence| presence.ended)
                .or(older_half.iter().position(is_over));
            if let Some(index) = oldest.or((self.0.len() > MAX_LENGTH).then_some(0)) {
                self.0.remove(index);
            }
        }
    }
}

impl View for Roster {
    const NAME: &'static str = "roster";
    type Key = ();

    fn keys(record: &Record) -> Vec<()> {
        // A peer's scan may record a session's edit, which is no sign of that session's life.
        let is_own = record.event.is_some()
            || !matches!(
                record.body,
                Body::Edit(_) | Body::Commit { .. } | Body::Staged { .. } | Body::Head { .. }
            );
        if record.actor.session.is_agent() && is_own {
            vec![()]
        } else {
            Vec::new()
        }
    }

    fn may_concern((): &(), _: Line<'_>) -> bool {
        true
    }

    fn apply(&mut self, (): &(), record: &Record) {
        let index = self
            .0
            .iter()
            .rposition(|presence| *presence.session() == record.actor.session);
        let mut presence = index.map(|index| self.0.remove(index)).unwrap_or_default();
        presence.actor = Actor {
            agent: None,
            ..record.actor.clone()
        };
        presence.last_seen = record.at;
        presence.ended = matches!(record.body, Body::End { .. });
        presence.awaits_successor = matches!(record.body, Body::End { cleared: true });
        presence.is_continued &= presence.ended;
        match &record.body {
            Body::Start(start) => {
                presence.life_lock = start.life_lock.clone().or(presence.life_lock);
                presence.has_story |= start.source == Source::Resume;
                let cleared = start
                    .continues
                    .as_ref()
                    .filter(|_| start.source == Source::Clear);
                for earlier in self
                    .0
                    .iter_mut()
                    .filter(|earlier| Some(&earlier.session().id) == cleared)
                {
                    (
                        earlier.ended,
                        earlier.awaits_successor,
                        earlier.is_continued,
                    ) = (true, false, true);
                }
            }
            Body::Prompt { .. } | Body::Patch | Body::Command(_) | Body::Handover(_) => {
                presence.has_story = true
            }
            _ => {}
        }
        self.0.push(presence);
        self.trim(record.at);
    }
}

/// The session that has a name, by that name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NameOwner(pub Option<SessionId>);

impl View for NameOwner {
    const NAME: &'static str = "names";
    type Key = String;

    fn keys(record: &Record) -> Vec<String> {
        match &record.body {
            Body::Start(start) => vec![start.name.clone()],
            _ => Vec::new(),
        }
    }

    fn may_concern(name: &String, line: Line<'_>) -> bool {
        line.may_mention(name)
    }

    fn apply(&mut self, _: &String, record: &Record) {
        self.0.get_or_insert_with(|| record.actor.session.clone());
    }
}
