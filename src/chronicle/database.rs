//! The tables of the SQLite index, and the statements that read and write sessions in them.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, params};
use serde::Serialize;

use super::batch::Batch;
use super::excerpt;
use super::session::PastSession;
use crate::ledger::Home;
use crate::settings::Settings;
use crate::util::fingerprint;

/// Raise it when the tables, a reader's saved state or what is indexed changes.
pub(super) const VERSION: u32 = 1;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// `files` has a row for each transcript or summary, whose `digest` is a [`PastSession`]. `items`
/// holds their prompts, replies and calls, and `words` is the full-text index of `items`.
const SCHEMA: &str = "
    CREATE TABLE files (
        id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp INTEGER, project TEXT, hidden INTEGER,
        digest BLOB, resume BLOB
    );
    CREATE INDEX stamps ON files (path, stamp);
    CREATE INDEX projects ON files (project);
    CREATE TABLE items (
        id INTEGER PRIMARY KEY, file INTEGER, unsettled INTEGER, kind TEXT, at INTEGER, text TEXT
    );
    CREATE INDEX owners ON items (file, unsettled);
    CREATE VIRTUAL TABLE words USING fts5 (text, scope, content='', contentless_delete=1);
    INSERT INTO words (words, rank)
        VALUES ('hashsize', 16000000), ('automerge', 16), ('crisismerge', 64);
    CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB);";

pub(super) struct Database(pub Connection);

/// A row of `files`, with what it says of its session.
pub(super) struct IndexedFile {
    pub id: i64,
    pub session: PastSession,
}

/// A row of `files`, with the stamp that its file had when it was read.
pub(super) struct StampedFile {
    pub id: i64,
    pub stamp: i64,
}

enum Items {
    All,
    Unsettled,
}

/// The word that all of a project's rows have in their scope.
pub(super) fn scope_of(project: &Path) -> String {
    format!("p{:x}", fingerprint(&project.to_string_lossy()))
}

impl Database {
    pub fn open_to_read(path: &Path) -> Result<Self> {
        Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
    }

    /// Opens an existing file, and creates the tables if it is empty.
    pub fn open_to_write(path: &Path) -> Result<Self> {
        let Self(connection) = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch(
            "PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000",
        )?;

        if !connection.table_exists(None, "meta")? {
            let create = format!("PRAGMA page_size = 16384; BEGIN; {SCHEMA} COMMIT");
            connection.execute_batch(&create)?;
        }
        Ok(Self(connection))
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self(connection))
    }

    pub fn files_where(&self, condition: &str, values: impl Params) -> Result<Vec<IndexedFile>> {
        let sql = format!("SELECT id, digest FROM files WHERE {condition}");
        let mut statement = self.0.prepare_cached(&sql)?;
        let files = statement.query_and_then(values, |row| {
            Ok(IndexedFile {
                id: row.get(0)?,
                session: postcard::from_bytes(row.get_ref(1)?.as_blob()?)?,
            })
        })?;
        files.collect()
    }

    pub fn session_in(&self, file: i64) -> Result<Option<PastSession>> {
        let mut files = self.files_where("id = ?", [file])?;
        Ok(files.pop().map(|file| file.session))
    }

    /// The sessions of a project, or of all, the latest first.
    pub fn sessions(&self, home: &Home, project: Option<&Path>) -> Result<Vec<PastSession>> {
        let files = match project.map(Path::to_string_lossy) {
            Some(project) => self.files_where("project = ? AND NOT hidden", [project])?,
            None => self.files_where("NOT hidden", [])?,
        };
        let mut sessions: Vec<PastSession> = files.into_iter().map(|file| file.session).collect();
        merge_files_of_one_session(&mut sessions);

        let settings = Settings::of_user(home);
        sessions.retain(|session| {
            let has_content = session.info.started.is_some() || session.info.prompts > 0;
            has_content && !settings.skips(&session.place.project)
        });

        sessions.sort_unstable_by(|one, other| {
            (other.info.started, other.id()).cmp(&(one.info.started, one.id()))
        });
        Ok(sessions)
    }

    /// Every indexed file, by its path.
    pub fn stamps(&self) -> Result<HashMap<String, StampedFile>> {
        let sql = "SELECT path, id, stamp FROM files INDEXED BY stamps";
        let mut statement = self.0.prepare(sql)?;
        let rows = statement.query_map([], |row| {
            let file = StampedFile {
                id: row.get(1)?,
                stamp: row.get(2)?,
            };
            Ok((row.get(0)?, file))
        })?;

        // With a list first, the map is sized once.
        let rows: Vec<(String, StampedFile)> = rows.collect::<Result<_, _>>()?;
        Ok(HashMap::from_iter(rows))
    }

    /// The encoded state in which the reader of `file` stopped.
    pub fn resume_of(&self, file: i64) -> Result<Vec<u8>> {
        let sql = "SELECT resume FROM files WHERE id = ?";
        Ok(self.0.query_row(sql, [file], |row| row.get(0))?)
    }

    pub fn store(&self, batch: &Batch<'_>) -> Result<()> {
        let known_file: Option<i64> = self
            .0
            .prepare_cached("SELECT id FROM files WHERE path = ?")?
            .query_row([batch.path], |row| row.get(0))
            .optional()?;
        if let Some(file) = known_file {
            if batch.starts_over || batch.hidden {
                self.remove_items(file, Items::All)?;
            } else {
                self.remove_items(file, Items::Unsettled)?;
            }
        }

        let file = self
            .0
            .prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .insert(params![
                known_file,
                batch.path,
                batch.stamp,
                batch.session.place.project.to_string_lossy(),
                batch.hidden,
                postcard::to_stdvec(&batch.session)?,
                batch.resume
            ])?;
        self.insert_items(file, batch)
    }

    fn insert_items(&self, file: i64, batch: &Batch<'_>) -> Result<()> {
        let project_scope = scope_of(&batch.session.place.project);
        let talk_scope = format!("{project_scope} talk");

        let insert_item = "INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?)";
        let insert_words = "INSERT INTO words (rowid, text, scope) VALUES (?, ?, ?)";
        let mut insert_item = self.0.prepare_cached(insert_item)?;
        let mut insert_words = self.0.prepare_cached(insert_words)?;

        for row in &batch.rows {
            let kind = row.kind.as_str();
            let id = insert_item.insert(params![file, row.unsettled, kind, row.at, row.text])?;
            let scope = if row.kind.is_talk() {
                &talk_scope
            } else {
                &project_scope
            };
            insert_words.execute(params![id, excerpt::spaced(&row.text), scope])?;
        }
        Ok(())
    }

    pub fn remove_file(&self, file: i64) -> Result<()> {
        self.remove_items(file, Items::All)?;
        self.0.execute("DELETE FROM files WHERE id = ?", [file])?;
        Ok(())
    }

    fn remove_items(&self, file: i64, items: Items) -> Result<()> {
        let sql = match items {
            Items::All => "DELETE FROM items WHERE file = ? RETURNING id",
            Items::Unsettled => "DELETE FROM items WHERE file = ? AND unsettled = 1 RETURNING id",
        };
        let removed: Vec<i64> = self
            .0
            .prepare_cached(sql)?
            .query_map([file], |row| row.get(0))?
            .collect::<Result<_, _>>()?;

        let mut remove_words = self.0.prepare_cached("DELETE FROM words WHERE rowid = ?")?;
        for id in removed {
            remove_words.execute([id])?;
        }
        Ok(())
    }

    /// Until its segments are merged, the full-text index still holds the words of removed items.
    pub fn purge_removed_words(&self) -> Result<()> {
        let sql = "INSERT INTO words (words) VALUES ('optimize')";
        self.0.execute(sql, [])?;
        Ok(())
    }

    pub fn meta(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM meta WHERE key = ?";
        Ok(self.0.query_row(sql, [key], |row| row.get(0)).optional()?)
    }

    /// Returns whether the value has changed.
    pub fn set_meta(&self, key: &str, value: &impl Serialize) -> Result<bool> {
        let value = postcard::to_stdvec(value)?;
        if self.meta(key)?.as_ref() == Some(&value) {
            return Ok(false);
        }

        let sql = "REPLACE INTO meta VALUES (?, ?)";
        self.0.execute(sql, params![key, value])?;
        Ok(true)
    }
}

/// This works in place, since there may be tens of thousands.
fn merge_files_of_one_session(sessions: &mut Vec<PastSession>) {
    sessions.sort_unstable_by(|one, other| {
        (one.id(), &one.transcripts).cmp(&(other.id(), &other.transcripts))
    });
    sessions.dedup_by(|next, kept| {
        let is_same = next.id() == kept.id();
        if is_same {
            kept.merge(std::mem::take(next));
        }
        is_same
    });
}
