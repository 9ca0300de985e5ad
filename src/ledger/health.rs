//! Checking a ledger against its journal, and rewriting it.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::journal::{Line, Position};
use super::spool::Spool;
use super::state::{Saved, State, fold_all};
use super::views::{self, Visitor};
use super::{Body, Ledger, Record, View};
use crate::util::platform::{self, Lock};
use crate::util::{disk, fingerprint};

#[derive(Debug, Default, Serialize)]
pub struct Health {
    pub records: usize,
    pub journal_bytes: u64,
    /// Each as `file:line`.
    pub damaged_lines: Vec<String>,
    /// Records from a newer hookledger, which this one skips.
    pub newer_records: usize,
    pub state_is_wrong: bool,
    pub spooled_batches: usize,
    pub lock_is_stuck: bool,
}

/// What [`Ledger::rewrite`] does with a line.
pub enum Rewrite {
    Keep,
    Drop,
    Replace(Box<Record>),
}

impl Ledger {
    /// Reads the whole journal, and writes nothing.
    pub fn health(&self) -> Result<Health> {
        let mut health = Health {
            spooled_batches: Spool::in_project(self.dir()).batches().count(),
            lock_is_stuck: self.lock_is_stuck(),
            ..Health::default()
        };
        let state = self.read()?;
        let mut refolds = Refolds(Vec::new());
        views::visit_all(&mut refolds)?;
        for segment in state.journal.segments() {
            let Some(chunk) = state.journal.chunk(Position { segment, offset: 0 })? else {
                continue;
            };
            health.journal_bytes += chunk.end().offset;
            for (index, line) in chunk.lines().enumerate() {
                match line.record() {
                    Some(Record {
                        body: Body::Unknown,
                        ..
                    }) => health.newer_records += 1,
                    Some(_) => health.records += 1,
                    None if is_newer(line) => health.newer_records += 1,
                    None => {
                        let file = state.journal.segment_path(segment);
                        health
                            .damaged_lines
                            .push(format!("{}:{}", file.display(), index + 1));
                    }
                }
            }
            let chunks = [chunk];
            refolds
                .0
                .iter_mut()
                .try_for_each(|refold| refold.fold(&chunks))?;
        }
        // Others may have written meanwhile, and then the two are not comparable.
        let is_comparable = health.spooled_batches == 0 && self.read()?.end() == state.end();
        let differs = refolds.0.iter().any(|refold| refold.differs(&state));
        health.state_is_wrong = state.found_damage.get() || (is_comparable && differs);
        Ok(health)
    }

    fn lock_is_stuck(&self) -> bool {
        let Ok((file, _)) = disk::open_regular(&self.dir().join("lock")) else {
            return false;
        };
        (0..200).all(|attempt| {
            std::thread::sleep(Duration::from_millis(attempt.min(5)));
            platform::try_lock(&file, Lock::Shared).is_ok_and(|taken| !taken)
        })
    }

    /// Moves damaged lines to `damaged.txt`, and rebuilds the state.
    pub fn repair(&self) -> Result<()> {
        let mut damaged = Vec::new();
        self.rewrite(|line| {
            if line.record().is_some() || is_newer(line) {
                return Rewrite::Keep;
            }
            damaged.extend([line.bytes, b"\n"].concat());
            Rewrite::Drop
        })?;
        if !damaged.is_empty() {
            io::Write::write_all(
                &mut disk::open_to_append(&self.dir().join("damaged.txt"))?,
                &damaged,
            )?;
        }
        Ok(())
    }

    /// Passes every line through `decide`, under the lock, and rebuilds the state.
    pub fn rewrite(&self, mut decide: impl FnMut(Line<'_>) -> Rewrite) -> Result<()> {
        self.begin_exclusive()?.commit()?;
        let _lock = self.begin_exclusive()?;
        let (journal, saved) = (self.journal(), Saved::in_project(self.dir()));
        saved.discard()?;
        for chunk in journal.chunks_backwards() {
            let chunk = chunk?;
            let mut kept = Vec::new();
            for line in chunk.lines() {
                match decide(line) {
                    Rewrite::Keep => kept.extend(line.bytes),
                    Rewrite::Replace(record) => serde_json::to_writer(&mut kept, &record)?,
                    Rewrite::Drop => continue,
                }
                kept.push(b'\n');
            }
            if kept != chunk.bytes() {
                disk::write_private(&journal.segment_path(chunk.start().segment), &kept)?;
            }
        }
        Ok(saved.rebuild(&journal)?)
    }
}

fn is_newer(line: Line<'_>) -> bool {
    let json = serde_json::from_slice::<serde_json::Value>(line.bytes).unwrap_or_default();
    json["v"]
        .as_u64()
        .is_some_and(|version| version > super::schema::FORMAT.into())
}

/// All views of one type, folded from nothing.
trait Refold {
    fn fold(&mut self, chunks: &[super::journal::Chunk]) -> io::Result<()>;
    fn differs(&self, state: &State) -> bool;
}

impl<V: View> Refold for HashMap<V::Key, (Position, V)> {
    fn fold(&mut self, chunks: &[super::journal::Chunk]) -> io::Result<()> {
        fold_all(chunks, self, |_| Ok((Position::START, V::default())))
    }

    fn differs(&self, state: &State) -> bool {
        self.iter()
            .any(|(key, (_, view))| fingerprint(view) != fingerprint(&state.view::<V>(key)))
    }
}

struct Refolds(Vec<Box<dyn Refold>>);

impl Visitor for Refolds {
    fn visit<V: View>(&mut self) -> io::Result<()> {
        self.0
            .push(Box::new(HashMap::<V::Key, (Position, V)>::new()));
        Ok(())
    }
}
