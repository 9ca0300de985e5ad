//! Plumbing that every layer shares. Nothing here knows about hosts, sessions or rules.

pub mod archive;
pub mod area;
pub mod child;
pub mod deadline;
pub mod disk;
pub mod env;
pub(crate) mod fence;
pub(crate) mod file_draft;
pub mod glob;
pub(crate) mod json_file;
pub mod lines;
pub mod log_file;
pub(crate) mod markdown;
pub mod parallel;
pub mod path;
pub mod platform;
pub mod redact;
pub mod spelling;
pub mod sudden_exit;
pub mod table;
pub mod terms;
pub mod text;
pub mod time;
pub(crate) mod toml_file;

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

/// A fast hash that is the same in every release, for file names and "said once" keys.
pub fn fingerprint(value: &(impl Serialize + ?Sized)) -> u64 {
    xxh3_64(&postcard::to_stdvec(value).unwrap_or_default())
}

/// Appends `item`, dropping the oldest items beyond `limit`.
pub fn push_bounded<T>(items: &mut Vec<T>, item: T, limit: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(limit));
}

/// For `skip_serializing_if`: a journal line leaves out what is false, zero or empty.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
