//! Adding records without holding the lock while they are worked out.
//!
//! A hook's work can be slow: it scans, compares files and reads transcripts. So it runs on an
//! unlocked state, and the lock is taken only to append. If someone has meanwhile recorded
//! something about the same subject, the work is done again on the new state.

use std::io;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::checkpoint::Upkeep;
use super::handle::Ledger;
use super::lock;
use super::spool::Spool;
use super::state::State;
use super::transaction::Transaction;
use crate::util::time::Timestamp;

/// The last attempt is stored whatever others have done, since a record that is slightly out of
/// date is better than none.
const MAX_ATTEMPTS: usize = 4;
/// How long to wait for the lock before the records are spooled.
const LOCK_WAIT: Duration = Duration::from_millis(250);
/// Where records are spooled already, someone has waited in vain, so the lock is likely stuck.
const LOCK_WAIT_AFTER_SPOOLING: Duration = Duration::from_millis(10);

/// What the work returned, and how storing its records went.
pub struct Updated<T> {
    pub value: T,
    pub record_count: usize,
    /// The state that the work saw, with its records still pending.
    state: State,
    pub trouble: Option<Trouble>,
}

#[derive(Debug)]
pub enum Trouble {
    /// Another process keeps the lock. The records are in the spool.
    LockIsStuck,
    /// The records are stored, but the saved views lack more than a hook has time to fold.
    NeedsRebuild,
    /// The records are stored, but something else failed on the way.
    StoredWithError(anyhow::Error),
    NotStored(anyhow::Error),
}

impl<T> Updated<T> {
    fn new(value: T, transaction: Transaction<'_>, trouble: Option<Trouble>) -> Self {
        let record_count = memchr::memchr_iter(b'\n', transaction.own_lines()).count();
        Self {
            value,
            record_count,
            state: transaction.state,
            trouble,
        }
    }

    pub fn is_stored(&self) -> bool {
        !matches!(self.trouble, Some(Trouble::NotStored(_)))
    }

    /// For commands, where any failure is the command's.
    pub fn or_fail(mut self) -> Result<Self> {
        match self.trouble.take() {
            Some(Trouble::StoredWithError(error) | Trouble::NotStored(error)) => Err(error),
            _ => Ok(self),
        }
    }

    /// The value, and a state of `ledger` that has the new records.
    pub fn with_state(self, ledger: &Ledger) -> Result<(T, State)> {
        // A checkpoint may by now have saved the stored records into the views, where the old
        // state would apply them a second time.
        let has_written = self.record_count > 0 && ledger.is_writable() && self.is_stored();
        let state = if has_written && self.state.has_history() {
            ledger.read()?
        } else {
            self.state
        };
        Ok((self.value, state))
    }
}

/// How one attempt to append ended.
enum Attempt {
    Appended { bytes: usize },
    Conflicted,
    LockWasBusy,
}

impl Ledger {
    /// Runs `work`, perhaps more than once, and stores the records that it pushed last.
    /// This fails only if the ledger cannot be read.
    pub(crate) fn update<T>(
        &self,
        mut work: impl FnMut(&mut Transaction<'_>) -> T,
    ) -> Result<Updated<T>> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let mut transaction = Transaction::new(self, self.read()?);
            let value = work(&mut transaction);
            if let Err(error) = transaction.ensure_complete() {
                if self.is_writable() {
                    // If this fails too, the next reader finds the same damage again.
                    let _ = self.discard_damaged_views(&transaction);
                }
                return Err(error.context(self.cannot("read")));
            }
            if !self.is_writable() {
                return Ok(Updated::new(value, transaction, None));
            }

            let trouble = match self.try_append(&transaction, attempts == MAX_ATTEMPTS) {
                Ok(Attempt::Conflicted) => continue,
                Ok(Attempt::Appended { bytes }) => self.keep_views_current(&transaction, bytes),
                Ok(Attempt::LockWasBusy) => {
                    let is_stuck = self.is_lock_stuck(&transaction);
                    self.spool(&transaction)
                        .or(is_stuck.then_some(Trouble::LockIsStuck))
                }
                Err(error) => {
                    let error = anyhow::Error::from(error).context(self.cannot("write"));
                    self.spool(&transaction)
                        .or(Some(Trouble::StoredWithError(error)))
                }
            };
            return Ok(Updated::new(value, transaction, trouble));
        }
    }

    /// For a ledger that cannot be read. `work` sees only the spool, and its records join that,
    /// so that calls are still guarded and their edits reach the journal later.
    pub(crate) fn update_without_history<T>(
        &self,
        work: impl FnOnce(&mut Transaction<'_>) -> T,
    ) -> Updated<T> {
        let mut transaction = Transaction::new(self, State::new(None, Spool::read(&self.dir)));
        let value = work(&mut transaction);
        let trouble = self.spool(&transaction);
        Updated::new(value, transaction, trouble)
    }

    fn try_append(
        &self,
        transaction: &Transaction<'_>,
        ignores_conflicts: bool,
    ) -> io::Result<Attempt> {
        if transaction.own_lines().is_empty() {
            self.discard_damaged_views(transaction)?;
            return Ok(Attempt::Appended { bytes: 0 });
        }
        let wait = if transaction.spool.is_empty() {
            LOCK_WAIT
        } else {
            LOCK_WAIT_AFTER_SPOOLING
        };
        let Some(lock) = lock::take(&self.journal_lock(), self.options.deadline.allow(wait))?
        else {
            // Without the lock this test can miss a writer, but it spares most doubles.
            let conflicts =
                !ignores_conflicts && transaction.conflicts_with(&transaction.additions()?);
            return Ok(if conflicts {
                Attempt::Conflicted
            } else {
                Attempt::LockWasBusy
            });
        };

        let additions = match transaction.additions() {
            // `forget` has shortened the journal meanwhile.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && !ignores_conflicts => {
                return Ok(Attempt::Conflicted);
            }
            other => other?,
        };
        if !ignores_conflicts && transaction.conflicts_with(&additions) {
            return Ok(Attempt::Conflicted);
        }
        let bytes = transaction.append(lock, &additions)?;
        Ok(Attempt::Appended { bytes })
    }

    fn keep_views_current(&self, state: &State, appended: usize) -> Option<Trouble> {
        match self.checkpoint_if_due(state, appended) {
            Ok(_)
                if state
                    .history
                    .as_ref()
                    .is_some_and(|history| history.has_lost_records) =>
            {
                let error = anyhow!(
                    "the journal in {} has lost its latest records",
                    self.dir.display()
                );
                Some(Trouble::StoredWithError(error))
            }
            Ok(Upkeep::Done) => None,
            Ok(Upkeep::NeedsRebuild) => Some(Trouble::NeedsRebuild),
            Err(error) => Some(Trouble::StoredWithError(error)),
        }
    }

    /// Among many busy writers one may miss its turn, but the journal then grows meanwhile.
    fn is_lock_stuck(&self, transaction: &Transaction<'_>) -> bool {
        let has_waited_long = match transaction.spool.waiting_since() {
            Some(spooled) => Timestamp::now().since(spooled) > LOCK_WAIT,
            None => true,
        };
        has_waited_long
            && transaction
                .additions()
                .is_ok_and(|additions| !additions.has_lines())
    }

    /// Leaves the records for the next writer. There is trouble only if that fails.
    fn spool(&self, transaction: &Transaction<'_>) -> Option<Trouble> {
        if transaction.own_lines().is_empty() || !self.is_writable() {
            return None;
        }
        let spooled = transaction.spool().with_context(|| self.cannot("write"));
        spooled.err().map(Trouble::NotStored)
    }
}
