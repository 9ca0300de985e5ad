//! The files that a patch in Codex's `apply_patch` format names.

use super::{How, Target, Write};

/// Every file of `patch`, and both ends of a move. Lines of content begin with `+`, `-` or a space,
/// so one that quotes a header is not taken for one.
pub fn writes(patch: &str, cwd: &str) -> Vec<Write> {
    let mut writes: Vec<Write> = Vec::new();
    let mut in_update = false;
    for line in patch.lines() {
        // Codex accepts an indented header, except where a space marks a line of context.
        let line = if in_update {
            line.trim_end()
        } else {
            line.trim()
        };
        let Some((header, path)) = line
            .strip_prefix("*** ")
            .and_then(|rest| rest.split_once(": "))
        else {
            continue;
        };
        let how = match header {
            "Add File" | "Move to" => How::Overwrite,
            "Update File" => How::Edit,
            "Delete File" => How::Delete { recursive: false },
            _ => continue,
        };
        if let Some(source) = writes.last_mut().filter(|_| header == "Move to") {
            source.how = How::MoveAway;
        }
        in_update = matches!(header, "Update File" | "Move to");
        writes.push(Write::new(Target::resolve(cwd, path.trim()), how));
    }
    // Deleting a file and adding it again is how a model rewrites one.
    let added: std::collections::HashSet<String> = writes
        .iter()
        .filter(|write| write.how == How::Overwrite)
        .map(|write| write.target.root.clone())
        .collect();
    writes.retain(|write| {
        !matches!(write.how, How::Delete { .. }) || !added.contains(&write.target.root)
    });
    writes
}
