//! Brings the index up to date: threads read only new bytes, and one writer stores them.

use std::collections::{BTreeSet, HashMap};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::Result;

use super::batch::{Batch, BatchReader, Resume};
use super::database::{Database, StampedFile};
use super::forgotten::Exclusions;
use super::past;
use super::sources::{self, Root, SourceFile};
use crate::ledger::Home;
use crate::project::moves;
use crate::util::parallel;
use crate::util::path::friendly;

const COMMIT_BYTES: u64 = 192 << 20;
/// The one writer cannot keep up with more.
const MAX_READERS: usize = 4;
const MAX_QUEUED_BATCHES: usize = 8;

/// A file that is new or has changed.
struct Pending {
    source: SourceFile,
    /// It is boxed because a first run has tens of thousands of files, and none has one.
    resume: Option<Box<Resume>>,
}

impl Pending {
    fn unread_bytes(&self) -> u64 {
        let resume = self.resume.as_ref();
        let read = resume.map_or(0, |resume| resume.reader.offset);
        self.source.size.saturating_sub(read)
    }
}

struct Refresh<'a> {
    database: &'a Database,
    home: &'a Home,
    /// Is given the bytes read and the bytes to read.
    progress: &'a dyn Fn(u64, u64),
    changed_projects: BTreeSet<PathBuf>,
}

/// Returns a message for each file that could not be read.
pub(super) fn run(
    database: &Database,
    home: &Home,
    progress: &dyn Fn(u64, u64),
) -> Result<Vec<String>> {
    let exclusions = Exclusions::load(home)?;
    let mut refresh = Refresh {
        database,
        home,
        progress,
        changed_projects: BTreeSet::new(),
    };

    database.0.execute_batch("BEGIN")?;
    refresh.apply_exclusions(&exclusions)?;
    refresh.apply_moves()?;
    let pending = refresh.compare_with_disk()?;
    let problems = refresh.read_and_store(&pending, &exclusions)?;

    for project in &refresh.changed_projects {
        past::save(home, project, &database.sessions(home, Some(project))?)?;
    }
    database.0.execute_batch("COMMIT")?;
    Ok(problems)
}

impl Refresh<'_> {
    /// Removes the files whose exclusion has changed, so that they are read again.
    fn apply_exclusions(&mut self, exclusions: &Exclusions) -> Result<()> {
        let have_changed = self.database.set_meta("exclusions", &exclusions.key())?;
        if !have_changed {
            return Ok(());
        }

        for was_hidden in [false, true] {
            for file in self.database.files_where("hidden = ?", [was_hidden])? {
                let session = file.session;
                let is_forgotten = |path: &String| exclusions.forgotten.covers_file(&session, path);
                let has_forgotten_file = session.info.files.iter().any(is_forgotten);

                if exclusions.hide(&session) != was_hidden || has_forgotten_file {
                    self.database.remove_file(file.id)?;
                    self.changed_projects.insert(session.place.project);
                }
            }
        }
        self.database.purge_removed_words()
    }

    /// Removes the files of projects that have moved, so that they are read again and placed anew.
    fn apply_moves(&mut self) -> Result<()> {
        let moves = moves::all(self.home);
        if moves.is_empty() || !self.database.set_meta("moves", &moves.len())? {
            return Ok(());
        }
        for moved in moves {
            let root = moved.from.to_string_lossy();
            for file in self
                .database
                .files_where("project = ?1 OR instr(project, ?1 || '/') = 1", [root])?
            {
                self.database.remove_file(file.id)?;
                self.changed_projects.insert(file.session.place.project);
            }
        }
        Ok(())
    }

    /// The directories to search, with those of earlier runs: Codex does not pass `CODEX_HOME` to
    /// its MCP servers.
    fn roots(&self) -> Result<Vec<Root>> {
        let mut candidates: Vec<Root> = Vec::new();
        if let Some(bytes) = self.database.meta("roots")? {
            // If the list cannot be decoded, each directory comes back when a run names it.
            candidates = postcard::from_bytes(&bytes).unwrap_or_default();
            // The summaries move with the home, so their earlier directory does not count.
            candidates.retain(|(host, _)| host.is_some());
        }
        candidates.extend(sources::roots(self.home));

        let mut existing = BTreeSet::new();
        for (host, dir) in candidates {
            if let Ok(dir) = dir.canonicalize() {
                existing.insert((host, dir));
            }
        }

        let roots = Vec::from_iter(existing);
        self.database.set_meta("roots", &roots)?;
        Ok(roots)
    }

    /// Removes the files that are gone, and returns those that must be read.
    fn compare_with_disk(&mut self) -> Result<Vec<Pending>> {
        let roots = self.roots()?;
        let (indexed, on_disk) = std::thread::scope(|scope| {
            let finder = scope.spawn(|| sources::find(&roots));
            let indexed = self.database.stamps();
            let on_disk = finder.join().unwrap_or_else(|panic| resume_unwind(panic));
            (indexed, on_disk)
        });
        let mut unmatched: HashMap<String, StampedFile> = indexed?;

        let mut pending = Vec::new();
        for source in on_disk {
            let resume = match unmatched.remove(&source.path) {
                Some(file) if file.stamp == source.stamp => continue,
                // A summary or a hidden session has no reader's state, and is read from the start.
                Some(file) => postcard::from_bytes(&self.database.resume_of(file.id)?).ok(),
                None => None,
            };
            pending.push(Pending { source, resume });
        }

        for gone in unmatched.into_values() {
            if let Some(session) = self.database.session_in(gone.id)? {
                self.changed_projects.insert(session.place.project);
            }
            self.database.remove_file(gone.id)?;
        }

        // The oldest go first, so that later rows are later in time.
        pending.sort_by(|one, other| {
            let by_time = one.source.modified.cmp(&other.source.modified);
            by_time.then_with(|| one.source.path.cmp(&other.source.path))
        });
        Ok(pending)
    }

    fn read_and_store(
        &mut self,
        pending: &[Pending],
        exclusions: &Exclusions,
    ) -> Result<Vec<String>> {
        let total_bytes = pending.iter().map(Pending::unread_bytes).sum();
        let (sender, batches) = sync_channel(MAX_QUEUED_BATCHES);
        let reader = BatchReader {
            home: self.home,
            exclusions,
            sender,
        };

        std::thread::scope(|scope| {
            let readers = scope.spawn(move || read_all(&reader, pending));
            self.store_all(batches, total_bytes)?;
            Ok(readers.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    fn store_all(&mut self, batches: Receiver<Batch<'_>>, total_bytes: u64) -> Result<()> {
        let mut stored_bytes = 0;
        let mut committed_bytes = 0;
        for batch in batches {
            self.database.store(&batch)?;
            self.changed_projects.insert(batch.session.place.project);

            // A file can grow while it is read.
            stored_bytes += batch.bytes;
            (self.progress)(stored_bytes.min(total_bytes), total_bytes);

            if stored_bytes - committed_bytes > COMMIT_BYTES {
                self.database.0.execute_batch("COMMIT; BEGIN")?;
                committed_bytes = stored_bytes;
            }
        }
        Ok(())
    }
}

/// Returns a message for each file that could not be read.
fn read_all<'a>(reader: &BatchReader<'a>, pending: &'a [Pending]) -> Vec<String> {
    let threads = parallel::cores().min(MAX_READERS);
    let problems = parallel::map(pending, threads, |Pending { source, resume }| {
        let error = reader.read(source, resume.as_deref()).err()?;
        let path = friendly(Path::new(&source.path));
        Some(format!("cannot read {path}: {error:#}"))
    });
    problems.into_iter().flatten().collect()
}
