//! The name of a host, as it is stored.
//!
//! JSON holds the name as text. Saved views and hashed file names hold it in postcard, where the
//! four names of the first release are numbers and any other name is text.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The program that an actor works in.
///
/// It is only a name, so a host that a newer version recorded keeps its name in this one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Host(&'static str);

/// A host in postcard. The order of the variants is on disk, and a new host needs no variant.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum StoredHost<'a> {
    Codex,
    Claude,
    Person,
    Other,
    Named(&'a str),
}

impl Host {
    /// A person, or a change that no agent made.
    pub const PERSON: Self = Self("person");
    /// An agent without hooks, which takes part through MCP or the command line.
    pub const OTHER: Self = Self("other");

    /// The host with this name. The name is stored, and is also the value of `--host`.
    pub const fn named(name: &'static str) -> Self {
        Self(name)
    }

    /// The name, such as `codex`.
    pub const fn as_str(self) -> &'static str {
        self.0
    }

    fn to_stored(self) -> StoredHost<'static> {
        StoredHost::of(self.0)
    }

    fn from_stored(stored: StoredHost<'_>) -> Self {
        match stored {
            StoredHost::Codex => Self("codex"),
            StoredHost::Claude => Self("claude"),
            StoredHost::Person => Self::PERSON,
            StoredHost::Other => Self::OTHER,
            StoredHost::Named(name) => Self(intern(name)),
        }
    }
}

impl<'a> StoredHost<'a> {
    fn of(name: &'a str) -> Self {
        match name {
            "codex" => Self::Codex,
            "claude" => Self::Claude,
            "person" => Self::Person,
            "other" => Self::Other,
            _ => Self::Named(name),
        }
    }
}

/// Keeps one copy of each name until the process ends, so that a `Host` can be `Copy`.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = names.iter().find(|known| **known == name) {
        return known;
    }

    let kept: &'static str = name.to_owned().leak();
    names.push(kept);
    kept
}

/// Views that are still empty hold a default session id, and this is the host that they have on
/// disk. It must not stand in for a host that is unknown.
impl Default for Host {
    fn default() -> Self {
        Self::from_stored(StoredHost::Codex)
    }
}

/// Hosts sort in their stored order, because sorted sets of sessions are hashed.
impl Ord for Host {
    fn cmp(&self, other: &Self) -> Ordering {
        self.to_stored().cmp(&other.to_stored())
    }
}

impl PartialOrd for Host {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.0)
    }
}

impl Serialize for Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_str(self.0)
        } else {
            self.to_stored().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Host {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(NameVisitor)
        } else {
            StoredHost::deserialize(deserializer).map(Self::from_stored)
        }
    }
}

/// Reads a name without allocating, since every line of the journal has one.
struct NameVisitor;

impl Visitor<'_> for NameVisitor {
    type Value = Host;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the name of a host")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Host, E> {
        Ok(Host::from_stored(StoredHost::of(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_RELEASE: [&str; 4] = ["codex", "claude", "person", "other"];

    #[test]
    fn json_holds_any_hosts_name_as_text() {
        for name in FIRST_RELEASE.into_iter().chain(["newcomer"]) {
            let json = format!("\"{name}\"");

            assert_eq!(serde_json::to_string(&Host::named(name)).unwrap(), json);
            assert_eq!(serde_json::from_str::<Host>(&json).unwrap().as_str(), name);
        }
    }

    #[test]
    fn postcard_holds_the_first_releases_hosts_as_numbers() {
        for (number, name) in (0_u8..).zip(FIRST_RELEASE) {
            let host = Host::named(name);

            assert_eq!(postcard::to_stdvec(&host).unwrap(), [number]);
            assert_eq!(postcard::from_bytes::<Host>(&[number]).unwrap(), host);
        }
    }

    #[test]
    fn postcard_holds_any_other_host_as_a_fifth_variant_with_its_name() {
        let host = Host::named("newcomer");
        let bytes = b"\x04\x08newcomer";

        assert_eq!(postcard::to_stdvec(&host).unwrap(), bytes);
        assert_eq!(postcard::from_bytes::<Host>(bytes).unwrap(), host);
    }

    #[test]
    fn hosts_sort_in_their_stored_order() {
        let mut hosts = ["a", "other", "person", "claude", "codex"].map(Host::named);
        hosts.sort();

        assert_eq!(
            hosts.map(Host::as_str),
            ["codex", "claude", "person", "other", "a"]
        );
    }
}
