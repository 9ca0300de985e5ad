//! Bringing the saved views up to date with the journal.
//!
//! A rebuild is the same work, begun at the journal's start. It goes a chunk at a time and saves
//! after each, so it needs little memory, and one that is killed goes on from where it stopped.

use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Context, Result};

use super::chunk::Position;
use super::handle::Ledger;
use super::lock::{self, HeldLock};
use super::saved::SavedViews;
use super::state::{MAX_TAIL_BYTES, State};

/// Every reader folds what follows the checkpoint, so a writer keeps that below this size.
const CHECKPOINT_BYTES: usize = 8 << 10;
/// The most that a hook folds into the saved views itself. The agent is waiting meanwhile.
const MAX_HOOK_BYTES: u64 = 4 << 20;
/// Another process's rebuild of years of history is over within this time.
const REBUILD_WAIT: Duration = Duration::from_secs(600);

/// How the saved views stand after a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Upkeep {
    /// They are current, or another process is seeing to that.
    Done,
    /// They lack too much for a hook. Something with more time must call [`Ledger::catch_up`].
    NeedsRebuild,
}

impl Ledger {
    /// Makes a checkpoint if one is due, after `appended` bytes were added to `state`'s journal.
    pub(super) fn checkpoint_if_due(&self, state: &State, appended: usize) -> Result<Upkeep> {
        let Some(history) = &state.history else {
            return Ok(Upkeep::Done);
        };
        let is_counted = history
            .saved
            .as_ref()
            .is_some_and(|saved| saved.counts.is_some());
        let is_due = match &history.tail {
            Some(tail) => {
                let held: usize = tail.iter().map(|chunk| chunk.bytes().len()).sum();
                appended > 0 && (!is_counted || held + appended > CHECKPOINT_BYTES)
            }
            None => true,
        };
        if !is_due && !history.found_damage.get() {
            return Ok(Upkeep::Done);
        }

        let attempt = || match lock::take(&self.checkpoint_lock(), Duration::ZERO)? {
            Some(lock) => self.save_views(&lock),
            None => Ok(Upkeep::Done),
        };
        attempt().with_context(|| self.cannot("save the state of"))
    }

    /// Makes sure that views in which `state` found damage are not used again.
    pub(super) fn discard_damaged_views(&self, state: &State) -> io::Result<()> {
        match &state.history {
            Some(history) if history.found_damage.get() => SavedViews::invalidate(&self.dir),
            _ => Ok(()),
        }
    }

    /// Whether some process is saving views at this moment.
    pub(crate) fn is_catching_up(&self) -> bool {
        lock::is_held(&self.checkpoint_lock(), Duration::ZERO).unwrap_or(false)
    }

    /// How many bytes of the journal the saved views lack, if that is enough to slow readers.
    pub(crate) fn state_lag(&self) -> io::Result<Option<u64>> {
        let checkpoint =
            SavedViews::open(&self.dir).map_or(Position::START, |saved| saved.position);
        let lag = self.journal().bytes_after(checkpoint)?;
        Ok((lag > MAX_TAIL_BYTES as u64).then_some(lag))
    }

    /// Folds all that the saved views lack, after any other process that is doing so.
    pub(crate) fn catch_up(&self) -> Result<()> {
        let lock = self.wait_for_checkpoint_lock()?;
        self.save_views(&lock)
            .map(drop)
            .with_context(|| self.cannot("rebuild the state of"))
    }

    /// Folds the whole journal again.
    pub(crate) fn rebuild(&self) -> Result<()> {
        SavedViews::invalidate(&self.dir).with_context(|| self.cannot("write"))?;
        self.catch_up()
    }

    pub(super) fn wait_for_checkpoint_lock(&self) -> Result<HeldLock> {
        let lock = lock::take(&self.checkpoint_lock(), REBUILD_WAIT)
            .with_context(|| self.cannot("write"))?;
        lock.with_context(|| format!("another process is still rebuilding {}", self.dir.display()))
    }

    pub(super) fn save_views(&self, _checkpoint_lock: &HeldLock) -> io::Result<Upkeep> {
        let is_damage = |error: &io::Error| {
            matches!(
                error.kind(),
                ErrorKind::InvalidData | ErrorKind::UnexpectedEof
            )
        };
        match self.fold_journal() {
            Err(error) if is_damage(&error) => {
                SavedViews::invalidate(&self.dir)?;
                self.fold_journal()
            }
            other => other,
        }
    }

    fn fold_journal(&self) -> io::Result<Upkeep> {
        let journal = self.journal();
        let saved = SavedViews::open(&self.dir);
        let from = saved
            .as_ref()
            .map_or(Position::START, |saved| saved.position);
        if self.options.deadline.is_set() && journal.bytes_after(from)? > MAX_HOOK_BYTES {
            return Ok(Upkeep::NeedsRebuild);
        }

        let mut saved = match saved {
            Some(saved) => saved,
            None => {
                journal.close_gaps()?;
                SavedViews::start_afresh(&self.dir)?
            }
        };
        if saved.counts.is_none() {
            for kind in self.options.views {
                saved.list_existing(kind.name)?;
            }
        }
        for chunk in journal.chunks(from) {
            let chunk = chunk?;
            for kind in self.options.views {
                (kind.advance)(&mut saved, &chunk)?;
            }
            saved.position = chunk.complete_end();
            saved.save_checkpoint()?;
        }
        Ok(Upkeep::Done)
    }
}
