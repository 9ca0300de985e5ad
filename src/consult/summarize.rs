//! Writes the summary of a session. Each part of the session is sent once, together with the
//! summary of what came before it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::runner::{CodexRequest, SetupError, default_timeout};
use super::summary_queue::has_continued;
use crate::chronicle::PastSession;
use crate::chronicle::export::{Format, Style};
use crate::chronicle::summary::{self, Stored, Summary};
use crate::cooperate::{Caller, Operation};
use crate::ledger::Home;
use crate::ledger::schema::{Note, NoteKind};
use crate::notes;
use crate::project::Project;
use crate::settings::Settings;
use crate::util::disk;
use crate::util::redact::{redact, redact_strings};
use crate::util::text::{shorten, shorten_middle};

const INSTRUCTIONS: &str = include_str!("../../templates/summary-prompt.txt");
const SCHEMA: &str = include_str!("../../templates/summary-schema.json");
const USUAL_TIMEOUT: Duration = Duration::from_mins(5);

/// About 60,000 tokens.
pub(super) const MAX_PART_BYTES: usize = 240_000;
const MAX_ITEM_BYTES: usize = 40_000;
const MAX_TOOL_OUTPUT_BYTES: usize = 600;
const MAX_NOTE_BYTES: usize = 1_000;

/// How summaries and stories are written.
pub struct Writer {
    pub home: Home,
    pub request: CodexRequest,
    /// Write again what is already written.
    pub afresh: bool,
    pub cancelled: Arc<AtomicBool>,
}

/// The request for summaries and stories. What is not given comes from the user's settings.
pub fn request(
    home: &Home,
    model: Option<String>,
    timeout: Option<Duration>,
) -> Result<CodexRequest> {
    let mut request = CodexRequest {
        model: Settings::of_user(home).user.summarize,
        ..CodexRequest::default()
    };

    if model.is_some() {
        request.model.model = model;
    }
    request.timeout = match timeout {
        Some(timeout) => timeout,
        None => default_timeout(USUAL_TIMEOUT)?,
    };
    Ok(request)
}

/// Summarises what is new in `session`, or all of it afresh. Returns the summary's title.
pub fn summarize(writer: &Writer, session: &PastSession) -> Result<String> {
    let earlier: Stored = disk::load_json(&summary::path(&writer.home, session.id()))?;
    let covered_before = earlier.covered;

    let mut progress = SummaryInProgress::resume(writer, session, earlier);
    let failure = match progress.complete(session) {
        Ok(()) => None,
        // A missing login, say, is not this session's fault and costs it no attempt.
        Err(error) if error.is::<SetupError>() => return Err(error),
        Err(error) => Some(error),
    };

    // A fresh start that wrote nothing leaves the old summary, which covers what it did before.
    if progress.stored.covered == 0 {
        progress.stored.covered = covered_before;
    }

    if let Some(error) = failure {
        progress.save_failure(&error)?;
        return Err(error);
    }
    progress.save_success()?;
    Ok(progress.stored.summary.unwrap_or_default().title)
}

struct SummaryInProgress<'a> {
    writer: &'a Writer,
    stored: Stored,
}

impl<'a> SummaryInProgress<'a> {
    fn resume(writer: &'a Writer, session: &PastSession, mut stored: Stored) -> Self {
        if has_continued(session, &stored) {
            stored.failures = 0;
        }
        if writer.afresh {
            stored.covered = 0;
        }
        stored.info = session.info.clone();
        stored.place = session.place.clone();
        stored.is_complete = false;

        Self { writer, stored }
    }

    fn complete(&mut self, session: &PastSession) -> Result<()> {
        self.summarize_new_parts(session)?;
        self.write_notes()
    }

    fn save_success(&mut self) -> Result<()> {
        self.stored.is_complete = true;
        self.stored.failures = 0;
        self.stored.error.clear();
        self.save()
    }

    fn save_failure(&mut self, error: &anyhow::Error) -> Result<()> {
        self.stored.failures += 1;
        self.stored.error = redact(&format!("{error:#}")).into();
        self.save()
    }

    fn save(&self) -> Result<()> {
        let path = summary::path(&self.writer.home, &self.stored.info.session);
        disk::save_json(&path, &self.stored)
    }

    fn summarize_new_parts(&mut self, session: &PastSession) -> Result<()> {
        let style = Style {
            format: Format::Extended,
            max_output: Some(MAX_TOOL_OUTPUT_BYTES),
        };
        let mut part = String::new();
        let mut position = 0;
        // The reader can only be stopped with an I/O error, so the real one is kept here.
        let mut failure = None;

        let read = session.read(|item| {
            let text = shorten_middle(&style.render(&item), MAX_ITEM_BYTES);
            if part.len() + text.len() > MAX_PART_BYTES {
                if let Err(error) = self.summarize_part(&part, position) {
                    failure = Some(error);
                    return Err(io::ErrorKind::Other.into());
                }
                part.clear();
            }

            position += text.len();
            if position > self.stored.covered {
                part += &text;
            }
            Ok(())
        });
        if let Some(error) = failure {
            return Err(error);
        }
        read?;

        if !part.is_empty() {
            self.summarize_part(&part, position)?;
        }
        Ok(())
    }

    /// Adds `part`, which ends at byte `end` of the session's text, to the summary and saves it.
    fn summarize_part(&mut self, part: &str, end: usize) -> Result<()> {
        let request = CodexRequest {
            schema: Some(SCHEMA.into()),
            ..self.writer.request.clone()
        };
        let answer = request.ask(&self.prompt(part)?, &self.writer.cancelled)?;

        self.stored.summary = Some(parse_summary(&answer)?);
        self.stored.covered = end;
        self.save()
    }

    fn prompt(&self, part: &str) -> Result<String> {
        let mut prompt = format!("{INSTRUCTIONS}\n");
        if self.stored.covered > 0
            && let Some(earlier) = &self.stored.summary
        {
            let earlier = serde_json::to_string(earlier)?;
            prompt += &format!("<earlier_summary>\n{earlier}\n</earlier_summary>\n\n");
        }
        Ok(prompt + &format!("<session>\n{part}</session>"))
    }

    /// Adds the summary's notes to the project's ledger, apart from those added before.
    fn write_notes(&mut self) -> Result<()> {
        let Some(summary) = &self.stored.summary else {
            return Ok(());
        };
        let mut drafts = draft_notes(summary);
        drafts.retain(|draft| !self.stored.noted.contains(&draft.text));

        let root = &self.stored.place.project;
        if drafts.is_empty() || !root.is_dir() {
            return Ok(());
        }

        let project = Project::find(&self.writer.home, root);
        let added = Operation::with(&project, Caller::Shell, |operation| {
            let mut texts = Vec::new();
            for draft in drafts {
                texts.push(notes::add(operation, draft)?.text);
            }
            Ok(texts)
        })?;
        self.stored.noted.extend(added);
        Ok(())
    }
}

fn parse_summary(answer: &str) -> Result<Summary> {
    let mut answer: Value = serde_json::from_str(answer).context("Codex's answer is not JSON")?;
    redact_strings(&mut answer, &|text| redact(text).into_owned());

    let summary: Summary =
        serde_json::from_value(answer).context("Codex's answer is not a summary")?;
    ensure!(
        !summary.title.trim().is_empty(),
        "Codex's summary has no title"
    );
    Ok(summary)
}

/// A note for each decision, and for each problem that was solved.
fn draft_notes(summary: &Summary) -> Vec<Note> {
    let mut drafts = Vec::new();
    for decision in &summary.decisions {
        let text = format!("{} Reason: {}", decision.what, decision.reason);
        drafts.push(draft_note(NoteKind::Decision, &text));
    }
    for problem in &summary.problems {
        if !problem.fix.trim().is_empty() {
            let text = format!("{} Fix: {}", problem.what, problem.fix);
            drafts.push(draft_note(NoteKind::Lesson, &text));
        }
    }
    drafts
}

fn draft_note(kind: NoteKind, text: &str) -> Note {
    Note {
        kind,
        text: shorten(text.trim(), MAX_NOTE_BYTES),
        model_written: true,
        ..Note::default()
    }
}
