//! Removing old versions and backups. The hooks do this now and then, so nobody has to run `gc`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::eviction::{Evictable, StoreLimits, to_evict};
use crate::changes::{Files, Snapshot};
use crate::ledger::{Body, Home, Ledger, Record};
use crate::project::Project;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::time::Timestamp;
use crate::worktree::backup::{Backup, Backups};
use crate::worktree::{Stat, VersionId, Versions, Worth, forget_scans};

const INTERVAL: Duration = Duration::from_hours(6);
/// Expiry is also due once a project has kept this fraction of the size limit since the last one.
const GROWTH_DIVISOR: u64 = 16;
/// A version this young may belong to a scan that has not recorded it yet.
const GRACE: Duration = Duration::from_secs(15);
/// A temporary file this old was left by a process that was killed.
const LEFTOVER_AGE: Duration = Duration::from_hours(1);
/// A session that is resumed after this long finds its project from its directory again.
const LINK_AGE: Duration = Duration::from_hours(30 * 24);
/// A hook leaves a backup this young alone while the disk has room, however large it is. Its files
/// took that space before their delete too.
const BACKUP_GRACE: Duration = Duration::from_hours(24);
/// A backup that is still open after this long belongs to a session that was killed.
const OPEN_BACKUP_AGE: Duration = Duration::from_hours(6);
/// A call that keeps a file this large, or this many files, may fill the store in mid-turn.
const LARGE_FILE_BYTES: u64 = 1 << 20;
const MANY_FILES: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Expired {
    pub removed_versions: usize,
    pub removed_bytes: u64,
    pub kept_versions: usize,
    pub kept_bytes: u64,
    /// The bytes of backups are counted with those of versions.
    pub removed_backups: usize,
    pub kept_backups: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Hook,
    /// A person has asked for the space.
    Command,
}

/// A version or a backup on disk.
enum Stored<'a> {
    Version(&'a Versions, VersionId),
    Backup(Box<Backup>),
}

/// All that may be removed. Each of `stored` is described by the same position in `evictable`.
#[derive(Default)]
struct Candidates<'a> {
    stored: Vec<Stored<'a>>,
    evictable: Vec<Evictable>,
}

impl<'a> Candidates<'a> {
    fn push(&mut self, stored: Stored<'a>, evictable: Evictable) {
        self.stored.push(stored);
        self.evictable.push(evictable);
    }
}

/// Expires if backups have grown by a lot since that was last done. `bytes` is the size of one that
/// has just been settled.
pub fn expire_after_backup(project: &Project, bytes: u64, settings: &Settings) -> Result<()> {
    if bytes < LARGE_FILE_BYTES {
        return Ok(());
    }
    let stamp = project.ledger.dir().join("backed-up");
    // If the count is lost, expiry only comes a little later.
    let mut growth = bytes + disk::load_cache::<u64>(&stamp).ok().flatten().unwrap_or(0);
    if growth > settings.version_bytes_limit() / GROWTH_DIVISOR {
        growth = 0;
        expire(&project.home, settings, Occasion::Hook, Timestamp::now())?;
    }
    Ok(disk::save_cache(&stamp, &growth)?)
}

/// As [`expire_if_due`], but only if taking `snapshot` kept a lot.
pub fn expire_after_growth(snapshot: &Snapshot<'_>, settings: &Settings) -> Result<()> {
    let mut kept = snapshot.edits.iter().filter_map(|found| found.edit.after);
    if snapshot.edits.len() > MANY_FILES || kept.any(|content| content.size > LARGE_FILE_BYTES) {
        expire_if_due(snapshot.project, snapshot.files.bytes_kept, settings)?;
    }
    Ok(())
}

/// Expires if this project has not done so for some hours, or has kept a lot since.
/// `bytes_kept` is the size of all versions that it has ever kept.
pub fn expire_if_due(project: &Project, bytes_kept: u64, settings: &Settings) -> Result<()> {
    let stamp = project.ledger.dir().join("expired");
    let now = Timestamp::now();
    let is_due = match disk::load_cache::<(Timestamp, u64)>(&stamp) {
        Ok(Some((last, bytes_then))) => {
            // The distance is taken either way round, in case the clock was set back.
            now.since(last).max(last.since(now)) > INTERVAL
                || bytes_kept.abs_diff(bytes_then) > settings.version_bytes_limit() / GROWTH_DIVISOR
        }
        Ok(None) | Err(_) => true,
    };
    if is_due && project.ledger.is_writable() {
        disk::save_cache(&stamp, &(now, bytes_kept))?;
        expire(&project.home, settings, Occasion::Hook, now)?;
    }
    Ok(())
}

/// Applies the limits on age and size to the versions and backups of every project.
/// A hook that runs out of time leaves the rest for the next expiry.
pub fn expire(
    home: &Home,
    settings: &Settings,
    occasion: Occasion,
    now: Timestamp,
) -> Result<Expired> {
    let ledgers = home.ledgers();
    let store_of = |ledger: &Ledger| Versions::in_project(ledger.dir(), home.is_writable());
    let stores: Vec<Versions> = ledgers.iter().map(store_of).collect();

    let mut expired = Expired::default();
    let mut candidates = Candidates::default();
    for (ledger, store) in ledgers.iter().zip(&stores) {
        if home.deadline().has_passed() {
            return Ok(expired);
        }
        let has_room = store.room().is_ok_and(|room| room > 0);
        let spares_deletes = occasion == Occasion::Hook && has_room;
        add_backups(ledger, spares_deletes, now, &mut candidates, &mut expired)?;
        add_versions(ledger, store, now, &mut candidates, &mut expired);
    }

    // What is still uncommitted cannot go, so it does not count against the size limit.
    let limits = StoreLimits {
        bytes: settings.version_bytes_limit(),
        age: settings.version_age_limit(),
    };
    for position in to_evict(&candidates.evictable, &limits) {
        if home.deadline().has_passed() {
            break;
        }
        let stored = &candidates.stored[position];
        if home.is_writable() {
            match stored {
                Stored::Version(store, id) => store.remove(*id)?,
                Stored::Backup(backup) => backup.remove()?,
            }
        }
        expired.count_removal(stored, candidates.evictable[position].bytes);
    }

    if home.is_writable() {
        for ledger in &ledgers {
            remove_old_files(
                &ledger.dir().join("versions"),
                disk::TEMPORARY_PREFIX,
                LEFTOVER_AGE,
                now,
            );
            for dir in Backups::in_project(ledger.dir()).leftovers() {
                if Stat::of(&dir).is_some_and(|stat| now.since(stat.modified) > LEFTOVER_AGE) {
                    let _ = fs::remove_dir_all(dir);
                }
            }
        }
        remove_old_files(&home.links_dir(), "", LINK_AGE, now);
    }
    Ok(expired)
}

impl Expired {
    fn count_removal(&mut self, stored: &Stored<'_>, bytes: u64) {
        let (kept, removed) = match stored {
            Stored::Version(..) => (&mut self.kept_versions, &mut self.removed_versions),
            Stored::Backup(_) => (&mut self.kept_backups, &mut self.removed_backups),
        };
        *kept -= 1;
        *removed += 1;
        self.kept_bytes -= bytes;
        self.removed_bytes += bytes;
    }
}

fn add_versions<'a>(
    ledger: &Ledger,
    store: &'a Versions,
    now: Timestamp,
    candidates: &mut Candidates<'a>,
    expired: &mut Expired,
) {
    // A ledger that cannot be read keeps all its versions, since any may be in use.
    let Ok(in_use) = versions_in_use(ledger, store, now) else {
        return;
    };
    for version in store.all() {
        expired.kept_versions += 1;
        expired.kept_bytes += version.size;

        let age = now.since(version.last_used);
        if !in_use.contains(&version.id) && age > GRACE {
            let worth = version.worth;
            candidates.push(
                Stored::Version(store, version.id),
                Evictable {
                    bytes: version.size,
                    age,
                    worth,
                },
            );
        }
    }
}

/// With `spares_deletes`, a recent backup of deleted work stays. So does the largest of the other
/// recent ones, since a name such as `out` is all that says that it holds no work.
fn add_backups(
    ledger: &Ledger,
    spares_deletes: bool,
    now: Timestamp,
    candidates: &mut Candidates<'_>,
    expired: &mut Expired,
) -> Result<()> {
    let backups = Backups::in_project(ledger.dir());
    for backup in backups.all_open() {
        if ledger.is_writable() && now.since(backup.summary.at) > OPEN_BACKUP_AGE {
            backups.settle(backup)?;
        }
    }

    let all = backups.all();
    let is_young = |backup: &Backup| now.since(backup.summary.at) < BACKUP_GRACE;
    let doubtful = all
        .iter()
        .filter(|backup| is_young(backup) && backup.summary.worth != Worth::Discarded);
    let largest = doubtful
        .map(|backup| (backup.summary.bytes, backup.summary.at))
        .max();

    for backup in all {
        let summary = &backup.summary;
        expired.kept_backups += 1;
        expired.kept_bytes += summary.bytes;

        let worth = summary.worth;
        let age = now.since(summary.at);
        let is_largest = largest == Some((summary.bytes, summary.at));
        let is_spared =
            spares_deletes && is_young(&backup) && (worth == Worth::Discarded || is_largest);
        if !backup.is_open() && !is_spared {
            let evictable = Evictable {
                bytes: summary.bytes,
                age,
                worth,
            };
            candidates.push(Stored::Backup(Box::new(backup)), evictable);
        }
    }
    Ok(())
}

/// The versions of what is still in a worktree and not in git, which never expire.
fn versions_in_use(
    ledger: &Ledger,
    store: &Versions,
    now: Timestamp,
) -> Result<HashSet<VersionId>> {
    let state = ledger.read()?;
    let files: Files = state.view(&());
    state.ensure_complete()?;

    let mut in_use = HashSet::new();
    for (id, worktree) in &files.worktrees {
        let held: Vec<VersionId> = worktree.versions().map(|(_, version)| version).collect();

        // What a deleted worktree held was discarded with it, and begins to age now.
        if !id.root().exists() && ledger.is_writable() {
            for version in &held {
                store.mark_discarded(*version);
            }
            forget_scans(ledger.dir())?;
            let gone = Record::outside(
                now,
                Body::WorktreeGone {
                    worktree: id.clone(),
                },
            );
            ledger
                .update(|transaction| transaction.push(gone.clone()))?
                .or_fail()?;
        }
        in_use.extend(held);

        let of_clean_files = store.of_clean_files(id.root());
        let still_there = of_clean_files.into_iter().filter(|(_, file)| file.exists());
        in_use.extend(still_there.map(|(version, _)| version));
    }
    Ok(in_use)
}

/// This is tidying only, so a file that cannot be examined or removed is left for next time.
fn remove_old_files(dir: &Path, prefix: &str, age: Duration, now: Timestamp) {
    let Ok(entries) = dir.read_dir() else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && let Ok(modified) = entry.metadata().and_then(|metadata| metadata.modified())
            && now.since(modified.into()) > age
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
