//! Bringing the index up to date: threads read only new bytes, and one writer stores them.
//!
//! Each batch carries its reader's state, so the index is right after any commit.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};

use super::forget::Forgotten;
use super::session::Place;
use super::sources::{self, Root, Source};
use super::{Chronicle, PastSession, excerpt, past, summary};
use crate::host::transcript::{self, Item, ItemKind, Reader};
use crate::ledger::Home;
use crate::settings::Settings;
use crate::util::path::friendly;
use crate::util::{fingerprint, parallel};

const BATCH_BYTES: u64 = 2 << 20;
const COMMIT_BYTES: u64 = 192 << 20;
/// The one writer cannot keep up with more.
const MAX_READERS: usize = 4;

/// A reader, and the seal of what it has read.
type Resume = Box<(Reader, Option<u64>)>;

struct Row {
    kind: ItemKind,
    at: Option<i64>,
    text: String,
    /// A call without a result yet, which the next refresh replaces.
    unsettled: bool,
}

#[derive(Default)]
struct Batch<'a> {
    path: &'a str,
    /// Zero until the whole file is read.
    stamp: i64,
    starts_over: bool,
    hidden: bool,
    session: PastSession,
    resume: Vec<u8>,
    rows: Vec<Row>,
    bytes: u64,
}

struct Exclusions {
    settings: Settings,
    forgotten: Forgotten,
}

impl Exclusions {
    fn hide(&self, session: &PastSession) -> bool {
        let dirs = [
            &session.place.project,
            &session.place.worktree,
            Path::new(&session.info.cwd),
        ];
        self.forgotten.covers(session) || dirs.iter().any(|dir| self.settings.skips(dir))
    }
}

/// The word that all of a project's rows have in their scope.
pub(super) fn scope_of(project: &Path) -> String {
    format!("p{:x}", fingerprint(&project.to_string_lossy()))
}

fn rows(items: Vec<Item>, unsettled: bool) -> impl Iterator<Item = Row> {
    items.into_iter().map(move |item| Row {
        kind: item.kind,
        at: item.at.map(|at| at.0),
        text: excerpt::of_item(&item),
        unsettled,
    })
}

fn read<'a>(
    home: &Home,
    exclusions: &Exclusions,
    source: &'a Source,
    resume: Option<&Resume>,
    out: &SyncSender<Batch<'a>>,
) -> Result<()> {
    let path = Path::new(&source.path);
    let send = |batch: Batch<'a>| {
        out.send(Batch {
            path: &source.path,
            ..batch
        })
        .map_err(|_| anyhow::anyhow!("stopped"))
    };
    let Some(host) = source.host else {
        let (session, item) = summary::for_index(path)?;
        let hidden = item.is_none() || exclusions.hide(&session);
        let rows = rows(Vec::from_iter(item), false).collect();
        return send(Batch {
            stamp: source.stamp,
            starts_over: true,
            hidden,
            session,
            rows,
            bytes: source.size,
            ..Batch::default()
        });
    };
    let resumed = resume
        .map(Box::as_ref)
        .filter(|(reader, seal)| seal.is_some() && *seal == sources::seal(path, reader.offset));
    let mut reader = resumed.map_or_else(|| Reader::new(host, path), |(reader, _)| reader.clone());
    let (mut input, mut place) = (transcript::open(path, reader.offset)?, Place::default());
    loop {
        let (from, mut items, mut waiting) = (reader.offset, Vec::new(), Vec::new());
        let has_more = reader.read(&mut input, BATCH_BYTES, &mut items)?;
        let info = reader.clone().finish(&mut waiting);
        if place == Place::default() {
            place = Place::of(home, &info);
        }
        let session = PastSession {
            info,
            place: place.clone(),
            transcripts: vec![path.into()],
            ..PastSession::default()
        };
        let hidden = exclusions.hide(&session);
        let changes = items
            .iter_mut()
            .chain(&mut waiting)
            .filter(|item| item.kind == ItemKind::Change);
        changes
            .filter(|item| exclusions.forgotten.covers_file(&session, &item.text))
            .for_each(|item| item.output.clear());
        send(Batch {
            stamp: if has_more && !hidden { 0 } else { source.stamp },
            starts_over: from == 0,
            hidden,
            session,
            resume: postcard::to_stdvec(&(&reader, sources::seal(path, reader.offset)))?,
            rows: rows(items, false).chain(rows(waiting, true)).collect(),
            bytes: reader.offset - from,
            ..Batch::default()
        })?;
        if hidden || !has_more {
            return Ok(());
        }
    }
}

/// Removes a file's unsettled items, or all of them.
fn clear(db: &Connection, file: i64, all: bool) -> Result<()> {
    let mut removal =
        db.prepare_cached("DELETE FROM items WHERE file = ? AND unsettled >= ? RETURNING id")?;
    let removed: Vec<i64> = removal
        .query_map(params![file, !all], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    removed.iter().try_for_each(|id| {
        Ok(db
            .prepare_cached("DELETE FROM words WHERE rowid = ?")?
            .execute([id])
            .map(drop)?)
    })
}

fn remove(db: &Connection, file: i64) -> Result<()> {
    clear(db, file, true)?;
    Ok(db
        .execute("DELETE FROM files WHERE id = ?", [file])
        .map(drop)?)
}

fn store(db: &Connection, mut batch: Batch<'_>) -> Result<()> {
    if batch.hidden {
        let info = &mut batch.session.info;
        (
            info.title,
            info.files,
            batch.session.gist,
            batch.resume,
            batch.rows,
        ) = Default::default();
    }
    let known = db
        .prepare_cached("SELECT id FROM files WHERE path = ?")?
        .query_row([batch.path], |row| row.get::<_, i64>(0))
        .optional()?;
    known.map_or(Ok(()), |file| {
        clear(db, file, batch.starts_over || batch.hidden)
    })?;
    let (project, digest) = (
        &batch.session.place.project,
        postcard::to_stdvec(&batch.session)?,
    );
    let values = params![
        known,
        batch.path,
        batch.stamp,
        project.to_string_lossy(),
        batch.hidden,
        digest,
        batch.resume
    ];
    let file = db
        .prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)")?
        .insert(values)?;
    let scopes = [scope_of(project), scope_of(project) + " talk"];
    let mut items = db.prepare_cached("INSERT INTO items VALUES (NULL, ?, ?, ?, ?, ?)")?;
    let mut words = db.prepare_cached("INSERT INTO words (rowid, text, scope) VALUES (?, ?, ?)")?;
    for row in &batch.rows {
        let id = items.insert(params![
            file,
            row.unsettled,
            row.kind.as_str(),
            row.at,
            row.text
        ])?;
        words.execute(params![
            id,
            excerpt::spaced(&row.text),
            scopes[usize::from(row.kind.is_talk())]
        ])?;
    }
    Ok(())
}

fn meta(db: &Connection, key: &str) -> Result<Option<Vec<u8>>> {
    Ok(db
        .query_row("SELECT value FROM meta WHERE key = ?", [key], |row| {
            row.get(0)
        })
        .optional()?)
}

/// Whether the value is new.
fn set_meta(db: &Connection, key: &str, value: &impl serde::Serialize) -> Result<bool> {
    let value = postcard::to_stdvec(value)?;
    Ok(meta(db, key)?.as_ref() != Some(&value)
        && db.execute("REPLACE INTO meta VALUES (?, ?)", params![key, value])? > 0)
}

/// Also those of earlier runs: Codex does not pass `CODEX_HOME` to its MCP servers.
fn all_roots(chronicle: &Chronicle) -> Result<Vec<Root>> {
    let earlier: Vec<Root> = meta(&chronicle.db, "roots")?
        .and_then(|bytes| postcard::from_bytes(&bytes).ok())
        .unwrap_or_default();
    let all = earlier
        .into_iter()
        .filter(|(host, _)| host.is_some())
        .chain(sources::roots(&chronicle.home));
    let roots: BTreeSet<Root> = all
        .filter_map(|(host, dir)| Some((host, dir.canonicalize().ok()?)))
        .collect();
    let roots = Vec::from_iter(roots);
    set_meta(&chronicle.db, "roots", &roots).map(|_| roots)
}

/// Drops the files whose exclusion has changed, so that they are read again. Returns their projects.
fn apply_exclusions(chronicle: &Chronicle, exclusions: &Exclusions) -> Result<BTreeSet<PathBuf>> {
    let (db, mut projects) = (&chronicle.db, BTreeSet::new());
    if !set_meta(
        db,
        "exclusions",
        &fingerprint(&(
            &exclusions.settings.user.skip_projects,
            &exclusions.forgotten,
        )),
    )? {
        return Ok(projects);
    }
    for hidden in [false, true] {
        for (file, session) in chronicle.digests("hidden = ?", [hidden])? {
            let has_forgotten_file = session
                .info
                .files
                .iter()
                .any(|path| exclusions.forgotten.covers_file(&session, path));
            if exclusions.hide(&session) != hidden || has_forgotten_file {
                remove(db, file)?;
                projects.insert(session.place.project);
            }
        }
    }
    // Until its segments are merged, the index still holds the words of deleted rows.
    db.execute("INSERT INTO words (words) VALUES ('optimize')", [])?;
    Ok(projects)
}

/// Each indexed file's row and stamp, by its path.
fn stamps(db: &Connection) -> rusqlite::Result<HashMap<String, (i64, i64)>> {
    let mut statement = db.prepare("SELECT path, id, stamp FROM files INDEXED BY stamps")?;
    let rows = statement.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
    // A list first, so that the map is sized once.
    rows.collect::<Result<Vec<_>, _>>().map(HashMap::from_iter)
}

/// Returns what could not be read.
pub(super) fn run(chronicle: &Chronicle, progress: &dyn Fn(u64, u64)) -> Result<Vec<String>> {
    let (db, home) = (&chronicle.db, &chronicle.home);
    let exclusions = Exclusions {
        settings: Settings::of_user(home),
        forgotten: Forgotten::load(home)?,
    };
    db.execute_batch("BEGIN")?;
    let mut projects = apply_exclusions(chronicle, &exclusions)?;
    let roots = all_roots(chronicle)?;
    let (known, found) = std::thread::scope(|scope| {
        let finding = scope.spawn(|| sources::find(&roots));
        (
            stamps(db),
            finding
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let (mut known, mut work) = (known?, Vec::<(Source, Option<Resume>)>::new());
    for source in found {
        match known.remove(&source.path) {
            Some((_, stamp)) if stamp == source.stamp => {}
            Some((file, _)) => {
                let saved: Vec<u8> =
                    db.query_row("SELECT resume FROM files WHERE id = ?", [file], |row| {
                        row.get(0)
                    })?;
                work.push((source, postcard::from_bytes(&saved).ok()));
            }
            None => work.push((source, None)),
        }
    }
    // The oldest first, so that later rows are later in time.
    work.sort_by(|(one, _), (other, _)| {
        (one.modified, &one.path).cmp(&(other.modified, &other.path))
    });
    for (file, _) in known.into_values() {
        projects.extend(
            chronicle
                .digests("id = ?", [file])?
                .into_iter()
                .map(|(_, session)| session.place.project),
        );
        remove(db, file)?;
    }
    let unread = |(source, resume): &(Source, Option<Resume>)| {
        source
            .size
            .saturating_sub(resume.as_deref().map_or(0, |(reader, _)| reader.offset))
    };
    let total = work.iter().map(unread).sum();
    let problems = std::thread::scope(|scope| -> Result<Vec<String>> {
        let ((out, batches), work, exclusions) = (sync_channel(8), &work, &exclusions);
        let readers = scope.spawn(move || {
            parallel::map(
                work,
                parallel::cores().min(MAX_READERS),
                |(source, resume)| {
                    let error = read(home, exclusions, source, resume.as_ref(), &out).err()?;
                    Some(format!(
                        "cannot read {}: {error:#}",
                        friendly(Path::new(&source.path))
                    ))
                },
            )
        });
        let (mut done, mut committed) = (0, 0);
        for batch in batches {
            done += batch.bytes;
            projects.insert(batch.session.place.project.clone());
            store(db, batch)?;
            progress(done.min(total), total);
            if done - committed > COMMIT_BYTES {
                db.execute_batch("COMMIT; BEGIN")?;
                committed = done;
            }
        }
        Ok(readers
            .join()
            .unwrap_or_default()
            .into_iter()
            .flatten()
            .collect())
    })?;
    projects
        .iter()
        .try_for_each(|project| past::save(home, project, &chronicle.sessions(Some(project))?))?;
    db.execute_batch("COMMIT")?;
    Ok(problems)
}
