//! One session as a document, in each of the export formats.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::session::PastSession;
use super::summary;
use crate::host::transcript::{Item, ItemKind};
use crate::ledger::{Home, Outcome, SessionId};
use crate::util::disk;
use crate::util::markdown::{block, code, fenced, line};
use crate::util::path::friendly;
use crate::util::text::{count, escape_controls, list, one_line, shorten_middle, slug};

const USER: &str = "[USER]:";
const ASSISTANT: &str = "[ASSISTANT]:";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize)]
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

#[derive(Clone, Copy, Default, Serialize)]
pub struct Style {
    pub format: Format,
    /// Cut each output to this many bytes.
    pub max_output: Option<usize>,
}

impl Style {
    pub fn render(self, item: &Item) -> String {
        let text = item.text.trim_end();
        match (self.format, item.kind) {
            (Format::Json, _) => {
                let item = Item {
                    output: self.output_of(item),
                    ..item.clone()
                };
                // An item holds nothing that JSON cannot.
                serde_json::to_string(&item).unwrap_or_default()
            }
            (Format::Compact, ItemKind::Prompt) => compact_message(USER, text),
            (Format::Compact, ItemKind::Reply) => compact_message(ASSISTANT, text),
            (Format::Compact, _) | (Format::Standard, ItemKind::Reasoning) => String::new(),
            (Format::Standard, _) => item_markdown(item),
            (Format::Extended, _) => item_markdown(item) + &self.fenced_output(item),
        }
    }

    fn output_of(self, item: &Item) -> String {
        match self.max_output {
            Some(max_bytes) => shorten_middle(&item.output, max_bytes),
            None => item.output.clone(),
        }
    }

    fn fenced_output(self, item: &Item) -> String {
        let language = match item.kind {
            ItemKind::Change => "diff",
            ItemKind::Command | ItemKind::Tool | ItemKind::Subagent => "text",
            _ => return String::new(),
        };

        let output = self.output_of(item);
        if output.trim().is_empty() {
            return String::new();
        }
        fenced(language, &output) + "\n\n"
    }

    pub fn write(self, home: &Home, session: &PastSession, out: &mut dyn Write) -> Result<()> {
        if self.format == Format::Json {
            self.write_json(home, session, out)?;
        } else {
            self.write_text(home, session, out)?;
        }
        Ok(out.flush()?)
    }

    /// The items are written one by one, since a transcript can be larger than the memory.
    fn write_json(self, home: &Home, session: &PastSession, out: &mut dyn Write) -> Result<()> {
        let facts = session.to_json();
        let summary = serde_json::to_string(&summary::of(home, session))?;
        write!(out, r#"{{"session":{facts},"summary":{summary},"items":["#)?;

        let mut separator = "";
        session.read(|item| {
            write!(out, "{separator}{}", self.render(&item))?;
            separator = ",\n";
            Ok(())
        })?;
        Ok(out.write_all(b"]}\n")?)
    }

    fn write_text(self, home: &Home, session: &PastSession, out: &mut dyn Write) -> Result<()> {
        let mut write_escaped = |text: &str| {
            let text = text.replace("\r\n", "\n");
            out.write_all(escape_controls(&text, "\n\t").as_bytes())
        };

        if self.format != Format::Compact {
            write_escaped(&format!("# {}", heading(home, session)))?;
        }
        session.read(|item| write_escaped(&self.render(&item)))
    }

    pub(super) fn file_name(self, session: &PastSession) -> String {
        let extension = match self.format {
            Format::Standard | Format::Extended => "md",
            Format::Compact => "txt",
            Format::Json => "json",
        };
        format!("{}.{extension}", file_stem(session))
    }

    /// Replaces the session's file in `dir`. A reader sees the old file or the new one.
    pub fn save(self, home: &Home, session: &PastSession, dir: &Path) -> Result<PathBuf> {
        let path = dir.join(self.file_name(session));
        let temporary = disk::create_beside(&path)
            .with_context(|| format!("cannot write in {}", friendly(dir)))?;

        let mut out = BufWriter::new(temporary);
        self.write(home, session, &mut out)?;
        out.into_inner().map_err(io::Error::from)?.persist(&path)?;
        Ok(path)
    }
}

/// An item without its output.
fn item_markdown(item: &Item) -> String {
    let text = item.text.trim_end();
    let outcome = match item.outcome {
        Outcome::Unknown => String::new(),
        known => format!(" ({})", known.as_str()),
    };

    let paragraphs = match item.kind {
        ItemKind::Prompt => format!("## User\n\n{}", block(text)),
        ItemKind::Reply | ItemKind::Summary => format!("## Assistant\n\n{}", block(text)),
        ItemKind::Reasoning => format!("### Reasoning\n\n{}", block(text)),
        ItemKind::Command => format!("Command{outcome}:\n\n{}", fenced("sh", text)),
        ItemKind::Tool => format!("Tool{outcome}:\n\n{}", fenced("text", text)),
        ItemKind::Subagent => format!("Subagent:\n\n{}", fenced("text", text)),
        ItemKind::Change if item.outcome == Outcome::Failed => {
            format!("Failed to change {}", code(text))
        }
        ItemKind::Change => format!("Changed {}", code(text)),
        ItemKind::Compaction => "*The context was compacted.*".to_owned(),
    };
    paragraphs + "\n\n"
}

/// A message in the compact format. None of its own lines can pass for the start of another.
fn compact_message(speaker: &str, text: &str) -> String {
    let mut text = text.to_owned();
    for speaker in [USER, ASSISTANT] {
        text = text.replace(&format!("\n{speaker}"), &format!("\n\\{speaker}"));
    }
    format!("{speaker} {text}\n\n")
}

/// The session's title, its facts and its summary, as paragraphs.
pub fn heading(home: &Home, session: &PastSession) -> String {
    let info = &session.info;
    let prompts = count(info.prompts as usize, "prompt");
    let mut facts = format!("{}, {}, {prompts}", session.label(), session.date());
    if let Some(tokens) = info.tokens {
        facts += &format!(", {}", count(tokens as usize, "token"));
    }

    let id = one_line(&info.session.id, 80);
    let mut paragraphs = vec![line(&info.title), block(&format!("{facts} ({id})"))];
    if !info.files.is_empty() {
        paragraphs.push(line(&format!("Changed: {}", list(session.files(), 30))));
    }
    if let Some(summary) = summary::of(home, session) {
        let text = format!("Summary, written by a model: {}", summary.markdown());
        paragraphs.push(block(&text));
    }
    paragraphs.join("\n\n") + "\n\n"
}

/// `2026-01-31-codex-ID`.
pub(super) fn file_stem(session: &PastSession) -> String {
    let started = session.info.started.map(|at| at.to_string());
    let started = started.unwrap_or_default();
    let day = started.get(.."YYYY-MM-DD".len()).unwrap_or("undated");
    format!("{day}{}", stem_ending(session.id()))
}

pub(super) fn stem_ending(session: &SessionId) -> String {
    format!("-{}-{}", session.host, slug(&session.id, 80))
}
