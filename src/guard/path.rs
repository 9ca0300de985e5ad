//! `path`: a write matches a `[[path]]` entry.

use super::{Entry, Facts, Finding};
use crate::settings::{Mode, PathEntry, Rule, matches_any};
use crate::util::fingerprint;
use crate::util::path::RepoPath;
use crate::util::text::{list, quote};

fn matching<'a>(entry: &PathEntry, paths: &'a [RepoPath]) -> Vec<&'a RepoPath> {
    paths
        .iter()
        .filter(|path| matches_any(&entry.patterns, path))
        .collect()
}

fn reason(entry: &PathEntry) -> String {
    entry.message.as_deref().map_or_else(
        || format!("protect {}.", quote(&entry.patterns.join(", "), 80)),
        |message| quote(message, 300),
    )
}

/// One finding for each entry that guards any of `paths`. A file is the same fact before a call and after it.
pub fn guarded<'a>(
    headline: &'a str,
    entries: &'a [PathEntry],
    paths: &'a [RepoPath],
) -> impl Iterator<Item = Finding> {
    entries.iter().filter_map(move |entry| {
        let declared = Some(entry.write_mode()?);
        let particulars = matching(entry, paths).into_iter().map(|path| Entry {
            key: fingerprint(&("path", &entry.patterns, path)),
            ..Entry::plain(path.to_string(), "")
        });
        let finding = Finding::new(Rule::Path, headline.into(), particulars)?;
        Some(Finding {
            declared,
            ..finding
                .way_forward(format!("The project's settings say: {}", reason(entry)))
                .unless("the change is needed all the same")
        })
    })
}

pub(super) fn judge(facts: &Facts<'_>) -> Vec<Finding> {
    guarded(
        &format!("{} would change protected files:", facts.subject),
        facts.path_entries,
        &facts.written,
    )
    .collect()
}

/// At the end of a turn: the files that had to change along with `changed`, and are not among `all_changed`.
pub fn requirements(
    entries: &[PathEntry],
    changed: &[RepoPath],
    all_changed: &[RepoPath],
) -> Vec<Finding> {
    let judge = |entry: &PathEntry| {
        let causes = Some(matching(entry, changed)).filter(|causes| !causes.is_empty())?;
        let missing = entry.requires.iter().filter(|pattern| {
            !all_changed
                .iter()
                .any(|path| matches_any(std::slice::from_ref(pattern), path))
        });
        let particulars = missing.map(|pattern| {
            Entry::plain(crate::util::text::one_line(pattern, 100), "no change seen")
        });
        let finding = Finding::new(
            Rule::Path,
            format!(
                "this project requires these files to change along with {}:",
                list(causes, 3)
            ),
            particulars,
        )?;
        let why = entry
            .message
            .as_ref()
            .map(|_| format!("The project's settings say: {} ", reason(entry)))
            .unwrap_or_default();
        Some(Finding {
            declared: Some(entry.mode.unwrap_or(Mode::Confirm)),
            ..finding.way_forward(format!("{why}Change them, or tell the user why not."))
        })
    };
    entries.iter().filter_map(judge).collect()
}
