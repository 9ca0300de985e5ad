//! Checking a ledger's journal, saved views and lock, for `doctor`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};

use super::chunk::{LineCondition, Position};
use super::handle::Ledger;
use super::lock;
use super::rewrite::Rewrite;
use super::saved::SavedViews;
use super::spool::Spool;
use super::view_kind::Verifier;
use crate::util::disk;

/// The views that this much of the journal's end concerns are folded again and compared. Folding
/// all of them would take memory in proportion to the history; the rest have their checksums.
const VERIFIED_BYTES: usize = 8 << 20;
const STUCK_AFTER: Duration = Duration::from_secs(1);
/// Of a file that is all damage, only the first lines are named.
const MAX_NAMED_LINES: usize = 10;

#[derive(Debug, Default)]
pub struct Health {
    pub records: usize,
    pub journal_bytes: u64,
    pub damaged_lines: usize,
    /// The first of them, each as `file:line`.
    pub first_damaged_lines: Vec<String>,
    /// Records from a newer hookledger, which this one skips.
    pub newer_records: usize,
    /// A saved view is missing or damaged, or is not what the journal gives.
    pub state_is_wrong: bool,
    /// How much of the journal the saved views lack, if that is enough to slow hooks down.
    pub state_lag_bytes: Option<u64>,
    pub spooled_batches: usize,
    pub lock_is_stuck: bool,
}

impl Ledger {
    /// Reads the whole journal, a chunk at a time, and writes nothing.
    pub(crate) fn health(&self) -> Result<Health> {
        self.examine().with_context(|| self.cannot("read"))
    }

    fn examine(&self) -> Result<Health> {
        let journal = self.journal();
        let saved = SavedViews::open(&self.dir);
        let checkpoint = saved
            .as_ref()
            .map_or(Position::START, |saved| saved.position);
        let mut health = Health {
            state_lag_bytes: self.state_lag()?,
            spooled_batches: Spool::read(&self.dir).len(),
            lock_is_stuck: lock::is_held(&self.journal_lock(), STUCK_AFTER)?,
            ..Health::default()
        };

        let mut verifiers = self.verifiers()?;
        let mut end = Position::START;
        let mut line_number = 0;
        for chunk in journal.chunks(Position::START) {
            let chunk = chunk?;
            if chunk.end().segment != end.segment {
                line_number = 0;
            }
            end = chunk.end();
            health.journal_bytes += chunk.bytes().len() as u64;
            for line in chunk.lines() {
                line_number += 1;
                health.count(line.condition(), || {
                    format!(
                        "{}:{line_number}",
                        journal.segment_path(end.segment).display()
                    )
                });
            }
            for verifier in &mut verifiers {
                verifier.fold(&chunk, checkpoint);
            }
        }

        if let Some(saved) = &saved {
            let agrees = verifiers.iter().all(|verifier| verifier.agrees_with(saved));
            health.state_is_wrong = checkpoint > end || !agrees;
        }
        Ok(health)
    }

    /// One for each type of view, with the recently changed views chosen.
    fn verifiers(&self) -> Result<Vec<Box<dyn Verifier>>> {
        let mut verifiers: Vec<_> = self
            .options
            .views
            .iter()
            .map(|kind| (kind.verifier)())
            .collect();
        let mut length = 0;
        self.journal().read_backwards(|chunk| {
            for verifier in &mut verifiers {
                verifier.choose(chunk);
            }
            length += chunk.bytes().len();
            length < VERIFIED_BYTES
        })?;
        Ok(verifiers)
    }

    /// Moves the damaged lines to `damaged.txt`, and rebuilds the state.
    pub(crate) fn set_damaged_lines_aside(&self) -> Result<()> {
        let mut aside = disk::open_to_append(&self.dir.join("damaged.txt"))?;
        self.rewrite(|line| {
            if line.condition() != LineCondition::Damaged {
                return Rewrite::Keep;
            }
            // A line that cannot be set aside stays in the journal, where `doctor` names it again.
            match aside.write_all(&[line.bytes, b"\n"].concat()) {
                Ok(()) => Rewrite::Drop,
                Err(_) => Rewrite::Keep,
            }
        })
    }
}

impl Health {
    fn count(&mut self, condition: LineCondition, place: impl FnOnce() -> String) {
        match condition {
            LineCondition::Sound => self.records += 1,
            LineCondition::Newer => self.newer_records += 1,
            LineCondition::Damaged => {
                self.damaged_lines += 1;
                if self.damaged_lines <= MAX_NAMED_LINES {
                    self.first_damaged_lines.push(place());
                }
            }
        }
    }
}
