//! The state that answers hooks, folded from the journal.
//!
//! It is split into views, each a small file, so that a hook loads only what concerns it. The
//! files are brought up to date together at a checkpoint; the few records after the checkpoint
//! are folded by whoever reads. So a hook writes nothing but its own journal lines, a reader
//! needs no lock, and a crash at any point leaves only work that the next checkpoint repeats.

use std::cell::Cell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Record;
use super::journal::{Chunk, Journal, Line, Position};
use super::views::{self, Visitor};
use crate::util::{disk, fingerprint};

/// Changes whenever a view's fields or folding do; the state is then rebuilt under the new name.
pub const STATE_DIR: &str = "state-1";

/// One part of the state: a fold over the records that have its key.
pub trait View: Default + Serialize + DeserializeOwned + 'static {
    const NAME: &'static str;
    type Key: Serialize + Hash + Eq + Clone;

    /// The views of this type that `record` changes.
    fn keys(record: &Record) -> Vec<Self::Key>;

    /// A quick test that spares parsing: false only if `line` cannot have this key.
    fn may_concern(key: &Self::Key, line: Line<'_>) -> bool;

    fn apply(&mut self, key: &Self::Key, record: &Record);

    /// A saved view, after its position. A large one can keep `bytes` and so save a copy.
    fn decode(bytes: Vec<u8>) -> postcard::Result<(Position, Self)> {
        postcard::from_bytes(&bytes)
    }
}

/// The views as they were saved at the last checkpoint.
pub(super) struct Saved {
    dir: PathBuf,
}

impl Saved {
    pub fn in_project(dir: &Path) -> Self {
        Self {
            dir: dir.join(STATE_DIR),
        }
    }

    fn checkpoint_path(&self) -> PathBuf {
        self.dir.join("checkpoint")
    }

    fn path<V: View>(&self, key: &V::Key) -> PathBuf {
        self.dir
            .join(format!("{}/{:016x}", V::NAME, fingerprint(key)))
    }

    pub fn checkpoint(&self) -> Option<Position> {
        disk::load_cache(&self.checkpoint_path()).ok().flatten()
    }

    /// A view, and the position up to which it is folded.
    pub fn load<V: View>(&self, key: &V::Key) -> io::Result<(Position, V)> {
        let saved = disk::read_cache(&self.path::<V>(key))?;
        saved
            .map_or_else(|| Ok((Position::START, V::default())), V::decode)
            .map_err(io::Error::other)
    }

    /// Folds `chunks` into the saved views, and moves the checkpoint to `end`.
    pub fn advance(&self, chunks: &[Chunk], end: Position) -> io::Result<()> {
        struct Advance<'a>(&'a Saved, &'a [Chunk], Position);
        impl Visitor for Advance<'_> {
            fn visit<V: View>(&mut self) -> io::Result<()> {
                let Self(saved, chunks, end) = *self;
                let mut changed = HashMap::new();
                fold_all::<V>(chunks, &mut changed, |key| saved.load(key))?;
                changed.iter().try_for_each(|(key, (_, view))| {
                    disk::save_cache(&saved.path::<V>(key), &(end, view))
                })
            }
        }
        views::visit_all(&mut Advance(self, chunks, end))?;
        disk::save_cache(&self.checkpoint_path(), &end)
    }

    /// The checkpoint goes first: without one, a half-deleted state is known to be incomplete.
    pub fn discard(&self) -> io::Result<()> {
        disk::if_present(fs::remove_file(self.checkpoint_path()))?;
        disk::if_present(fs::remove_dir_all(&self.dir)).map(drop)
    }

    /// Folds the whole journal again. Progress is saved, so an interrupted rebuild goes on later.
    pub fn rebuild(&self, journal: &Journal) -> io::Result<()> {
        self.discard()?;
        journal.close_gaps()?;
        self.advance(&[], Position::START)?;
        self.catch_up(journal, Position::START)
    }

    pub fn catch_up(&self, journal: &Journal, from: Position) -> io::Result<()> {
        journal.chunks(from).try_for_each(|chunk| {
            let chunk = chunk?;
            let end = chunk.complete_end();
            self.advance(&[chunk], end)
        })
    }
}

/// Applies each record of `chunks` to all the views of one type that it concerns.
pub(super) fn fold_all<V: View>(
    chunks: &[Chunk],
    views: &mut HashMap<V::Key, (Position, V)>,
    load: impl Fn(&V::Key) -> io::Result<(Position, V)>,
) -> io::Result<()> {
    for line in chunks.iter().flat_map(Chunk::lines) {
        let Some(record) = line.record() else {
            continue;
        };
        for key in V::keys(record) {
            let (folded_to, view) = match views.entry(key.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(load(&key)?),
            };
            if line.position >= *folded_to {
                view.apply(&key, record);
            }
        }
    }
    Ok(())
}

/// The ledger at one moment.
pub struct State {
    pub(super) saved: Saved,
    pub(super) journal: Journal,
    pub(super) checkpoint: Position,
    /// The journal after the checkpoint.
    pub(super) tail: Vec<Chunk>,
    /// Lines that are not in the journal yet: spooled ones, then the transaction's own.
    pub(super) pending: Chunk,
    pub(super) found_damage: Cell<bool>,
}

impl State {
    pub fn view<V: View>(&self, key: &V::Key) -> V {
        let (folded_to, mut view) = self.saved.load(key).unwrap_or_else(|_| self.refold(key));
        let recent = self
            .tail
            .iter()
            .flat_map(Chunk::lines)
            .filter(|line| line.position >= folded_to);
        fold_one(&mut view, key, recent.chain(self.pending.lines()));
        view
    }

    /// Makes up for a damaged view from the journal. The next writer rebuilds the files.
    fn refold<V: View>(&self, key: &V::Key) -> (Position, V) {
        self.found_damage.set(true);
        let mut view = V::default();
        for chunk in self.journal.chunks(Position::START).flatten() {
            fold_one(
                &mut view,
                key,
                chunk.lines().filter(|line| line.position < self.checkpoint),
            );
        }
        (self.checkpoint, view)
    }

    /// Two states of one ledger with the same end hold the same records.
    pub fn end(&self) -> Position {
        self.pending.end()
    }

    /// The position after the last complete line of the journal.
    pub fn journal_end(&self) -> Position {
        self.tail
            .last()
            .map_or(self.checkpoint, Chunk::complete_end)
    }

    /// Gives `visit` every line, the oldest first, a segment at a time.
    pub fn read_forwards(
        &self,
        mut visit: impl FnMut(&mut dyn Iterator<Item = Line<'_>>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        for segment in self.journal.segments() {
            if let Some(chunk) = self.journal.chunk(Position { segment, offset: 0 })? {
                visit(
                    &mut chunk
                        .lines()
                        .filter(|line| line.position < self.journal_end()),
                )?;
            }
        }
        visit(&mut self.pending.lines())
    }

    /// Visits the records that `wanted` picks, the newest first, until `visit` returns false.
    pub fn search_backwards(
        &self,
        wanted: impl Fn(Line<'_>) -> bool,
        mut visit: impl FnMut(&Record) -> bool,
    ) -> io::Result<()> {
        let mut search = |chunk: &Chunk, end: Position| {
            let lines = chunk
                .lines()
                .rev()
                .filter(|line| line.position < end && wanted(*line));
            lines.filter_map(Line::record).all(&mut visit)
        };
        if search(&self.pending, self.end()) {
            for chunk in self.journal.chunks_backwards() {
                if !search(&chunk?, self.pending.start()) {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn fold_one<'a, V: View>(view: &mut V, key: &V::Key, lines: impl Iterator<Item = Line<'a>>) {
    for record in lines
        .filter(|line| V::may_concern(key, *line))
        .filter_map(Line::record)
    {
        if V::keys(record).contains(key) {
            view.apply(key, record);
        }
    }
}
