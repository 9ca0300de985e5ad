//! A view: one small part of the state, folded from the records that concern it.

use std::hash::Hash;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::chunk::{Line, Position};
use super::schema::Record;

/// Each type of view must be listed in `src/views.rs`, so that checkpoints save it.
pub trait View: Default + Serialize + DeserializeOwned + 'static {
    /// The name of the directory where views of this type are saved.
    const NAME: &'static str;
    /// What tells one view of this type from another, such as a session's id.
    type Key: Serialize + Hash + Eq + Clone;

    /// The views of this type that `record` changes.
    fn keys(record: &Record) -> Vec<Self::Key>;

    /// A quick test that spares parsing: false only if `line` cannot have this key.
    fn may_concern(key: &Self::Key, line: Line<'_>) -> bool;

    fn apply(&mut self, key: &Self::Key, record: &Record);

    /// A saved view, after the position that it is folded up to.
    /// A large view can keep `bytes` as its own, and so spare a copy.
    fn decode(bytes: Vec<u8>) -> postcard::Result<(Position, Self)> {
        postcard::from_bytes(&bytes)
    }
}

/// Applies to `view` those of `lines` that concern it.
pub(super) fn fold<'a, V: View>(view: &mut V, key: &V::Key, lines: impl Iterator<Item = Line<'a>>) {
    for line in lines {
        if V::may_concern(key, line)
            && let Some(record) = line.record()
            && V::keys(record).contains(key)
        {
            view.apply(key, record);
        }
    }
}
