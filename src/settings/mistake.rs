//! A mistake in a settings file: where it is, what it is, and what it voids.

use serde::{Deserialize, Serialize};

use crate::util::text::{line_and_column, one_line, shorten};

const MAX_DESCRIPTION_BYTES: usize = 200;
const MAX_NAME_BYTES: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mistake {
    pub line: usize,
    pub column: usize,
    pub description: String,
    pub voids: Voided,
}

/// The part of the file that is ignored because of a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Voided {
    /// One key, or one element of a list.
    Entry,
    /// A whole `[[path]]` or `[[check]]`.
    Table,
    /// Lines that are not TOML, counted from 1.
    Lines { first: usize, last: usize },
}

impl Mistake {
    /// `message` is what the parser or serde says of the byte at `offset`.
    pub fn new(text: &str, offset: usize, message: &str, voids: Voided) -> Self {
        let (line, column) = line_and_column(text, offset);
        Self {
            line,
            column,
            description: one_line(&reword(message), MAX_DESCRIPTION_BYTES),
            voids,
        }
    }
}

impl Voided {
    /// "This entry is ignored".
    pub fn clause(self) -> String {
        match self {
            Self::Entry => "This entry is ignored".to_owned(),
            Self::Table => "The whole table is ignored".to_owned(),
            Self::Lines { first, last } if first == last => format!("Line {first} is ignored"),
            Self::Lines { first, last } => format!("Lines {first} to {last} are ignored"),
        }
    }
}

/// The required field that serde's `message` says is missing, in backticks.
pub(super) fn missing_field(message: &str) -> Option<&str> {
    message.strip_prefix("missing field ")
}

/// Puts the libraries' messages in the terms of a settings file.
fn reword(message: &str) -> String {
    if let Some(field) = missing_field(message) {
        return format!("this table needs a valid {field}");
    }
    // The parser would also take a table for a mode or a profile, and its messages say so.
    if message.starts_with("wanted ") {
        return "expected a name in quotes".to_owned();
    }
    suggestion(message).unwrap_or_else(|| message.to_owned())
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into a guess at what was meant.
fn suggestion(message: &str) -> Option<String> {
    let (_, names) = message.strip_prefix("unknown ")?.split_once('`')?;
    let (wrong, valid) = names.rsplit_once("`, expected ")?;
    let wrong = shorten(wrong, MAX_NAME_BYTES);

    let lower_case = wrong.to_lowercase();
    let similarity = |name: &str| strsim::jaro_winkler(&lower_case, name);
    let valid_names = valid.split('`').skip(1).step_by(2);
    let nearest = valid_names.max_by(|one, other| similarity(one).total_cmp(&similarity(other)))?;

    Some(format!(
        "`{wrong}` is not valid here; did you mean `{nearest}`?"
    ))
}
