//! The files that a patch in Codex's `apply_patch` format names.

use std::collections::HashSet;

use super::effects::{How, Write};
use super::target::Target;

/// Every file of `patch`, and both ends of a move.
///
/// Lines of content begin with `+`, `-` or a space, so one that quotes a header is not taken for
/// a header.
pub fn writes(patch: &str, cwd: &str) -> Vec<Write> {
    let mut writes: Vec<Write> = Vec::new();
    let mut in_update = false;

    for line in patch.lines() {
        // Codex accepts an indented header, except in an update, where a space marks context.
        let line = if in_update { line } else { line.trim_start() };
        let Some(header) = line.trim_end().strip_prefix("*** ") else {
            continue;
        };
        let Some((action, path)) = header.split_once(": ") else {
            continue;
        };

        let how = match action {
            "Add File" | "Move to" => How::Overwrite,
            "Update File" => How::Edit,
            "Delete File" => How::Delete { recursive: false },
            _ => continue,
        };
        if action == "Move to"
            && let Some(source) = writes.last_mut()
        {
            source.how = How::MoveAway;
        }

        in_update = matches!(action, "Update File" | "Move to");
        writes.push(Write::new(Target::resolve(cwd, path.trim()), how));
    }

    drop_deletes_of_rewritten_files(&mut writes);
    writes
}

/// A model rewrites a file by deleting it and adding it again, which is only an overwrite.
fn drop_deletes_of_rewritten_files(writes: &mut Vec<Write>) {
    let added: HashSet<String> = writes
        .iter()
        .filter(|write| write.how == How::Overwrite)
        .map(|write| write.target.root.clone())
        .collect();

    writes.retain(|write| {
        let is_delete = matches!(write.how, How::Delete { .. });
        !(is_delete && added.contains(&write.target.root))
    });
}
