//! A project's sessions as a directory of documents, with a `chronicle.md` that lists them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub use super::document::{Format, Style, heading};
use super::document::{file_stem, stem_ending};
use super::forgotten::Forgotten;
use super::session::{PastSession, Place};
use crate::host::transcript;
use crate::ledger::{Home, Host, SessionId};
use crate::util::path::friendly;
use crate::util::text::escape_controls;
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint, parallel};

const CHRONICLE_FILE: &str = "chronicle.md";
const CHRONICLE_HEADING: &str = "# Chronicle\n\nEach export rewrites this file.\n\n";
const MANIFEST_FILE: &str = ".exported.json";
/// Raising this makes the next export write every document again.
const LAYOUT_VERSION: u32 = 2;

/// What a directory holds, by file name.
type ExportedFiles = BTreeMap<String, ExportedFile>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredFields", into = "StoredFields")]
struct ExportedFile {
    /// Changes whenever the document would.
    key: u64,
    started: Option<Timestamp>,
    /// Its section of `chronicle.md`.
    section: String,
}

/// The manifest stores each [`ExportedFile`] as an array.
type StoredFields = (u64, Option<Timestamp>, String);

impl From<StoredFields> for ExportedFile {
    fn from((key, started, section): StoredFields) -> Self {
        Self {
            key,
            started,
            section,
        }
    }
}

impl From<ExportedFile> for StoredFields {
    fn from(file: ExportedFile) -> Self {
        (file.key, file.started, file.section)
    }
}

pub fn default_dir(home: &Home, project: &Path) -> PathBuf {
    let ledger = home.ledger(project);
    let name = ledger.dir().file_name().unwrap_or_default();
    home.dir().join("exports").join(name)
}

/// Where the report on a project, or on all, is written by default.
pub fn report_path(home: &Home, project: Option<&Path>) -> PathBuf {
    let dir = match project {
        Some(project) => default_dir(home, project),
        None => home.dir().join("exports"),
    };
    dir.join("report.html")
}

/// The files of `sessions` in the project's own export directory.
pub fn saved(home: &Home, project: &Path, sessions: &[&SessionId]) -> Vec<PathBuf> {
    let endings: Vec<String> = sessions.iter().map(|id| stem_ending(id)).collect();

    let mut paths = disk::list(&default_dir(home, project));
    paths.retain(|path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        endings.iter().any(|ending| stem.ends_with(ending))
    });
    paths
}

/// Writes the sessions that changed since the last export to `dir`, and returns their files.
pub fn project(
    home: &Home,
    sessions: &[PastSession],
    style: Style,
    dir: &Path,
) -> Result<Vec<PathBuf>> {
    let manifest = dir.join(MANIFEST_FILE);
    let chronicle = dir.join(CHRONICLE_FILE);
    ensure!(
        !chronicle.exists() || manifest.exists(),
        "{} was not written by an export; choose another directory",
        friendly(&chronicle)
    );
    // With a damaged manifest, every session is exported again.
    let mut exported: ExportedFiles = disk::load_json(&manifest).unwrap_or_default();

    let mut due = Vec::new();
    for session in sessions {
        let name = style.file_name(session);
        let key = key_of(session, style);
        let is_unchanged = exported.get(&name).is_some_and(|file| file.key == key);
        // The export of a transcript that the host has since deleted is the only copy.
        let is_only_copy = session.transcripts.is_empty();
        if dir.join(&name).exists() && (is_unchanged || is_only_copy) {
            continue;
        }

        unlist_other_formats(&mut exported, session);
        let section = if session.info.is_subagent {
            String::new()
        } else {
            format!("## {}[Transcript]({name})\n\n", heading(home, session))
        };
        let started = session.info.started;
        exported.insert(
            name,
            ExportedFile {
                key,
                started,
                section,
            },
        );
        due.push(session);
    }

    let save = |session: &&PastSession| style.save(home, session, dir);
    let results = parallel::map(&due, parallel::cores(), save);
    let written = results.into_iter().collect::<Result<_>>()?;
    write_chronicle(dir, exported)?;
    Ok(written)
}

fn key_of(session: &PastSession, style: Style) -> u64 {
    let size_of = |path: &PathBuf| Some(path.metadata().ok()?.len());
    let sizes: Vec<Option<u64>> = session.transcripts.iter().map(size_of).collect();
    fingerprint(&(session, sizes, style, LAYOUT_VERSION))
}

/// A session is listed in `chronicle.md` once, in the format that it was last exported in.
fn unlist_other_formats(exported: &mut ExportedFiles, session: &PastSession) {
    // `/` is the character after `.`, so this range holds the stem with any extension.
    let stem = file_stem(session);
    for (_, file) in exported.range_mut(format!("{stem}.")..format!("{stem}/")) {
        file.section.clear();
    }
}

/// Takes the sessions whose files were removed out of `chronicle.md`.
pub(super) fn prune(dir: &Path) -> Result<()> {
    let manifest = dir.join(MANIFEST_FILE);
    if !manifest.exists() {
        return Ok(());
    }
    write_chronicle(dir, disk::load_json(&manifest)?)
}

/// Writes the manifest and `chronicle.md`, for the files that are still there.
fn write_chronicle(dir: &Path, mut exported: ExportedFiles) -> Result<()> {
    exported.retain(|name, _| dir.join(name).exists());
    disk::save_json(&dir.join(MANIFEST_FILE), &exported)?;

    let mut files: Vec<&ExportedFile> = exported.values().collect();
    files.sort_unstable_by_key(|file| (file.started, &file.section));
    let mut text = CHRONICLE_HEADING.to_owned();
    for file in files {
        text += &escape_controls(&file.section, "\n\t");
    }

    let path = dir.join(CHRONICLE_FILE);
    if disk::read_text(&path)?.as_ref() != Some(&text) {
        disk::write_private(&path, text.as_bytes())?;
    }
    Ok(())
}

/// Saves one transcript without the index, for `export.auto`.
pub fn save_transcript(home: &Home, host: Host, path: &Path) -> Result<()> {
    let info = transcript::read_all(host, path, |_| Ok(()))?;
    let place = Place::of(home, &info);
    let session = PastSession::of_transcript(path, info, place);

    if !Forgotten::load(home)?.covers(&session) {
        let dir = default_dir(home, &session.place.project);
        Style::default().save(home, &session, &dir)?;
    }
    Ok(())
}
