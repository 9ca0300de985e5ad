//! What a model wrote about sessions. It cost tokens, so it is stored apart from the index.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::PastSession;
use super::session::Place;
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
    /// Stands for the summaries that it was written from.
    pub source: u64,
}

impl Summary {
    pub fn markdown(&self) -> String {
        let choices = |choices: &[Choice]| {
            choices
                .iter()
                .map(|choice| format!("{} Reason: {}", choice.what, choice.reason))
                .collect()
        };
        let problem = |problem: &Problem| {
            format!(
                "{} Evidence: {} Fix: {}",
                problem.what, problem.evidence, problem.fix
            )
        };
        let sections: [(&str, Vec<String>); 5] = [
            ("Decisions", choices(&self.decisions)),
            ("Rejected", choices(&self.rejected)),
            ("Problems", self.problems.iter().map(problem).collect()),
            ("Follow-ups", self.follow_ups.clone()),
            ("Open questions", self.open_questions.clone()),
        ];
        let sections = sections.iter().filter(|(_, lines)| !lines.is_empty());
        [self.what_happened.clone()]
            .into_iter()
            .chain(sections.map(|(title, lines)| format!("\n\n{title}:\n- {}", lines.join("\n- "))))
            .collect()
    }
}

pub(super) fn dir(home: &Home) -> PathBuf {
    home.dir().join("summaries")
}

pub fn path(home: &Home, session: &SessionId) -> PathBuf {
    dir(home).join(format!(
        "{}-{:016x}.json",
        session.host,
        fingerprint(&session.id)
    ))
}

pub fn story_path(home: &Home, project: &Path) -> PathBuf {
    home.dir().join(format!(
        "stories/{:016x}.json",
        fingerprint(&project.to_string_lossy())
    ))
}

pub fn of(home: &Home, session: &PastSession) -> Option<Summary> {
    disk::load_json::<Stored>(&path(home, session.id()))
        .ok()?
        .summary
}

pub(super) fn for_index(path: &Path) -> Result<(PastSession, Option<Item>)> {
    let Stored {
        mut info,
        place,
        summary,
        ..
    } = disk::load_json(path)?;
    let text = summary
        .as_ref()
        .map(|summary| format!("{}\n{}", summary.title, summary.markdown()));
    let item = text.map(|text| Item {
        at: info.ended,
        ..Item::new(ItemKind::Summary, &text)
    });
    info.title = summary
        .as_ref()
        .map_or(info.title, |summary| one_line(&summary.title, 120));
    let gist = summary.map(|summary| one_line(&summary.what_happened, 300));
    Ok((
        PastSession {
            info,
            place,
            gist,
            ..PastSession::default()
        },
        item,
    ))
}
