//! What a model wrote about sessions. It cost tokens, so it is stored apart from the index.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::session::{PastSession, Place};
use crate::host::transcript::{Item, ItemKind, TranscriptInfo};
use crate::ledger::{Home, SessionId};
use crate::util::text::one_line;
use crate::util::{disk, fingerprint};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub what: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub what: String,
    pub evidence: String,
    pub fix: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub title: String,
    pub what_happened: String,
    pub decisions: Vec<Choice>,
    pub rejected: Vec<Choice>,
    pub problems: Vec<Problem>,
    pub follow_ups: Vec<String>,
    pub open_questions: Vec<String>,
}

/// One session's file. This is a stored format: fields are only ever added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stored {
    #[serde(rename = "facts")]
    pub info: TranscriptInfo,
    pub place: Place,
    pub summary: Option<Summary>,
    /// How many bytes of the session's text the summary covers.
    pub covered: usize,
    /// The summary covers all that `info` describes.
    pub is_complete: bool,
    pub failures: u32,
    pub error: String,
    /// The notes that were made from it.
    pub noted: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Story {
    pub text: String,
    /// A fingerprint of the summaries that it was written from.
    pub source: u64,
}

impl Summary {
    pub fn markdown(&self) -> String {
        let decisions = self.decisions.iter().map(Choice::line);
        let rejected = self.rejected.iter().map(Choice::line);
        let problems = self.problems.iter().map(Problem::line);

        let mut text = self.what_happened.clone();
        add_list(&mut text, "Decisions", decisions.collect());
        add_list(&mut text, "Rejected", rejected.collect());
        add_list(&mut text, "Problems", problems.collect());
        add_list(&mut text, "Follow-ups", self.follow_ups.clone());
        add_list(&mut text, "Open questions", self.open_questions.clone());
        text
    }
}

impl Choice {
    fn line(&self) -> String {
        format!("{} Reason: {}", self.what, self.reason)
    }
}

impl Problem {
    fn line(&self) -> String {
        format!(
            "{} Evidence: {} Fix: {}",
            self.what, self.evidence, self.fix
        )
    }
}

fn add_list(text: &mut String, title: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        *text += &format!("\n\n{title}:\n- {}", lines.join("\n- "));
    }
}

pub(super) fn dir(home: &Home) -> PathBuf {
    home.dir().join("summaries")
}

pub fn path(home: &Home, session: &SessionId) -> PathBuf {
    let key = fingerprint(&session.id);
    dir(home).join(format!("{}-{key:016x}.json", session.host))
}

pub fn story_path(home: &Home, project: &Path) -> PathBuf {
    let key = fingerprint(&project.to_string_lossy());
    home.dir().join(format!("stories/{key:016x}.json"))
}

/// `None` also if the file is damaged, which the index reports when it reads the file.
pub fn of(home: &Home, session: &PastSession) -> Option<Summary> {
    let stored: Stored = disk::load_json(&path(home, session.id())).ok()?;
    stored.summary
}

/// The session that the file at `path` is about, and its summary as an item if it has one yet.
pub(super) fn for_index(path: &Path) -> Result<(PastSession, Option<Item>)> {
    let stored: Stored = disk::load_json(path)?;
    let mut session = PastSession {
        info: stored.info,
        place: stored.place,
        ..PastSession::default()
    };
    let Some(summary) = stored.summary else {
        return Ok((session, None));
    };

    session.info.title = one_line(&summary.title, 120);
    session.gist = Some(one_line(&summary.what_happened, 300));
    let text = format!("{}\n{}", summary.title, summary.markdown());
    let item = Item {
        at: session.info.ended,
        ..Item::new(ItemKind::Summary, &text)
    };
    Ok((session, Some(item)))
}
