//! Summaries of sessions. Each part of a session is sent once, with the summary of what came before it.

use std::io;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Request, SetupError};
use crate::chronicle::PastSession;
use crate::chronicle::export::{Format, Style};
use crate::chronicle::summary::{self, Stored, Summary};
use crate::cooperate::{Caller, Operation};
use crate::ledger::Home;
use crate::ledger::schema::{Note, NoteKind};
use crate::notes;
use crate::project::Project;
use crate::util::disk;
use crate::util::redact::redact;
use crate::util::text::{shorten, shorten_middle};
use crate::util::time::Timestamp;

/// About 60,000 tokens.
pub(super) const PART_BYTES: usize = 240_000;
const MAX_ITEM_BYTES: usize = 40_000;
const MAX_OUTPUT_BYTES: usize = 600;
pub const MAX_ATTEMPTS: u32 = 3;
/// A session that no hook reports on counts as active for this long.
const QUIET_TIME: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Due,
    Done,
    Active,
    GivenUp,
}

fn has_continued(stored: &Stored, session: &PastSession) -> bool {
    (stored.info.ended, stored.info.prompts) != (session.info.ended, session.info.prompts)
}

pub fn standing(home: &Home, session: &PastSession) -> Result<Standing> {
    let stored: Stored = disk::load_json(&summary::path(home, session.id()))?;
    let is_active = || -> Result<bool> {
        let (roster, now): (crate::session::Roster, _) = (
            home.ledger(&session.place.project).read()?.view(&()),
            Timestamp::now(),
        );
        Ok(roster
            .get(session.id())
            .map_or(now.since(session.last_active()) < QUIET_TIME, |presence| {
                presence.is_live(now)
            }))
    };
    Ok(match stored {
        _ if stored.is_complete && !has_continued(&stored, session) => Standing::Done,
        _ if stored.failures >= MAX_ATTEMPTS && !has_continued(&stored, session) => {
            Standing::GivenUp
        }
        _ if is_active()? => Standing::Active,
        _ => Standing::Due,
    })
}

fn redact_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = redact(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(redact_strings),
        Value::Object(fields) => fields.values_mut().for_each(redact_strings),
        _ => {}
    }
}

struct Work<'a> {
    home: &'a Home,
    request: Request,
    cancelled: &'a AtomicBool,
    stored: Stored,
}

impl Work<'_> {
    fn save(&self) -> Result<()> {
        disk::save_json(
            &summary::path(self.home, &self.stored.info.session),
            &self.stored,
        )
    }

    /// Folds `part`, which ends at `position` of the session's text, into the summary.
    fn take_in(&mut self, part: &str, position: usize) -> Result<()> {
        let earlier = self
            .stored
            .summary
            .as_ref()
            .filter(|_| self.stored.covered > 0)
            .map(serde_json::to_string)
            .transpose()?;
        let earlier = earlier
            .map(|summary| format!("<earlier_summary>\n{summary}\n</earlier_summary>\n\n"))
            .unwrap_or_default();
        let prompt = format!(
            "{}\n{earlier}<session>\n{part}</session>",
            include_str!("../../templates/summary-prompt.txt")
        );
        let answer = self.request.ask(&prompt, self.cancelled)?;
        let mut answer: Value =
            serde_json::from_str(&answer).context("Codex's answer is not JSON")?;
        redact_strings(&mut answer);
        let summary: Summary =
            serde_json::from_value(answer).context("Codex's answer is not a summary")?;
        ensure!(
            !summary.title.trim().is_empty(),
            "Codex's summary has no title"
        );
        (self.stored.summary, self.stored.covered) = (Some(summary), position);
        self.save()
    }

    fn read(&mut self, session: &PastSession) -> Result<()> {
        let style = Style {
            format: Format::Extended,
            max_output: Some(MAX_OUTPUT_BYTES),
        };
        let (mut part, mut position, mut failure) = (String::new(), 0, None);
        let read = session.read(|item| {
            let text = shorten_middle(&style.render(&item), MAX_ITEM_BYTES);
            if part.len() + text.len() > PART_BYTES {
                failure = self.take_in(&std::mem::take(&mut part), position).err();
            }
            position += text.len();
            part += if position > self.stored.covered {
                &text
            } else {
                ""
            };
            if failure.is_some() {
                Err(io::ErrorKind::Other.into())
            } else {
                Ok(())
            }
        });
        failure.map_or(read, Err)?;
        if part.is_empty() {
            Ok(())
        } else {
            self.take_in(&part, position)
        }
    }

    fn write_notes(&mut self) -> Result<()> {
        let Some(summary) = &self.stored.summary else {
            return Ok(());
        };
        let decisions = summary.decisions.iter().map(|choice| {
            (
                NoteKind::Decision,
                format!("{} Reason: {}", choice.what, choice.reason),
            )
        });
        let solved = summary
            .problems
            .iter()
            .filter(|problem| !problem.fix.trim().is_empty());
        let lessons = solved.map(|problem| {
            (
                NoteKind::Lesson,
                format!("{} Fix: {}", problem.what, problem.fix),
            )
        });
        let drafts = decisions.chain(lessons).map(|(kind, text)| Note {
            kind,
            text: shorten(text.trim(), 1_000),
            model_written: true,
            ..Note::default()
        });
        let drafts: Vec<Note> = drafts
            .filter(|note| !self.stored.noted.contains(&note.text))
            .collect();
        let root = &self.stored.place.project;
        if drafts.is_empty() || !root.is_dir() {
            return Ok(());
        }
        let add = |operation: &mut Operation<'_>| {
            drafts
                .into_iter()
                .map(|draft| Ok(notes::add(operation, draft)?.text))
                .collect::<Result<Vec<_>>>()
        };
        self.stored.noted.extend(Operation::with(
            &Project::find(self.home, root),
            Caller::Shell,
            add,
        )?);
        Ok(())
    }
}

/// Summarises what is new in `session`, or all of it `afresh`. Returns the title.
pub fn summarize(
    home: &Home,
    session: &PastSession,
    request: &Request,
    afresh: bool,
    cancelled: &AtomicBool,
) -> Result<String> {
    let earlier: Stored = disk::load_json(&summary::path(home, session.id()))?;
    let (covered_before, covered) = (earlier.covered, if afresh { 0 } else { earlier.covered });
    let failures = if has_continued(&earlier, session) {
        0
    } else {
        earlier.failures
    };
    let stored = Stored {
        info: session.info.clone(),
        place: session.place.clone(),
        covered,
        failures,
        is_complete: false,
        ..earlier
    };
    let request = Request {
        schema: Some(include_str!("../../templates/summary-schema.json").into()),
        ..request.clone()
    };
    let mut work = Work {
        home,
        request,
        cancelled,
        stored,
    };
    let result = work.read(session).and_then(|()| work.write_notes());
    let stored = &mut work.stored;
    if stored.covered == 0 {
        // Nothing new was written, so the old summary still stands.
        stored.covered = covered_before;
    }
    match &result {
        Ok(()) => (stored.is_complete, stored.failures, stored.error) = (true, 0, String::new()),
        Err(error) if error.is::<SetupError>() => return result.map(|()| String::new()),
        Err(error) => {
            (stored.failures, stored.error) =
                (stored.failures + 1, redact(&format!("{error:#}")).into())
        }
    }
    work.save()
        .and(result)
        .map(|()| work.stored.summary.unwrap_or_default().title)
}
