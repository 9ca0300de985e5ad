//! Working on all types of view at once, without knowing them.
//!
//! Features define their own views, and the ledger lies below them. So it is handed a list of
//! [`ViewKind`]s, each of which can save and verify the views of one type.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;

use super::chunk::{Chunk, Position};
use super::saved::{KeyHash, SavedViews, hash_key};
use super::view::View;
use crate::util::fingerprint;

#[derive(Debug)]
pub struct ViewKind {
    pub(super) name: &'static str,
    /// Folds a chunk into the saved views of this type.
    pub(super) advance: fn(&mut SavedViews, &Chunk) -> io::Result<()>,
    pub(super) verifier: fn() -> Box<dyn Verifier>,
}

impl ViewKind {
    pub const fn of<V: View>() -> Self {
        Self {
            name: V::NAME,
            advance: advance::<V>,
            verifier: || Box::new(Refolded::<V>(HashMap::new())),
        }
    }
}

fn advance<V: View>(saved: &mut SavedViews, chunk: &Chunk) -> io::Result<()> {
    let mut changed: HashMap<V::Key, (Position, V)> = HashMap::new();
    for line in chunk.lines() {
        let Some(record) = line.record() else {
            continue;
        };
        for key in V::keys(record) {
            let (folded_to, view) = match changed.entry(key.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let loaded = saved.load(hash_key(&key))?;
                    entry.insert(loaded.unwrap_or_else(|| (Position::START, V::default())))
                }
            };
            // After a crash in the middle of a checkpoint, some views have this line already.
            if line.position >= *folded_to {
                view.apply(&key, record);
            }
        }
    }

    let mut unlisted: Vec<KeyHash> = Vec::new();
    for (key, (folded_to, view)) in &changed {
        let hash = hash_key(key);
        saved.save(hash, chunk.complete_end().max(*folded_to), view)?;
        if !saved.is_listed(V::NAME, hash)? {
            unlisted.push(hash);
        }
    }
    if !unlisted.is_empty() {
        saved.add_keys(V::NAME, &unlisted)?;
    }
    Ok(())
}

/// Checks the saved views of one type against the journal.
pub(super) trait Verifier {
    /// Chooses the views that `chunk` concerns for folding again.
    fn choose(&mut self, chunk: &Chunk);

    /// Folds the lines before `end` into the chosen views. Chunks must come in order.
    fn fold(&mut self, chunk: &Chunk, end: Position);

    /// Whether each listed view can be loaded, and each chosen one is what the journal gives.
    fn agrees_with(&self, saved: &SavedViews) -> bool;
}

struct Refolded<V: View>(HashMap<V::Key, V>);

impl<V: View> Verifier for Refolded<V> {
    fn choose(&mut self, chunk: &Chunk) {
        let records = chunk.lines().filter_map(|line| line.record());
        for key in records.flat_map(V::keys) {
            self.0.entry(key).or_default();
        }
    }

    fn fold(&mut self, chunk: &Chunk, end: Position) {
        let lines = chunk.lines().filter(|line| line.position < end);
        for record in lines.filter_map(|line| line.record()) {
            for key in V::keys(record) {
                if let Some(view) = self.0.get_mut(&key) {
                    view.apply(&key, record);
                }
            }
        }
    }

    fn agrees_with(&self, saved: &SavedViews) -> bool {
        let Ok(listed) = saved.with_keys(V::NAME, <[KeyHash]>::to_vec) else {
            return false;
        };
        let is_same = |(key, refolded): (&V::Key, &V)| match saved.load::<V>(hash_key(key)) {
            // A later checkpoint has moved this view on, so the two cannot be compared.
            Ok(Some((folded_to, _))) if folded_to > saved.position => true,
            Ok(Some((_, view))) => fingerprint(&view) == fingerprint(refolded),
            Ok(None) => fingerprint(&V::default()) == fingerprint(refolded),
            Err(_) => false,
        };
        listed.iter().all(|hash| saved.load::<V>(*hash).is_ok()) && self.0.iter().all(is_same)
    }
}
