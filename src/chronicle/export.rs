//! A session as a document, and a project as a directory of them.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::forget::Forgotten;
use super::session::Place;
use super::{PastSession, summary};
use crate::host::transcript::{self, Item, ItemKind};
use crate::ledger::{Home, Host, Outcome, SessionId};
use crate::util::path::friendly;
use crate::util::text::{count, escape_controls, list, one_line, shorten_middle, slug};
use crate::util::time::Timestamp;
use crate::util::{disk, fingerprint, parallel};

const CHRONICLE_FILE: &str = "chronicle.md";
const MANIFEST_FILE: &str = ".exported.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub enum Format {
    /// Markdown: the conversation, with each call and its outcome
    #[default]
    Standard,
    /// Markdown: also reasoning, output and diffs
    Extended,
    /// Text: only prompts and replies
    Compact,
    /// One object, with every item
    Json,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Style {
    pub format: Format,
    /// Cut each output to this many bytes.
    pub max_output: Option<usize>,
}

/// No text can close the fence.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

impl Style {
    pub fn render(self, item: &Item) -> String {
        let (text, is_extended) = (item.text.trim_end(), self.format == Format::Extended);
        let output = self.max_output.map_or_else(
            || item.output.clone(),
            |max| shorten_middle(&item.output, max),
        );
        let outcome = if item.outcome == Outcome::Unknown {
            String::new()
        } else {
            format!(" ({})", item.outcome.as_str())
        };
        let details = |language| {
            if is_extended && !output.trim().is_empty() {
                fenced(language, &output)
            } else {
                String::new()
            }
        };
        match (self.format, item.kind) {
            (Format::Json, _) => serde_json::to_string(&Item {
                output,
                ..item.clone()
            })
            .unwrap_or_default(),
            (Format::Compact, ItemKind::Prompt) => format!("[USER]: {text}\n\n"),
            (Format::Compact, ItemKind::Reply) => format!("[ASSISTANT]: {text}\n\n"),
            (Format::Compact, _) | (Format::Standard, ItemKind::Reasoning) => String::new(),
            (_, ItemKind::Prompt) => format!("## User\n\n{text}\n\n"),
            (_, ItemKind::Reply | ItemKind::Summary) => format!("## Assistant\n\n{text}\n\n"),
            (_, ItemKind::Reasoning) => format!("### Reasoning\n\n{text}\n\n"),
            (_, ItemKind::Command) => {
                format!(
                    "Command{outcome}:\n\n{}{}",
                    fenced("sh", text),
                    details("text")
                )
            }
            (_, ItemKind::Tool) => format!(
                "Tool{outcome}:\n\n{}{}",
                fenced("text", text),
                details("text")
            ),
            (_, ItemKind::Subagent) => {
                format!("Subagent:\n\n{}{}", fenced("text", text), details("text"))
            }
            (_, ItemKind::Change) if item.outcome == Outcome::Failed => {
                format!("Failed to change `{text}`\n\n{}", details("diff"))
            }
            (_, ItemKind::Change) => format!("Changed `{text}`\n\n{}", details("diff")),
            (_, ItemKind::Compaction) => "*The context was compacted.*\n\n".into(),
        }
    }

    pub fn write(self, home: &Home, session: &PastSession, out: &mut dyn Write) -> Result<()> {
        let (head, separator, tail) = match self.format {
            Format::Json => (
                format!(
                    "{{\"session\":{},\"summary\":{},\"items\":[",
                    session.to_json(),
                    serde_json::to_string(&summary::of(home, session))?
                ),
                ",\n",
                "]}\n",
            ),
            Format::Compact => Default::default(),
            _ => (format!("# {}", heading(home, session)), "", ""),
        };
        // JSON has escapes of its own, and ours are not valid in it.
        let safe = |text: String| match self.format {
            Format::Json => text,
            _ => escape_controls(&text.replace("\r\n", "\n"), "\n\t").into_owned(),
        };
        out.write_all(safe(head).as_bytes())?;
        let mut lead = "";
        session.read(|item| {
            write!(
                out,
                "{}{}",
                std::mem::replace(&mut lead, separator),
                safe(self.render(&item))
            )
        })?;
        Ok(out.write_all(tail.as_bytes()).and_then(|()| out.flush())?)
    }

    fn file_name(self, session: &PastSession) -> String {
        let extension = match self.format {
            Format::Standard | Format::Extended => "md",
            Format::Compact => "txt",
            Format::Json => "json",
        };
        format!("{}.{extension}", file_stem(session))
    }

    /// Replaces the session's file in `dir` at one stroke.
    pub fn save(self, home: &Home, session: &PastSession, dir: &Path) -> Result<PathBuf> {
        let path = dir.join(self.file_name(session));
        let temporary = disk::create_beside(&path);
        let mut out = BufWriter::new(
            temporary.with_context(|| format!("cannot write in {}", friendly(dir)))?,
        );
        self.write(home, session, &mut out)?;
        out.into_inner().map_err(io::Error::from)?.persist(&path)?;
        Ok(path)
    }
}

/// The title, the facts and the summary.
pub fn heading(home: &Home, session: &PastSession) -> String {
    let info = &session.info;
    let mut line = vec![
        session.label(),
        session.date(),
        count(info.prompts as usize, "prompt"),
    ];
    line.extend(info.tokens.map(|tokens| count(tokens as usize, "token")));
    let mut parts = vec![
        info.title.clone(),
        format!("{} ({})", line.join(", "), one_line(&info.session.id, 80)),
    ];
    parts.extend(
        (!info.files.is_empty()).then(|| format!("Changed: {}", list(session.files(), 30))),
    );
    parts.extend(
        summary::of(home, session)
            .map(|summary| format!("Summary, written by a model: {}", summary.markdown())),
    );
    parts.join("\n\n") + "\n\n"
}

fn stem_ending(session: &SessionId) -> String {
    format!("-{}-{}", session.host, slug(&session.id, 80))
}

fn file_stem(session: &PastSession) -> String {
    let day = session
        .info
        .started
        .map(|at| at.to_string())
        .unwrap_or_default();
    day.get(..10).unwrap_or("undated").to_owned() + &stem_ending(session.id())
}

pub fn default_dir(home: &Home, project: &Path) -> PathBuf {
    home.dir()
        .join("exports")
        .join(home.ledger(project).dir().file_name().unwrap_or_default())
}

pub fn report_path(home: &Home, project: Option<&Path>) -> PathBuf {
    project
        .map_or_else(
            || home.dir().join("exports"),
            |project| default_dir(home, project),
        )
        .join("report.html")
}

/// By each exported file's name: a key of what it was made from, its session's start, and its entry in `chronicle.md`.
type Manifest = BTreeMap<String, (u64, Option<Timestamp>, String)>;

/// The files of `sessions` in the project's own export directory.
pub fn saved(home: &Home, project: &Path, sessions: &[&SessionId]) -> Vec<PathBuf> {
    let endings: Vec<String> = sessions
        .iter()
        .map(|session| stem_ending(session))
        .collect();
    let is_its = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        endings.iter().any(|ending| stem.ends_with(ending))
    };
    disk::list(&default_dir(home, project))
        .into_iter()
        .filter(is_its)
        .collect()
}

/// Writes `chronicle.md` from the entries whose files are still there.
fn write_chronicle(dir: &Path, mut manifest: Manifest) -> Result<()> {
    manifest.retain(|name, _| dir.join(name).exists());
    disk::save_json(&dir.join(MANIFEST_FILE), &manifest)?;
    let mut entries: Vec<_> = manifest
        .values()
        .map(|(_, started, entry)| (started, entry.as_str()))
        .collect();
    entries.sort_unstable();
    let entries: String = entries.into_iter().map(|(_, entry)| entry).collect();
    let text = format!(
        "# Chronicle\n\nEach export rewrites this file.\n\n{}",
        escape_controls(&entries, "\n\t")
    );
    if disk::read_text(&dir.join(CHRONICLE_FILE))?.as_ref() != Some(&text) {
        disk::write_private(&dir.join(CHRONICLE_FILE), text.as_bytes())?;
    }
    Ok(())
}

/// Takes the sessions whose files were removed out of `chronicle.md`.
pub(super) fn prune(dir: &Path) -> Result<()> {
    let manifest = dir.join(MANIFEST_FILE);
    if manifest.exists() {
        write_chronicle(dir, disk::load_json(&manifest)?)
    } else {
        Ok(())
    }
}

/// Writes the sessions that changed since the last export to `dir`, and `chronicle.md`. Returns the former.
pub fn project(
    home: &Home,
    sessions: &[PastSession],
    style: Style,
    dir: &Path,
) -> Result<Vec<PathBuf>> {
    let (manifest, chronicle) = (dir.join(MANIFEST_FILE), dir.join(CHRONICLE_FILE));
    anyhow::ensure!(
        !chronicle.exists() || manifest.exists(),
        "{} was not written by an export; choose another directory",
        friendly(&chronicle)
    );
    let mut manifest: Manifest = disk::load_json(&manifest).unwrap_or_default();
    let key = |session: &PastSession| {
        let sizes: Vec<_> = session
            .transcripts
            .iter()
            .map(|path| path.metadata().ok().map(|meta| meta.len()))
            .collect();
        fingerprint(&(session, sizes, style))
    };
    let mut due = Vec::new();
    for session in sessions {
        let (name, key) = (style.file_name(session), key(session));
        let is_known = manifest.get(&name).is_some_and(|(known, ..)| *known == key);
        // The export of a transcript that the host has since deleted is the only copy.
        if dir.join(&name).exists() && (is_known || session.transcripts.is_empty()) {
            continue;
        }
        let other_formats = manifest.range_mut(file_stem(session) + "."..file_stem(session) + "/");
        other_formats.for_each(|(_, (_, _, entry))| entry.clear());
        let entry = (!session.info.is_subagent)
            .then(|| format!("## {}[Transcript]({name})\n\n", heading(home, session)));
        manifest.insert(name, (key, session.info.started, entry.unwrap_or_default()));
        due.push(session);
    }
    let written = parallel::map(&due, parallel::cores(), |session| {
        style.save(home, session, dir)
    })
    .into_iter()
    .collect::<Result<_>>()?;
    write_chronicle(dir, manifest).map(|()| written)
}

/// For `export.auto`: saves one transcript without the index.
pub fn save_transcript(home: &Home, host: Host, path: &Path) -> Result<()> {
    let info = transcript::read_all(host, path, |_| Ok(()))?;
    let session = PastSession {
        place: Place::of(home, &info),
        info,
        transcripts: vec![path.into()],
        ..PastSession::default()
    };
    if !Forgotten::load(home)?.covers(&session) {
        Style::default().save(home, &session, &default_dir(home, &session.place.project))?;
    }
    Ok(())
}
