//! Reading a project's ledger, and appending to it under its lock.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use memchr::memmem;

use super::Record;
use super::journal::{Chunk, Journal, Position};
use super::spool::Spool;
use super::state::{Saved, State};
use crate::util::disk;
use crate::util::platform::{self, Lock};

/// How long a hook waits for the lock before it spools its records.
const HOOK_WAIT: Duration = Duration::from_millis(250);
const COMMAND_WAIT: Duration = Duration::from_secs(10);
/// Every reader folds up to this much of the journal; a writer that passes it makes a checkpoint.
const TAIL_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadWrite,
    /// Transactions work in memory and nothing reaches the disk.
    ReadOnly,
}

/// The ledger of one project.
#[derive(Clone, Debug)]
pub struct Ledger {
    dir: PathBuf,
    access: Access,
}

impl Ledger {
    pub fn at(dir: PathBuf, access: Access) -> Self {
        Self { dir, access }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn is_writable(&self) -> bool {
        self.access == Access::ReadWrite
    }

    /// False inside an agent's sandbox.
    pub fn accepts_writes(&self) -> bool {
        disk::open_to_append(&self.dir.join("lock")).is_ok()
    }

    pub fn exists(&self) -> bool {
        self.dir.exists()
    }

    pub fn journal(&self) -> Journal {
        Journal::in_project(&self.dir)
    }

    /// The current state. This takes no lock and writes nothing.
    pub fn read(&self) -> Result<State> {
        self.load(&Spool::in_project(&self.dir))
            .with_context(|| self.failure("read"))
    }

    /// For hooks, which must not wait: without the lock, the records are spooled.
    pub fn begin(&self) -> Result<Transaction<'_>> {
        let lock = if self.is_writable() {
            self.lock(HOOK_WAIT).ok().flatten()
        } else {
            None
        };
        self.transaction(lock)
    }

    /// For decisions that exactly one contender may win.
    pub fn begin_exclusive(&self) -> Result<Transaction<'_>> {
        match self
            .lock(COMMAND_WAIT)
            .with_context(|| self.failure("write"))?
        {
            Some(lock) => self.transaction(Some(lock)),
            None => bail!(
                "another process has held the lock of {} for 10 s",
                self.dir.display()
            ),
        }
    }

    fn failure(&self, action: &str) -> String {
        format!("cannot {action} the ledger in {}", self.dir.display())
    }

    pub(super) fn lock(&self, wait: Duration) -> io::Result<Option<File>> {
        let file = disk::open_to_append(&self.dir.join("lock"))?;
        let (began, mut pause) = (Instant::now(), Duration::from_micros(50));
        while !platform::try_lock(&file, Lock::Exclusive)? {
            if began.elapsed() > wait {
                return Ok(None);
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(4));
        }
        Ok(Some(file))
    }

    fn transaction(&self, lock: Option<File>) -> Result<Transaction<'_>> {
        let spool = Spool::in_project(&self.dir);
        let saved = Saved::in_project(&self.dir);
        if lock.is_some() && !self.journal_reaches(saved.checkpoint()) {
            // Loading works without saved views, and the commit reports a disk that cannot be written.
            let _ = saved.rebuild(&self.journal());
        }
        let state = self.load(&spool).with_context(|| self.failure("read"))?;
        Ok(Transaction {
            ledger: self,
            spooled_bytes: state.pending.bytes().len(),
            state,
            spool,
            lock,
            sync: false,
            is_appended: false,
        })
    }

    fn journal_reaches(&self, checkpoint: Option<Position>) -> bool {
        checkpoint.is_some_and(|Position { segment, offset }| {
            offset
                <= self
                    .journal()
                    .segment_path(segment)
                    .metadata()
                    .map_or(0, |meta| meta.len())
        })
    }

    fn load(&self, spool: &Spool) -> io::Result<State> {
        let (saved, journal) = (Saved::in_project(&self.dir), self.journal());
        let checkpoint = saved.checkpoint().unwrap_or(Position::START);
        let tail = match journal
            .chunks(checkpoint)
            .collect::<io::Result<Vec<Chunk>>>()
        {
            // A power cut took the journal's end. The saved views still know what it held.
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Vec::new(),
            other => other?,
        };
        let mut end = tail.last().map_or(checkpoint, Chunk::end);
        let mut pending = Vec::new();
        if end.is_segment_full() {
            end = end.next_segment();
        } else if tail.last().is_some_and(|chunk| chunk.complete_end() != end) {
            pending.push(b'\n');
        }
        // A holder may have died between appending a batch and removing it.
        let is_new = |batch: &Vec<u8>| {
            tail.iter()
                .all(|chunk| memmem::find(chunk.bytes(), batch).is_none())
        };
        pending.extend(spool.batches().filter(is_new).flatten());
        Ok(State {
            saved,
            journal,
            checkpoint,
            tail,
            pending: Chunk::new(end, pending),
            found_damage: Cell::new(false),
        })
    }
}

/// The state, plus records that are appended together. Views include what was pushed.
pub struct Transaction<'a> {
    ledger: &'a Ledger,
    state: State,
    spool: Spool,
    spooled_bytes: usize,
    lock: Option<File>,
    sync: bool,
    is_appended: bool,
}

impl Deref for Transaction<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl Transaction<'_> {
    pub fn push(&mut self, record: Record) {
        self.state.pending.push(record);
    }

    /// Makes the commit wait until its records have reached the disk.
    pub fn sync_on_commit(&mut self) {
        self.sync = true;
    }

    pub fn commit(self) -> Result<()> {
        self.finish().1
    }

    /// Commits, and hands the state on for reading without the lock.
    pub fn finish(mut self) -> (State, Result<()>) {
        let written = if self.ledger.is_writable() {
            self.write()
        } else {
            Ok(())
        };
        // The pushed records now have their places, by which a saved view knows that it has them.
        if written.is_ok() && self.is_appended {
            let pending = Chunk::new(self.state.pending.end(), Vec::new());
            self.state
                .tail
                .push(std::mem::replace(&mut self.state.pending, pending));
        }
        (
            self.state,
            written.with_context(|| self.ledger.failure("write")),
        )
    }

    fn write(&mut self) -> io::Result<()> {
        let State {
            saved,
            journal,
            checkpoint,
            tail,
            pending,
            found_damage,
        } = &self.state;
        let own = &pending.bytes()[self.spooled_bytes..];
        if self.lock.is_none() {
            return if own.is_empty() {
                Ok(())
            } else {
                self.spool.add(own)
            };
        }
        let mut appended = None;
        if !own.is_empty() || !self.spool.is_empty() {
            appended = Some(journal.append(pending.start().segment, pending.bytes())?);
            self.spool.clear()?;
        }
        let tail_bytes = tail
            .iter()
            .chain([pending])
            .map(|chunk| chunk.bytes().len())
            .sum::<usize>();
        if found_damage.get() {
            saved.rebuild(journal)?;
        } else if tail_bytes > TAIL_BYTES && appended.is_some() {
            // Read again, so that the views are folded from exactly what a rebuild would read.
            saved
                .catch_up(journal, *checkpoint)
                .or_else(|error| match error.kind() {
                    ErrorKind::InvalidData => saved.rebuild(journal),
                    _ => Err(error),
                })?;
        }
        (self.lock, self.is_appended) = (None, appended.is_some());
        appended
            .filter(|_| self.sync)
            .map_or(Ok(()), |file| file.sync_data())
    }
}
