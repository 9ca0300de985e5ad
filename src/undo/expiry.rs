//! Removing old versions. The hooks do this now and then, so nobody has to run `gc`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use crate::changes::Files;
use crate::ledger::{Body, Home, Ledger, Record, SessionId};
use crate::project::Project;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::time::Timestamp;
use crate::worktree::{VersionId, Versions, forget_scans};

const INTERVAL: Duration = Duration::from_hours(6);
/// A version this young may belong to a scan that has not recorded it yet.
const GRACE: Duration = Duration::from_secs(15);
const LEFTOVER_AGE: Duration = Duration::from_hours(1);
/// A session resumed after this long finds its project from its directory again.
const LINK_AGE: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Default, Serialize)]
pub struct Expired {
    pub removed_versions: usize,
    pub removed_bytes: u64,
    pub kept_versions: usize,
    pub kept_bytes: u64,
}

/// Expires if this project has not done so for some hours, or has since kept a sixteenth of the limit.
pub fn expire_if_due(project: &Project, bytes_kept: u64, settings: &Settings) -> Result<()> {
    let (stamp, now) = (project.ledger.dir().join("expired"), Timestamp::now());
    let last: Option<(Timestamp, u64)> = disk::load_cache(&stamp).ok().flatten();
    let is_due = last.is_none_or(|(at, bytes)| {
        now.since(at).max(at.since(now)) > INTERVAL
            || bytes_kept.abs_diff(bytes) > settings.version_bytes_limit() / 16
    });
    if is_due && project.ledger.is_writable() {
        disk::save_cache(&stamp, &(now, bytes_kept))?;
        expire(&project.home, settings, now)?;
    }
    Ok(())
}

/// The versions of what is still uncommitted, which never expire.
fn in_use(ledger: &Ledger, now: Timestamp) -> Result<HashSet<VersionId>> {
    let files: Files = ledger.read()?.view(&());
    let mut in_use = HashSet::new();
    for (id, worktree) in &files.worktrees {
        let contents = worktree
            .uncommitted
            .values()
            .filter_map(|file| file.content)
            .chain(worktree.staged_only.values().copied());
        let held: Vec<VersionId> = contents.filter_map(|content| content.version()).collect();
        if !id.root().exists() && ledger.is_writable() {
            // What a deleted worktree held was discarded with it, and ages from now.
            let versions = Versions::in_project(ledger.dir(), true);
            held.iter()
                .for_each(|version| versions.mark_discarded(*version));
            forget_scans(ledger.dir())?;
            let mut transaction = ledger.begin()?;
            transaction.push(Record::new(
                now,
                SessionId::outside().into(),
                Body::WorktreeGone {
                    worktree: id.clone(),
                },
            ));
            transaction.commit()?;
        }
        in_use.extend(held);
    }
    Ok(in_use)
}

/// Applies the limits on age and size to the versions of every project.
pub fn expire(home: &Home, settings: &Settings, now: Timestamp) -> Result<Expired> {
    let ledgers = home.ledgers();
    let stores: Vec<Versions> = ledgers
        .iter()
        .map(|ledger| Versions::in_project(ledger.dir(), home.is_writable()))
        .collect();
    let (mut expired, mut candidates) = (Expired::default(), Vec::new());
    for (ledger, store) in ledgers.iter().zip(&stores) {
        // A ledger that cannot be read keeps all its versions.
        let Ok(in_use) = in_use(ledger, now) else {
            continue;
        };
        for version in store.all() {
            expired.kept_versions += 1;
            expired.kept_bytes += version.size;
            if !in_use.contains(&version.id) && now.since(version.last_used) > GRACE {
                candidates.push((store, version));
            }
        }
        if home.is_writable() {
            remove_old(
                &ledger.dir().join("versions"),
                disk::TEMPORARY_PREFIX,
                LEFTOVER_AGE,
                now,
            );
        }
    }
    let is_old = |last_used| now.since(last_used) > settings.version_age_limit();
    candidates.sort_by_key(|(_, version)| {
        (
            !is_old(version.last_used),
            version.was_discarded,
            version.last_used,
        )
    });
    // What is still uncommitted cannot go, so it must not push out all that can.
    let mut old_bytes: u64 = candidates.iter().map(|(_, version)| version.size).sum();
    for (store, version) in candidates {
        if !is_old(version.last_used) && old_bytes <= settings.version_bytes_limit() {
            break;
        }
        old_bytes -= version.size;
        if home.is_writable() {
            store.remove(version.id)?;
        }
        (expired.kept_versions, expired.kept_bytes) =
            (expired.kept_versions - 1, expired.kept_bytes - version.size);
        (expired.removed_versions, expired.removed_bytes) = (
            expired.removed_versions + 1,
            expired.removed_bytes + version.size,
        );
    }
    if home.is_writable() {
        remove_old(&home.links_dir(), "", LINK_AGE, now);
    }
    Ok(expired)
}

fn remove_old(dir: &Path, prefix: &str, age: Duration, now: Timestamp) {
    for entry in fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
    {
        if entry
            .metadata()
            .and_then(|meta| meta.modified())
            .is_ok_and(|modified| now.since(modified.into()) > age)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
