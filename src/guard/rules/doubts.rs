//! Says so when a finding holds only if a `cd` fails or a variable is empty.

use std::path::Path;

use crate::guard::facts::Facts;
use crate::guard::finding::Finding;
use crate::settings::Rule;

/// Marks each entry that rests on a doubt, and says how to write the command without it.
pub(super) fn explain(mut finding: Finding, facts: &Facts<'_>) -> Finding {
    // These two word their own doubts, since their entries are not paths.
    if matches!(finding.rule, Rule::Irreversible | Rule::History) {
        return finding;
    }

    let mut remedies = Vec::new();
    for entry in &mut finding.entries {
        // An entry about a file or a directory has its path for a label.
        let unversioned = facts
            .unversioned
            .iter()
            .find(|area| area.label == entry.label);
        let path = unversioned.map_or(Path::new(&entry.label), |area| &area.path);
        let Some(doubt) = facts.doubt_about(path) else {
            continue;
        };

        if !entry.note.is_empty() {
            entry.note.push_str("; ");
        }
        entry.note.push_str(&doubt.to_string());
        if !remedies.contains(&doubt.remedy()) {
            remedies.push(doubt.remedy());
        }
    }

    if !remedies.is_empty() {
        remedies.push(finding.way_forward);
        finding.way_forward = remedies.join(" ").trim_end().to_owned();
    }
    finding
}
