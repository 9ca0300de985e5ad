//! The SQLite index. It holds nothing of its own, and is rebuilt if it is damaged or of another version.
//!
//! It has a rollback journal, because a closed WAL database does not open inside Codex's sandbox.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{PastSession, refresh};
use crate::ledger::{Home, views};
use crate::settings::Settings;
use crate::util::disk;
use crate::util::path::friendly;
use crate::util::platform::{Lock, try_lock};
use crate::util::text::one_line;
use crate::util::time::Timestamp;

/// Raise it when the tables, a reader's saved state or what is indexed changes.
const VERSION: u32 = 1;
const SCHEMA: &str = "
    CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp INTEGER, project TEXT, hidden INTEGER, digest BLOB, resume BLOB);
    CREATE INDEX stamps ON files (path, stamp);
    CREATE INDEX projects ON files (project);
    CREATE TABLE items (id INTEGER PRIMARY KEY, file INTEGER, unsettled INTEGER, kind TEXT, at INTEGER, text TEXT);
    CREATE INDEX owners ON items (file, unsettled);
    CREATE VIRTUAL TABLE words USING fts5 (text, scope, content='', contentless_delete=1);
    INSERT INTO words (words, rank) VALUES ('hashsize', 16000000), ('automerge', 16), ('crisismerge', 64);
    CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB);";

pub struct Chronicle {
    pub(super) db: Connection,
    pub home: Home,
    /// Set if the index could not be brought up to date: when it last was.
    pub stale_since: Option<Timestamp>,
    /// Files that could not be read.
    pub problems: Vec<String>,
}

pub(super) fn dir(home: &Home) -> PathBuf {
    home.dir().join("chronicle")
}

fn database(home: &Home) -> PathBuf {
    dir(home).join(format!("index-{VERSION}.sqlite"))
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

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    let db = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(Duration::from_secs(30))?;
    Ok(db)
}

impl Chronicle {
    /// Brings the index up to date, after any other run. `progress` is given bytes read and bytes to read.
    pub fn open(home: &Home, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        let Ok(lock) = disk::open_to_append(&dir(home).join("lock")) else {
            return Self::as_it_is(home);
        };
        while !try_lock(&lock, Lock::Exclusive)? {
            progress(0, 0);
            std::thread::sleep(Duration::from_millis(20));
        }
        Self::refreshed(home, &lock, progress)
    }

    /// For an agent's call: never waits for another run or a first one.
    pub fn open_quickly(home: &Home) -> Result<Self> {
        match disk::open_to_append(&dir(home).join("lock")) {
            Ok(lock) if database(home).exists() && try_lock(&lock, Lock::Exclusive)? => {
                Self::refreshed(home, &lock, &|_, _| {})
            }
            _ => Self::as_it_is(home),
        }
    }

    /// Runs `query`, and once more on a new index if it finds this one damaged.
    pub fn with<T>(
        home: &Home,
        progress: &dyn Fn(u64, u64),
        mut query: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        match Self::open(home, progress).and_then(|chronicle| query(&chronicle)) {
            Err(error) if is_damage(&error) => {
                std::fs::remove_file(database(home))
                    .context("the index is damaged, and cannot be rebuilt from here")?;
                query(&Self::open(home, progress)?)
            }
            other => other,
        }
    }

    fn refreshed(home: &Home, lock: &File, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        let path = database(home);
        // Made here, so that it is private.
        if !path.exists() {
            disk::open_to_append(&path)?;
        }
        let db = connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000",
        )?;
        if !db.table_exists(None, "meta")? {
            db.execute_batch(&format!("PRAGMA page_size = 16384; BEGIN; {SCHEMA} COMMIT"))?;
        }
        let began = std::time::SystemTime::now();
        let mut chronicle = Self {
            db,
            home: home.clone(),
            stale_since: None,
            problems: Vec::new(),
        };
        chronicle.problems = refresh::run(&chronicle, progress)
            .with_context(|| format!("cannot update {}", friendly(&path)))?;
        lock.set_modified(began)?;
        Ok(chronicle)
    }

    fn as_it_is(home: &Home) -> Result<Self> {
        let refreshed = dir(home)
            .join("lock")
            .metadata()
            .and_then(|lock| lock.modified())
            .ok()
            .filter(|_| database(home).exists());
        let refreshed = refreshed.context("there is no index yet, and none can be written from here; run `hookledger sessions` once outside the sandbox")?;
        let db = connect(&database(home), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Self {
            db,
            home: home.clone(),
            stale_since: Some(refreshed.into()),
            problems: Vec::new(),
        })
    }

    /// Each indexed file's row, with what it says of its session.
    pub(super) fn digests(
        &self,
        condition: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<(i64, PastSession)>> {
        let mut statement = self
            .db
            .prepare_cached(&format!("SELECT id, digest FROM files WHERE {condition}"))?;
        let rows = statement.query_and_then(parameters, |row| {
            Ok((
                row.get(0)?,
                postcard::from_bytes(row.get_ref(1)?.as_blob()?)?,
            ))
        })?;
        rows.collect()
    }

    /// The sessions of a project, or of all, the latest first.
    pub fn sessions(&self, project: Option<&Path>) -> Result<Vec<PastSession>> {
        let digests = match project {
            Some(project) => {
                self.digests("project = ? AND NOT hidden", [project.to_string_lossy()])?
            }
            None => self.digests("NOT hidden", [])?,
        };
        // Merged in place, since there may be tens of thousands.
        let mut sessions: Vec<PastSession> =
            digests.into_iter().map(|(_, session)| session).collect();
        sessions.sort_unstable_by(|one, other| {
            (one.id(), &one.transcripts).cmp(&(other.id(), &other.transcripts))
        });
        sessions.dedup_by(|next, kept| {
            (next.id() == kept.id())
                .then(|| kept.merge(std::mem::take(next)))
                .is_some()
        });
        let settings = Settings::of_user(&self.home);
        let is_shown = |session: &PastSession| {
            (session.info.started.is_some() || session.info.prompts > 0)
                && !settings.skips(&session.place.project)
        };
        sessions.retain(is_shown);
        sessions.sort_unstable_by(|one, other| {
            (other.info.started, other.id()).cmp(&(one.info.started, one.id()))
        });
        Ok(sessions)
    }

    /// Gives sessions the names that their ledgers gave them.
    pub fn name<'a>(&self, sessions: impl IntoIterator<Item = &'a mut PastSession>) {
        let mut states = HashMap::new();
        for session in sessions {
            let project = &session.place.project;
            let read = || {
                Some(self.home.ledger(project))
                    .filter(|ledger| ledger.exists())?
                    .read()
                    .ok()
            };
            let state = states.entry(project.clone()).or_insert_with(read).as_ref();
            session.other_name = state
                .map(|state| state.view::<views::Session>(session.id()).name)
                .filter(|name| !name.is_empty());
        }
    }

    /// The session meant by a position in the list, the first by default, or else as by [`Self::find_named`].
    pub fn find(&self, project: Option<&Path>, typed: Option<&str>) -> Result<PastSession> {
        let text = typed.unwrap_or("1");
        // Codex's ids begin with a zero.
        let position = text
            .parse::<usize>()
            .ok()
            .filter(|_| text.len() < 4 && !text.starts_with('0'));
        let Some(position) = position else {
            return self.find_named(project, text);
        };
        let mut sessions = self.sessions(project)?;
        sessions.sort_by_key(|session| session.info.is_subagent);
        match sessions.into_iter().nth(position.wrapping_sub(1)) {
            Some(mut session) => {
                self.name([&mut session]);
                Ok(session)
            }
            None => self.find_named(
                project,
                typed.context("there are no sessions here; --all covers every project")?,
            ),
        }
    }

    /// The session with a name, or whose id begins with `typed`. Other projects are tried last.
    pub fn find_named(&self, project: Option<&Path>, typed: &str) -> Result<PastSession> {
        let mut sessions = self.sessions(project)?;
        self.name(&mut sessions);
        let is_exact = |session: &PastSession| {
            [session.name(), session.label(), session.id().id.clone()]
                .iter()
                .any(|name| name == typed)
        };
        let has_exact = sessions.iter().any(is_exact);
        sessions.retain(|session| {
            if has_exact {
                is_exact(session)
            } else {
                !typed.is_empty() && session.id().id.starts_with(typed)
            }
        });
        let typed_text = one_line(typed, 60);
        match (sessions.pop(), sessions.last()) {
            (Some(session), None) => Ok(session),
            (Some(one), Some(other)) => {
                bail!(
                    "{typed_text} fits several sessions, such as {} and {}",
                    one.id().id,
                    other.id().id
                )
            }
            (None, _) if project.is_some() => self.find_named(None, typed),
            (None, _) => {
                bail!("there is no session {typed_text}; `hookledger sessions` lists them")
            }
        }
    }
}
