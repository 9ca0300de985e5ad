//! The hunks of a patch, as git writes them.

use std::ops::Range;

use super::hunks::hunks;
use super::split;

const CONTEXT_LINES: usize = 3;

pub fn unified(old: &[u8], new: &[u8]) -> Vec<u8> {
    let old = split(old);
    let new = split(new);
    let hunks = hunks(&old, &new);

    let mut patch = Vec::new();
    for group in hunks.chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT_LINES) {
        let first = &group[0];
        let last = &group[group.len() - 1];
        let above = first.old.start.min(CONTEXT_LINES);
        let below = (old.len() - last.old.end).min(CONTEXT_LINES);
        let old_span = span(first.old.start - above..last.old.end + below);
        let new_span = span(first.new.start - above..last.new.end + below);
        patch.extend(format!("@@ -{old_span} +{new_span} @@\n").bytes());

        let mut position = first.old.start - above;
        for hunk in group {
            write_lines(&mut patch, b' ', &old[position..hunk.old.start]);
            write_lines(&mut patch, b'-', &old[hunk.old.clone()]);
            write_lines(&mut patch, b'+', &new[hunk.new.clone()]);
            position = hunk.old.end;
        }
        write_lines(&mut patch, b' ', &old[position..position + below]);
    }
    patch
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_lines(patch: &mut Vec<u8>, mark: u8, lines: &[&[u8]]) {
    for line in lines {
        patch.push(mark);
        patch.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            patch.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}
