//! The edits in Codex's transcripts, as one item for each file.

use std::collections::BTreeMap;
use std::path::Path;

use crate::host::json::Object;
use crate::host::transcript::parser::diff_lines;
use crate::host::transcript::{Item, ItemKind};
use crate::ledger::Outcome;
use crate::util::path::normalize;

fn change(cwd: &Path, path: &str) -> Item {
    let path = normalize(&cwd.join(path));
    Item::new(ItemKind::Change, &path.to_string_lossy())
}

/// The patch in a command line that runs `apply_patch`.
pub(super) fn in_command(command: &str) -> Option<&str> {
    let (before, patch) = command.split_once("*** Begin Patch")?;

    // Codex also accepts the name without its underscore.
    if !before.replace('_', "").contains("applypatch") {
        return None;
    }
    Some(patch)
}

/// The edits that the text of a patch asks for.
pub(super) fn changes_of_patch(patch: &str, cwd: &Path) -> Vec<Item> {
    let mut changes: Vec<Item> = Vec::new();
    for line in patch.lines() {
        if line.trim() == "*** End Patch" {
            break;
        }

        if let Some(path) = path_in_header(line) {
            changes.push(change(cwd, path));
        } else if let Some(current) = changes.last_mut() {
            current.output.push_str(line);
            current.output.push('\n');
        }
    }
    changes
}

/// The path in a line such as `*** Update File: PATH`.
fn path_in_header(line: &str) -> Option<&str> {
    let (_, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    Some(path.trim())
}

/// The edits that the event at the end of a patch reports.
pub(super) fn changes_of_event(event: &Object<'_>, cwd: &Path) -> Vec<Item> {
    let has_failed = event.raw("success") == Some("false")
        || matches!(event.word("status"), "failed" | "declined");
    let outcome = if has_failed {
        Outcome::Failed
    } else {
        Outcome::Passed
    };

    let files: BTreeMap<String, Object<'_>> = event.get("changes").unwrap_or_default();
    let mut changes = Vec::new();
    for (path, file) in &files {
        let edited = change(cwd, path).with_output(diff_of(file));
        changes.push(edited.with_outcome(outcome));

        if let Some(destination) = file.string("move_path") {
            changes.push(change(cwd, &destination).with_outcome(outcome));
        }
    }
    changes
}

/// A file that was added or deleted comes with its content in place of a diff.
fn diff_of(file: &Object<'_>) -> String {
    if let Some(diff) = file.string("unified_diff") {
        return diff;
    }

    let is_deleted = file.word("type") == "delete";
    let sign = if is_deleted { '-' } else { '+' };
    diff_lines(sign, &file.text("content"))
}
