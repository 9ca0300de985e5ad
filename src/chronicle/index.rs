//! Opens the index. It holds nothing of its own, so a damaged or outdated one is rebuilt.
//!
//! It has a rollback journal, because a closed WAL database does not open inside Codex's sandbox.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use rusqlite::ErrorCode;

use super::database::{Database, VERSION};
use super::session::PastSession;
use super::{past, refresh};
use crate::ledger::Home;
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::platform::{Lock, try_lock};
use crate::util::time::Timestamp;

const LOCK_RETRY: Duration = Duration::from_millis(20);

pub struct Chronicle {
    pub(super) database: Database,
    pub home: Home,
    /// Set if the index could not be brought up to date: when it last was.
    pub stale_since: Option<Timestamp>,
    /// A message for each file that could not be read.
    pub problems: Vec<String>,
}

impl Chronicle {
    /// Brings the index up to date, after waiting for any other run. `progress` is given the bytes
    /// read and the bytes to read.
    pub fn open(home: &Home, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        // Inside a sandbox nothing in the home can be opened for writing.
        let Ok(lock) = disk::open_to_append(&lock_path(home)) else {
            return Self::without_refresh(home);
        };

        while !try_lock(&lock, Lock::Exclusive)? {
            progress(0, 0);
            std::thread::sleep(LOCK_RETRY);
        }
        Self::refreshed(home, &lock, progress)
    }

    /// For an agent's call, which can wait neither for another run nor for a first indexing.
    pub fn open_quickly(home: &Home) -> Result<Self> {
        if let Ok(lock) = disk::open_to_append(&lock_path(home))
            && database_path(home).exists()
            && try_lock(&lock, Lock::Exclusive)?
        {
            return Self::refreshed(home, &lock, &|_, _| {});
        }
        Self::without_refresh(home)
    }

    /// Runs `query`, and once more on a new index if it finds this one damaged.
    pub fn with<T>(
        home: &Home,
        progress: &dyn Fn(u64, u64),
        mut query: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        let result = Self::open(home, progress).and_then(|chronicle| query(&chronicle));
        if !result.as_ref().is_err_and(is_damage) {
            return result;
        }

        std::fs::remove_file(database_path(home))
            .context("the index is damaged, and cannot be rebuilt from here")?;
        query(&Self::open(home, progress)?)
    }

    fn refreshed(home: &Home, lock: &File, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        // SQLite would make the file readable by others.
        let path = database_path(home);
        if !path.exists() {
            disk::open_to_append(&path)?;
        }
        let database = Database::open_to_write(&path)?;

        let began = SystemTime::now();
        let problems = refresh::run(&database, home, progress)
            .with_context(|| format!("cannot update {}", friendly(&path)))?;
        lock.set_modified(began)?;

        Ok(Self {
            database,
            home: home.clone(),
            stale_since: None,
            problems,
        })
    }

    fn without_refresh(home: &Home) -> Result<Self> {
        let path = database_path(home);
        let last_refresh = lock_path(home).metadata().and_then(|lock| lock.modified());
        let last_refresh = match last_refresh {
            Ok(time) if path.exists() => time,
            _ => bail!(
                "there is no index yet, and none can be written from here; \
                 run `hookledger sessions` once outside the sandbox"
            ),
        };

        Ok(Self {
            database: Database::open_to_read(&path)?,
            home: home.clone(),
            stale_since: Some(last_refresh.into()),
            problems: Vec::new(),
        })
    }

    /// The sessions of a project, or of all, the latest first.
    pub fn sessions(&self, project: Option<&Path>) -> Result<Vec<PastSession>> {
        self.database.sessions(&self.home, project)
    }
}

fn database_path(home: &Home) -> PathBuf {
    past::chronicle_dir(home).join(format!("index-{VERSION}.sqlite"))
}

/// The time at which this file was modified is when the last refresh began.
fn lock_path(home: &Home) -> PathBuf {
    past::chronicle_dir(home).join("lock")
}

fn is_damage(error: &anyhow::Error) -> bool {
    let code = error
        .downcast_ref::<rusqlite::Error>()
        .and_then(rusqlite::Error::sqlite_error_code);
    matches!(
        code,
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}
