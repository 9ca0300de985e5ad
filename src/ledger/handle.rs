//! The ledger of one project: where it is, and how it may be used.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::journal::Journal;
use super::state::State;
use super::view_kind::ViewKind;
use crate::util::deadline::Deadline;
use crate::util::disk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    ReadWrite,
    /// Transactions work in memory and nothing reaches the disk.
    ReadOnly,
}

/// How this process uses every ledger that it opens.
#[derive(Clone, Copy, Debug)]
pub(super) struct LedgerOptions {
    pub access: Access,
    pub views: &'static [ViewKind],
    pub deadline: Deadline,
}

/// The ledger of one project.
#[derive(Clone, Debug)]
pub struct Ledger {
    pub(super) dir: PathBuf,
    pub(super) options: LedgerOptions,
}

impl Ledger {
    /// The current state. This takes no lock and writes nothing.
    pub fn read(&self) -> Result<State> {
        State::read(&self.dir, self.options.deadline).with_context(|| self.cannot("read"))
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn exists(&self) -> bool {
        self.dir.exists()
    }

    /// Whether this process means to write.
    pub(crate) fn is_writable(&self) -> bool {
        self.options.access == Access::ReadWrite
    }

    /// Whether the system lets it write, which it does not inside an agent's sandbox.
    pub(crate) fn accepts_writes(&self) -> bool {
        disk::open_to_append(&self.journal_lock()).is_ok()
    }

    pub(crate) fn journal(&self) -> Journal {
        Journal::in_project(&self.dir)
    }

    /// Held for the moment of an append.
    pub(crate) fn journal_lock(&self) -> PathBuf {
        self.dir.join("lock")
    }

    /// Held while views are saved. No hook ever waits for it.
    pub(super) fn checkpoint_lock(&self) -> PathBuf {
        self.dir.join("checkpoint.lock")
    }

    pub(super) fn cannot(&self, verb: &str) -> String {
        format!("cannot {verb} the ledger in {}", self.dir.display())
    }
}
