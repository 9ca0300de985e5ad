//! Removing old versions. The hooks do this now and then, so nobody has to run `gc`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use crate::changes::{Files, Snapshot};
use crate::ledger::{Body, Home, Ledger, Record};
use crate::project::Project;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::time::Timestamp;
use crate::worktree::{StoredVersion, VersionId, Versions, forget_scans};

const INTERVAL: Duration = Duration::from_hours(6);
/// Expiry is also due once a project has kept this fraction of the size limit since the last one.
const GROWTH_DIVISOR: u64 = 16;
/// A version this young may belong to a scan that has not recorded it yet.
const GRACE: Duration = Duration::from_secs(15);
/// A temporary file this old was left by a process that was killed.
const LEFTOVER_AGE: Duration = Duration::from_hours(1);
/// A session that is resumed after this long finds its project from its directory again.
const LINK_AGE: Duration = Duration::from_hours(30 * 24);
/// A call that keeps a file this large, or this many files, may fill the store in mid-turn.
const LARGE_FILE_BYTES: u64 = 1 << 20;
const MANY_FILES: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Expired {
    pub removed_versions: usize,
    pub removed_bytes: u64,
    pub kept_versions: usize,
    pub kept_bytes: u64,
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
        expire(&project.home, settings, now)?;
    }
    Ok(())
}

/// Applies the limits on age and size to the versions of every project.
/// A hook that runs out of time leaves the rest for the next expiry.
pub fn expire(home: &Home, settings: &Settings, now: Timestamp) -> Result<Expired> {
    let ledgers = home.ledgers();
    let store_of = |ledger: &Ledger| Versions::in_project(ledger.dir(), home.is_writable());
    let stores: Vec<Versions> = ledgers.iter().map(store_of).collect();

    let mut expired = Expired::default();
    let mut removable: Vec<(&Versions, StoredVersion)> = Vec::new();
    for (ledger, store) in ledgers.iter().zip(&stores) {
        if home.deadline().has_passed() {
            return Ok(expired);
        }
        // A ledger that cannot be read keeps all its versions, since any may be in use.
        let Ok(in_use) = versions_in_use(ledger, store, now) else {
            continue;
        };
        for version in store.all() {
            expired.kept_versions += 1;
            expired.kept_bytes += version.size;
            if !in_use.contains(&version.id) && now.since(version.last_used) > GRACE {
                removable.push((store, version));
            }
        }
    }

    // Those past the age limit go first, and discarded work last.
    let is_old =
        |version: &StoredVersion| now.since(version.last_used) > settings.version_age_limit();
    removable
        .sort_by_key(|(_, version)| (!is_old(version), version.was_discarded, version.last_used));
    // What is still uncommitted cannot go, so it does not count against the size limit.
    let mut removable_bytes: u64 = removable.iter().map(|(_, version)| version.size).sum();
    for (store, version) in removable {
        let must_go = is_old(&version) || removable_bytes > settings.version_bytes_limit();
        if !must_go || home.deadline().has_passed() {
            break;
        }
        if home.is_writable() {
            store.remove(version.id)?;
        }
        removable_bytes -= version.size;
        expired.kept_versions -= 1;
        expired.kept_bytes -= version.size;
        expired.removed_versions += 1;
        expired.removed_bytes += version.size;
    }

    if home.is_writable() {
        for ledger in &ledgers {
            remove_old_files(
                &ledger.dir().join("versions"),
                disk::TEMPORARY_PREFIX,
                LEFTOVER_AGE,
                now,
            );
        }
        remove_old_files(&home.links_dir(), "", LINK_AGE, now);
    }
    Ok(expired)
}

/// The versions of what is still uncommitted, which never expire.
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
