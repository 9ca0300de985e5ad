//! What is in force from one settings file, and how its problems are worded.
//!
//! | The file | With a last good version | Without one |
//! |---|---|---|
//! | Has bad entries | The valid entries, laid over that version | The valid entries |
//! | Has a syntax error | That version | The valid entries on the other lines |
//! | Cannot be read | That version | Nothing |

use serde::{Deserialize, Serialize};

use super::file::SettingsFile;
use super::mistake::Mistake;
use super::parse::parse;
use crate::util::fingerprint;
use crate::util::text::count;

/// The hash of a file that does not exist.
const ABSENT: u64 = 0;

/// What an attempt to read a file gave.
#[derive(Serialize)]
pub(super) enum FileText {
    Absent,
    Text(String),
    /// With the reason.
    Unreadable(String),
}

/// The outcome of the last time that a file was read. The default is that of an absent file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reading {
    /// Of the [`FileText`] that was read.
    hash: u64,
    /// The last version that had no mistake.
    last_good: Option<SettingsFile>,
    /// What is in force in place of `last_good`, while the file has mistakes.
    salvaged: Option<SettingsFile>,
    mistakes: Vec<Mistake>,
    unlisted_mistakes: usize,
    unreadable: Option<String>,
}

impl Reading {
    /// A reading of which only the last good version is known.
    pub fn with_last_good(last_good: Option<SettingsFile>) -> Self {
        Self {
            last_good,
            ..Self::default()
        }
    }

    /// Takes in the file as it is now. Returns whether it has changed; only then is it parsed.
    pub fn update(&mut self, text: FileText) -> bool {
        let hash = match text {
            FileText::Absent => ABSENT,
            _ => fingerprint(&text),
        };
        if hash == self.hash {
            return false;
        }

        *self = Self::with_last_good(self.last_good.take());
        self.hash = hash;
        match text {
            FileText::Absent => self.last_good = None,
            FileText::Text(text) => self.take_in(&text),
            FileText::Unreadable(reason) => self.unreadable = Some(reason),
        }
        true
    }

    fn take_in(&mut self, text: &str) {
        let parsed = parse(text);
        if parsed.mistakes.is_empty() {
            self.last_good = parsed.file;
            return;
        }

        self.mistakes = parsed.mistakes;
        self.unlisted_mistakes = parsed.unlisted_mistakes;
        self.salvaged = match &self.last_good {
            None => parsed.file,
            // Reading around a syntax error is guesswork, and the last good version is not.
            Some(_) if parsed.has_syntax_error => None,
            Some(last_good) => {
                let mut combined = last_good.clone();
                combined.overlay(parsed.file.unwrap_or_default());
                Some(combined)
            }
        };
    }

    pub fn has_anything_in_force(&self) -> bool {
        self.salvaged.is_some() || self.last_good.is_some()
    }

    pub fn has_problems(&self) -> bool {
        !self.mistakes.is_empty() || self.unreadable.is_some()
    }

    pub fn into_file_in_force(self) -> SettingsFile {
        self.salvaged.or(self.last_good).unwrap_or_default()
    }

    /// Whether `other` has the same mistakes, if perhaps on other lines.
    pub fn has_the_mistakes_of(&self, other: &Self) -> bool {
        let is_shared = |theirs: &Mistake| {
            let mut ours = self.mistakes.iter();
            ours.any(|mistake| mistake.description == theirs.description)
        };
        other.unreadable.is_none() && other.mistakes.iter().all(is_shared)
    }

    /// A complete statement for each problem of the file called `name`. `if_nothing_holds` is the
    /// sentence to end with if no entry of the file is in force.
    pub fn problems(&self, name: &str, if_nothing_holds: &str) -> Vec<String> {
        let if_whole_file_is_void = if self.last_good.is_some() {
            "The last good version of the file stays in force."
        } else {
            if_nothing_holds
        };
        if let Some(reason) = &self.unreadable {
            return vec![format!(
                "{name} cannot be read: {reason}. {if_whole_file_is_void}"
            )];
        }

        let consequence = |ignored: &str| match self.salvaged {
            Some(_) => format!("{ignored}; {}.", self.what_holds()),
            None => if_whole_file_is_void.to_owned(),
        };

        let mut problems = Vec::new();
        for mistake in &self.mistakes {
            let place = format!("{name}:{}:{}", mistake.line, mistake.column);
            let description = as_sentence(&mistake.description);
            let consequence = consequence(&mistake.voids.clause());
            problems.push(format!("{place}: {description} {consequence}"));
        }
        if self.unlisted_mistakes > 0 {
            let more = count(self.unlisted_mistakes, "more mistake");
            let consequence = consequence("Each bad entry is ignored");
            problems.push(format!("{name} has {more}. {consequence}"));
        }
        problems
    }

    fn what_holds(&self) -> String {
        let holds = if self.mistakes.len() == 1 {
            "the rest of the file holds"
        } else {
            "the file's valid entries hold"
        };
        match self.last_good {
            Some(_) => format!("{holds}, on top of its last good version"),
            None => holds.to_owned(),
        }
    }
}

fn as_sentence(description: &str) -> String {
    if description.ends_with(['?', '.']) {
        description.to_owned()
    } else {
        format!("{description}.")
    }
}
