//! `path`: a write matches a `[[path]]` entry, or a turn lacks the files that an entry requires.

use super::restore_hint;
use crate::guard::facts::{Aftermath, Facts, TurnFacts};
use crate::guard::finding::{Entry, Finding};
use crate::settings::{Mode, PathEntry, Rule};
use crate::util::path::RepoPath;
use crate::util::spelling::Spelling;
use crate::util::text::{list, one_line, quote};

/// One finding for each entry that protects a file that the call would change.
pub(super) fn judge(facts: &Facts<'_>) -> Vec<Finding> {
    let judge_entry = |entry: &PathEntry| {
        let paths = matching(entry, facts.written.as_ref()?, facts.spelling);
        let headline = format!("{} would change protected files:", facts.subject);
        let mut finding = protected(entry, headline, &paths)?;
        // The agent decides whether to go on, so it is shown what else the change may affect.
        if finding.declared_mode == Some(Mode::Confirm) {
            finding.explain_impact_of = Some(paths[0].clone());
        }
        Some(
            finding
                .with_way_forward(reason(entry))
                .repeat_if("the change is needed all the same"),
        )
    };
    facts.path_entries.iter().filter_map(judge_entry).collect()
}

/// A script may change a protected file without its command line saying so.
pub(super) fn judge_afterwards(aftermath: &Aftermath<'_>) -> Vec<Finding> {
    let judge_entry = |entry: &PathEntry| {
        let paths = matching(entry, &aftermath.unforeseen, aftermath.spelling);
        let finding = protected(
            entry,
            format!("{} changed protected files:", aftermath.subject),
            &paths,
        )?;
        let way_back = restore_hint::if_unintended(aftermath, &paths);
        Some(finding.with_way_forward(format!("{} {way_back}", reason(entry))))
    };
    aftermath
        .path_entries
        .iter()
        .filter_map(judge_entry)
        .collect()
}

/// The files that had to change along with this turn's, and have not.
pub(in crate::guard) fn judge_turn(turn: &TurnFacts<'_>) -> Vec<Finding> {
    let judge_entry = |entry: &PathEntry| {
        let causes = matching(entry, turn.changed, turn.spelling);
        if causes.is_empty() {
            return None;
        }
        let has_changed = |pattern: &String| {
            turn.ever_changed.iter().any(|path| {
                turn.spelling
                    .matches_any(std::slice::from_ref(pattern), path)
            })
        };
        let missing = entry
            .requires
            .iter()
            .filter(|pattern| !has_changed(pattern));
        let entries = missing.map(|pattern| Entry::plain(one_line(pattern, 100), "no change seen"));

        let headline = format!(
            "this project requires these files to change along with {}:",
            list(causes, 3)
        );
        let mut finding = Finding::new(Rule::Path, headline, entries)?;
        finding.declared_mode = Some(entry.mode.unwrap_or(Mode::Confirm));
        let request = "Change them, or tell the user why not.";
        Some(match entry.message {
            Some(_) => finding.with_way_forward(format!("{} {request}", reason(entry))),
            None => finding.with_way_forward(request),
        })
    };
    turn.path_entries.iter().filter_map(judge_entry).collect()
}

fn matching<'a>(entry: &PathEntry, paths: &'a [RepoPath], spelling: Spelling) -> Vec<&'a RepoPath> {
    paths
        .iter()
        .filter(|path| spelling.matches_any(&entry.patterns, path))
        .collect()
}

/// `None` without `paths`, and for an entry that only requires other files.
fn protected(entry: &PathEntry, headline: String, paths: &[&RepoPath]) -> Option<Finding> {
    let mode = entry.write_mode()?;
    // The key is the same before a call and after it, so that a file is pointed out once.
    let entries = paths
        .iter()
        .map(|path| Entry::plain(path.to_string(), "").with_key(&("path", &entry.patterns, path)));
    let finding = Finding::new(Rule::Path, headline, entries)?;
    Some(Finding {
        declared_mode: Some(mode),
        ..finding
    })
}

fn reason(entry: &PathEntry) -> String {
    let said = match &entry.message {
        Some(message) => quote(message, 300),
        None => format!("protect {}.", quote(&entry.patterns.join(", "), 80)),
    };
    format!("The project's settings say: {said}")
}
