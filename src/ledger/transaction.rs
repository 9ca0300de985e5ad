//! A state together with new records, which are appended all at once.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::time::Duration;

use anyhow::{Context, Result};

use super::chunk::{Chunk, Line, Position};
use super::conflict;
use super::handle::Ledger;
use super::lock::{self, HeldLock};
use super::schema::Record;
use super::spool::Spool;
use super::state::State;
use crate::util::disk;

const COMMAND_WAIT: Duration = Duration::from_secs(10);

/// Its views include the records that were pushed.
pub struct Transaction<'a> {
    ledger: &'a Ledger,
    pub(super) state: State,
    /// Where its own lines begin among the pending ones.
    own_start: Position,
    /// Held from the start by an exclusive transaction. Any other takes it only to append.
    lock: Option<HeldLock>,
    must_reach_disk: bool,
}

/// What others have recorded since a state was read.
pub(super) struct Additions {
    /// The journal after that state's end. There is at least one chunk.
    journal: Vec<Chunk>,
    pub spool: Spool,
}

impl Ledger {
    /// For a decision that exactly one contender may win. The lock is held until the commit, so
    /// the work in between must be quick.
    pub(crate) fn begin_exclusive(&self) -> Result<Transaction<'_>> {
        // Far behind the journal, each view would be folded at length while the lock is held.
        if self.is_writable() && self.state_lag().is_ok_and(|lag| lag.is_some()) {
            self.catch_up()?;
        }
        let lock = self.wait_for_journal_lock()?;
        Ok(Transaction {
            lock: Some(lock),
            ..Transaction::new(self, self.read()?)
        })
    }

    pub(super) fn wait_for_journal_lock(&self) -> Result<HeldLock> {
        let lock =
            lock::take(&self.journal_lock(), COMMAND_WAIT).with_context(|| self.cannot("write"))?;
        lock.with_context(|| {
            format!(
                "another process has held the lock of {} for 10 s",
                self.dir.display()
            )
        })
    }
}

impl Deref for Transaction<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl<'a> Transaction<'a> {
    pub(super) fn new(ledger: &'a Ledger, state: State) -> Self {
        Self {
            ledger,
            own_start: state.pending.end(),
            state,
            lock: None,
            must_reach_disk: false,
        }
    }

    pub fn push(&mut self, record: Record) {
        self.state.pending.push(record);
    }

    pub fn extend(&mut self, records: impl IntoIterator<Item = Record>) {
        for record in records {
            self.push(record);
        }
    }

    /// Makes the commit wait until its records would survive a power cut.
    pub fn sync_on_commit(&mut self) {
        self.must_reach_disk = true;
    }

    /// Takes in what others have recorded since the state was read, and says whether there was
    /// anything. After the first push this does nothing, since those
    /// records rest on the old state.
    pub fn refresh(&mut self) -> bool {
        let is_current =
            |additions: Additions| !additions.has_lines() && additions.spool == self.state.spool;
        if !self.has_history()
            || !self.own_lines().is_empty()
            || self.additions().is_ok_and(is_current)
        {
            return false;
        }
        // If the ledger cannot be read again, the old state stays, and the commit fails.
        let Ok(state) = self.ledger.read() else {
            return false;
        };
        *self = Self::new(self.ledger, state);
        true
    }

    /// Ends an exclusive transaction.
    pub fn commit(mut self) -> Result<()> {
        let ledger = self.ledger;
        self.ensure_complete()
            .with_context(|| ledger.cannot("read"))?;
        let lock = self
            .lock
            .take()
            .context("the transaction is not exclusive")?;
        if !ledger.is_writable() {
            return Ok(());
        }
        let appended = self
            .additions()
            .and_then(|additions| self.append(lock, &additions));
        let appended = appended.with_context(|| ledger.cannot("write"))?;
        ledger.checkpoint_if_due(&self.state, appended).map(drop)
    }

    pub(super) fn own_lines(&self) -> &[u8] {
        &self.state.pending.bytes()[self.own_start.offset as usize..]
    }

    pub(super) fn additions(&self) -> io::Result<Additions> {
        let spool = Spool::read(&self.ledger.dir);
        let journal = self.ledger.journal();
        Ok(Additions {
            journal: journal
                .chunks(self.journal_end())
                .collect::<io::Result<_>>()?,
            spool,
        })
    }

    /// Whether `additions` speak of something that this transaction's records speak of too.
    pub(super) fn conflicts_with(&self, additions: &Additions) -> bool {
        let newly_spooled = additions.spool.lines_not_in(&[&self.state.pending]);
        let newly_spooled = Chunk::new(Position::START, newly_spooled);
        let theirs = additions
            .journal
            .iter()
            .chain([&newly_spooled])
            .flat_map(Chunk::lines);
        let ours = self
            .state
            .pending
            .lines()
            .filter(|line| line.position >= self.own_start);
        conflict::share_a_subject(
            ours.filter_map(Line::record),
            theirs.filter_map(Line::record),
        )
    }

    /// Leaves its records for the next writer.
    pub(super) fn spool(&self) -> io::Result<()> {
        let batch = Spool::add(&self.ledger.dir, self.own_lines())?;
        // A writer may have moved the batch to the journal already.
        if self.must_reach_disk
            && let Some(file) = disk::if_present(File::open(batch))?
        {
            file.sync_data()?;
        }
        Ok(())
    }

    /// Appends what is spooled and then its own lines, and returns their length. `additions`
    /// must have been read under `lock`.
    pub(super) fn append(&self, lock: HeldLock, additions: &Additions) -> io::Result<usize> {
        self.ledger.discard_damaged_views(&self.state)?;
        let tail = self
            .state
            .history
            .iter()
            .flat_map(|history| history.tail.iter().flatten());
        let recent: Vec<&Chunk> = tail.chain(&additions.journal).collect();
        let mut lines = additions.spool.lines_not_in(&recent);
        lines.extend_from_slice(self.own_lines());

        let file = match recent.last() {
            Some(last) if !lines.is_empty() => Some(self.ledger.journal().append(last, &lines)?),
            _ => None,
        };
        additions.spool.remove()?;
        drop(lock);

        if let Some(file) = file
            && self.must_reach_disk
        {
            file.sync_data()?;
        }
        Ok(lines.len())
    }
}

impl Additions {
    pub fn has_lines(&self) -> bool {
        self.journal
            .iter()
            .any(|chunk| chunk.lines().next().is_some())
    }
}
