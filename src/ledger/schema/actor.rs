//! Who did something.

use serde::{Deserialize, Serialize};

use super::Host;
use crate::util::fingerprint;
use crate::util::time::Timestamp;

/// A session, under the id that its host gave it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId {
    /// The host that runs it.
    pub host: Host,
    /// The id, which is unique only within that host.
    pub id: String,
}

impl SessionId {
    /// The session with this id, such as one from an event.
    pub fn new(host: Host, id: impl Into<String>) -> Self {
        Self {
            host,
            id: id.into(),
        }
    }

    /// A new id, for a host that gives none.
    pub(crate) fn mint(host: Host) -> Self {
        let entropy = (Timestamp::now(), std::process::id());
        Self::new(host, format!("minted-{:016x}", fingerprint(&entropy)))
    }

    /// Whoever changes files between calls: a person, an editor, work from before the install.
    pub(crate) fn outside() -> Self {
        Self::new(Host::PERSON, "outside")
    }

    /// A person at the command line.
    pub(crate) fn person() -> Self {
        Self::new(Host::PERSON, "person")
    }

    pub(crate) fn is_agent(&self) -> bool {
        self.host != Host::PERSON
    }
}

/// A session's main agent or one of its subagents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Actor {
    pub session: SessionId,
    pub agent: Option<String>,
    /// The first session of a chain of forks and `/clear`s, when that is not this one.
    pub origin: Option<String>,
}

impl Actor {
    /// Work is one's own when the owners are equal.
    pub fn owner(&self) -> (Host, &str) {
        (
            self.session.host,
            self.origin.as_deref().unwrap_or(&self.session.id),
        )
    }

    /// The main agent of this actor's session.
    pub fn main_agent(&self) -> Self {
        Self {
            agent: None,
            ..self.clone()
        }
    }

    pub fn same_owner(&self, other: &Self) -> bool {
        self.owner() == other.owner()
    }

    /// Two different subagents of one session.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.session == other.session
            && self.agent.is_some()
            && other.agent.is_some()
            && self.agent != other.agent
    }
}

impl From<SessionId> for Actor {
    fn from(session: SessionId) -> Self {
        Self {
            session,
            agent: None,
            origin: None,
        }
    }
}

/// The host's id for one tool call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CallId(pub String);

impl CallId {
    /// Hosts' ids are long and begin alike, so people get a hash.
    pub(crate) fn short(&self) -> String {
        format!("{:08x}", fingerprint(&self.0) as u32)
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.0 == name || self.short() == name
    }
}
