//! The state that answers hooks, folded from the journal.
//!
//! It is split into views, each a small file, so that a hook loads only what concerns it. The
//! files are brought up to date together at a checkpoint; the few records after the checkpoint
//! are folded by whoever reads. So a hook writes nothing but its own journal lines, a reader
//! needs no lock, and a crash at any point leaves only work that the next checkpoint repeats.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Result, ensure};

use super::chunk::{Chunk, Line, Position};
use super::journal::Journal;
use super::saved::{SavedViews, hash_key};
use super::schema::Record;
use super::spool::Spool;
use super::view::{View, fold};
use crate::util::deadline::Deadline;

/// More than this after the checkpoint is not held in memory, but read again for each view.
pub(super) const MAX_TAIL_BYTES: usize = 1 << 20;
/// The most that a hook folds for one view. Folding this much takes about half a second.
const MAX_HOOK_FOLD_BYTES: u64 = 32 << 20;

/// The saved views lack more of the journal than a hook has time to fold.
#[derive(Debug)]
pub struct TooFarBehind;

impl fmt::Display for TooFarBehind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("its state must be rebuilt from the journal")
    }
}

impl std::error::Error for TooFarBehind {}

/// The ledger at one moment.
pub struct State {
    /// `None` where the journal cannot be read, and only the spool is known.
    pub(super) history: Option<History>,
    pub(super) spool: Spool,
    /// Lines that are not in the journal yet: the spool's, and then a transaction's own.
    pub(super) pending: Chunk,
    /// Why a view could not be folded.
    failure: RefCell<Option<anyhow::Error>>,
}

/// What the journal holds: the saved views, and the lines after them.
pub(super) struct History {
    journal: Journal,
    /// `None` if there are none that can be trusted.
    pub saved: Option<SavedViews>,
    /// The lines after the checkpoint; `None` if they are too many to hold.
    pub tail: Option<Vec<Chunk>>,
    /// Where the journal ends.
    pub end: Position,
    pub found_damage: Cell<bool>,
    /// The journal ends before the checkpoint.
    pub has_lost_records: bool,
    deadline: Deadline,
}

impl History {
    fn read(dir: &Path, deadline: Deadline) -> Result<Self> {
        let mut history = Self {
            journal: Journal::in_project(dir),
            saved: SavedViews::open(dir),
            tail: None,
            end: Position::START,
            found_damage: Cell::new(false),
            has_lost_records: false,
            deadline,
        };
        match history.read_tail() {
            // The views hold records that the journal no longer has, as after a power cut.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                history.saved = None;
                history.has_lost_records = true;
                history.found_damage.set(true);
                history.read_tail()?;
            }
            other => other?,
        }
        if history.tail.is_none() {
            history.ensure_time_to_fold(history.checkpoint())?;
        }
        Ok(history)
    }

    fn checkpoint(&self) -> Position {
        self.saved
            .as_ref()
            .map_or(Position::START, |saved| saved.position)
    }

    fn read_tail(&mut self) -> io::Result<()> {
        let mut tail = Vec::new();
        let mut length = 0;
        for chunk in self.journal.chunks(self.checkpoint()) {
            let chunk = chunk?;
            length += chunk.bytes().len();
            self.end = chunk.complete_end();
            if length > MAX_TAIL_BYTES {
                self.end = self.journal.complete_end()?;
                return Ok(());
            }
            tail.push(chunk);
        }
        self.tail = Some(tail);
        Ok(())
    }

    fn ensure_time_to_fold(&self, from: Position) -> Result<()> {
        if self.deadline.is_set() {
            ensure!(
                self.journal.bytes_after(from)? <= MAX_HOOK_FOLD_BYTES,
                TooFarBehind
            );
        }
        Ok(())
    }

    fn view<V: View>(&self, key: &V::Key) -> Result<V> {
        let loaded = match &self.saved {
            Some(saved) => saved.load(hash_key(key)),
            None => Ok(None),
        };
        let (from, mut view) = match loaded {
            _ if self.saved.as_ref().is_some_and(SavedViews::was_replaced) => {
                (Position::START, V::default())
            }
            Ok(Some((folded_to, view))) => (folded_to.max(self.checkpoint()), view),
            Ok(None) => (self.checkpoint(), V::default()),
            // The journal makes up for the view now, and the next writer rebuilds the files.
            Err(_) => {
                self.found_damage.set(true);
                (Position::START, V::default())
            }
        };

        let is_due = |line: &Line<'_>| from <= line.position && line.position < self.end;
        if let Some(tail) = &self.tail
            && from >= self.checkpoint()
        {
            fold(
                &mut view,
                key,
                tail.iter().flat_map(Chunk::lines).filter(is_due),
            );
            return Ok(view);
        }
        self.ensure_time_to_fold(from)?;
        for chunk in self.journal.chunks(from) {
            ensure!(!self.deadline.has_passed(), TooFarBehind);
            fold(&mut view, key, chunk?.lines().filter(is_due));
        }
        Ok(view)
    }
}

impl State {
    pub(super) fn read(dir: &Path, deadline: Deadline) -> Result<Self> {
        // The spool first: a batch that moves to the journal meanwhile is then seen in both
        // places, and never in neither.
        let spool = Spool::read(dir);
        Ok(Self::new(Some(History::read(dir, deadline)?), spool))
    }

    pub(super) fn new(history: Option<History>, spool: Spool) -> Self {
        let tail = history.as_ref().and_then(|history| history.tail.as_ref());
        let spooled = spool.lines_not_in(&Vec::from_iter(tail.into_iter().flatten()));
        Self {
            history,
            spool,
            pending: Chunk::new(Position::START, spooled),
            failure: RefCell::default(),
        }
    }

    /// The view with this key.
    ///
    /// If its file is damaged and the journal cannot make up for that, it comes back empty, and
    /// [`Self::ensure_complete`] fails. Nothing is ever recorded from such a state.
    pub fn view<V: View>(&self, key: &V::Key) -> V {
        let mut view = match self.history.as_ref().map(|history| history.view(key)) {
            Some(Ok(view)) => view,
            Some(Err(error)) => {
                self.failure.borrow_mut().get_or_insert(error);
                V::default()
            }
            None => V::default(),
        };
        fold(&mut view, key, self.pending.lines());
        view
    }

    /// Fails if a view that was asked for since the last call could not be read.
    pub fn ensure_complete(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    /// False where the journal could not be read, and the views hold only what is in the spool.
    pub(crate) fn has_history(&self) -> bool {
        self.history.is_some()
    }

    /// The position after the last complete line of the journal.
    pub(crate) fn journal_end(&self) -> Position {
        self.history
            .as_ref()
            .map_or(Position::START, |history| history.end)
    }

    /// Gives `visit` every line, the oldest first, a chunk at a time.
    pub(crate) fn read_forwards(
        &self,
        mut visit: impl FnMut(&mut dyn Iterator<Item = Line<'_>>) -> Result<()>,
    ) -> Result<()> {
        if let Some(history) = &self.history {
            for chunk in history.journal.chunks(Position::START) {
                visit(&mut chunk?.lines().filter(|line| line.position < history.end))?;
            }
        }
        visit(&mut self.pending.lines())
    }

    /// Visits the records that `wanted` picks, the newest first, until `visit` returns false.
    pub(crate) fn search_backwards(
        &self,
        wanted: impl Fn(Line<'_>) -> bool,
        mut visit: impl FnMut(&Record) -> bool,
    ) -> io::Result<()> {
        let pending = self.pending.lines().rev().filter(|line| wanted(*line));
        let goes_on = pending.filter_map(Line::record).all(&mut visit);
        match &self.history {
            Some(history) if goes_on => history.journal.read_backwards(|chunk| {
                let lines = chunk
                    .lines()
                    .rev()
                    .filter(|line| line.position < history.end && wanted(*line));
                lines.filter_map(Line::record).all(&mut visit) && !history.deadline.has_passed()
            }),
            _ => Ok(()),
        }
    }
}
