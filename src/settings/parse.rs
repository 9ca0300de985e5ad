//! Turns the text of a settings file into its valid entries and its mistakes.

use super::file::SettingsFile;
use super::mistake::Mistake;
use super::{bad_entries, broken_lines};
use crate::util::text::without_bom;

/// Mistakes beyond this many are only counted.
pub(super) const MAX_MISTAKES: usize = 10;

pub(super) struct Parsed {
    /// The valid entries, or `None` if no part of the text is TOML.
    pub file: Option<SettingsFile>,
    /// The syntax errors, and then the bad entries.
    pub mistakes: Vec<Mistake>,
    pub unlisted_mistakes: usize,
    pub has_syntax_error: bool,
}

pub(super) fn parse(text: &str) -> Parsed {
    let repaired = broken_lines::parse_around_errors(without_bom(text));
    let mut mistakes = repaired.mistakes;
    let has_syntax_error = !mistakes.is_empty();
    let mut total = mistakes.len();

    let mut file = None;
    if let Some(document) = repaired.document {
        let (valid, bad_entries) = bad_entries::separate(document.as_table());
        file = Some(valid);
        total += bad_entries.len();

        // Finding a line's number takes a pass over the text, so only the listed ones get one.
        for bad in bad_entries.iter().take(MAX_MISTAKES) {
            let text = document.raw();
            mistakes.push(Mistake::new(text, bad.offset, &bad.message, bad.voids));
        }
    }

    mistakes.truncate(MAX_MISTAKES);
    Parsed {
        file,
        unlisted_mistakes: total - mistakes.len(),
        mistakes,
        has_syntax_error,
    }
}
