//! What a file held at one moment, and where those bytes can be found.

use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::util::fingerprint;

const TYPE_BITS: u32 = 0o170_000;
const SYMLINK: u32 = 0o120_000;

/// The id of a git object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) gix_hash::ObjectId);

impl ObjectId {
    pub fn parse(hex: &[u8]) -> Option<Self> {
        gix_hash::ObjectId::from_hex(hex)
            .ok()
            .filter(|id| !id.is_null())
            .map(Self)
    }

    pub fn is_empty_blob(&self) -> bool {
        self.0.is_empty_blob()
    }

    pub fn short(&self) -> String {
        self.0.to_hex_with_len(8).to_string()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        gix_hash::oid::try_from_bytes(bytes)
            .ok()
            .map(|id| Self(id.to_owned()))
    }
}

/// The SHA-256 of a kept version's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VersionId(pub(crate) [u8; 32]);

impl VersionId {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn parse(hex: &str) -> Option<Self> {
        Self::from_bytes(&hex::decode(hex).ok()?)
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }
}

/// Hex for people and in JSON, plain bytes in binary state.
macro_rules! hash_formats {
    ($type:ty) => {
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&hex::encode(self.0.as_slice()))
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(self.0.as_slice())
                }
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let id = if deserializer.is_human_readable() {
                    Self::from_bytes(&hex::deserialize::<_, Vec<u8>>(deserializer)?)
                } else {
                    Self::from_bytes(<&[u8]>::deserialize(deserializer)?)
                };
                id.ok_or_else(|| D::Error::custom("a hash of the wrong length"))
            }
        }
    };
}
hash_formats!(ObjectId);
hash_formats!(VersionId);

/// Where a content's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Store {
    /// Committed: git has the blob.
    Git,
    Version(VersionId),
    /// Too large, unreadable, or the disk was full.
    Nowhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// The id that git would give it, by which it is recognised in a commit or a stash.
    pub blob: ObjectId,
    /// As in `stat`: the type and the permissions.
    pub mode: u32,
    /// Zero where git has the content.
    pub size: u64,
    pub store: Store,
}

impl Content {
    pub(crate) fn in_git(blob: ObjectId, mode: u32) -> Self {
        Self {
            blob,
            mode,
            size: 0,
            store: Store::Git,
        }
    }

    pub fn version(&self) -> Option<VersionId> {
        match self.store {
            Store::Version(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_version_of(&self, bytes: &[u8]) -> bool {
        self.version() == Some(VersionId::of(bytes))
    }

    /// The id that `history` prints and `restore --version` takes.
    pub fn id(&self) -> String {
        self.version()
            .map_or_else(|| self.blob.to_string(), |id| id.to_string())
    }

    pub fn short_id(&self) -> String {
        self.id()[..10].to_owned()
    }

    pub fn is_symlink(&self) -> bool {
        self.mode & TYPE_BITS == SYMLINK
    }

    pub fn is_executable(&self) -> bool {
        !self.is_symlink() && self.mode & 0o100 != 0
    }

    /// Exact between two versions; otherwise as far as git can tell.
    pub fn same_as(&self, other: &Self) -> bool {
        match (self.version(), other.version()) {
            (Some(mine), Some(theirs)) => mine == theirs && self.mode == other.mode,
            _ => self.same_bytes(other) && self.is_executable() == other.is_executable(),
        }
    }

    pub fn same_bytes(&self, other: &Self) -> bool {
        self.blob == other.blob && self.is_symlink() == other.is_symlink()
    }
}

/// [`Content::same_as`], where `None` is an absent file.
pub fn same_content(one: Option<Content>, other: Option<Content>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.same_as(&other),
        _ => one.is_none() && other.is_none(),
    }
}

/// [`Content::same_bytes`], where `None` is an absent file.
pub fn same_bytes(one: Option<Content>, other: Option<Content>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.same_bytes(&other),
        _ => one.is_none() && other.is_none(),
    }
}

/// A small stand-in for a file's bytes, which is the same whether or not they are committed.
pub fn content_key(content: Option<Content>) -> u32 {
    fingerprint(&content.map(|content| content.blob)) as u32
}
