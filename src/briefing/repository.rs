//! The briefing's lines about the branch and the changelog.

use super::budget::{Budget, NO_HEADING};
use crate::util::redact::redact;
use crate::util::text::{count, list, one_line, quote, without_bom};
use crate::worktree::{Repository, Worktree};

const MAX_COMMITS: usize = 3;
const MAX_CHANGELOG_ENTRIES: usize = 3;
const CHANGELOGS: [&str; 4] = ["CHANGELOG.md", "changelog.md", "CHANGES.md", "CHANGELOG"];
/// The unreleased section stands at the top of a changelog, so the rest is not read.
const CHANGELOG_HEAD_BYTES: u64 = 16 << 10;

/// Adds the branch, any unfinished merge or rebase, and the last commits.
pub(super) fn add_branch(budget: &mut Budget, repository: &Repository, rank: u32) {
    let mut line = match repository.branch() {
        Some(branch) => format!("Branch {}", one_line(branch, 80)),
        None => "Detached HEAD".to_owned(),
    };
    if let Some(operation) = repository.operation() {
        line += &format!(", in the middle of a {operation}");
    }

    let mut commits = Vec::new();
    for commit in repository.history().take(MAX_COMMITS) {
        let subject = quote(&redact(&commit.subject), 60);
        commits.push(format!("{} {subject}", commit.id.short()));
    }
    if !commits.is_empty() {
        line += &format!("; last commits: {}", commits.join(", "));
    }

    budget.add(NO_HEADING, rank, &line);
}

/// Adds the unreleased section of the first changelog that exists.
pub(super) fn add_changelog(budget: &mut Budget, worktree: &Worktree, rank: u32) {
    for name in CHANGELOGS {
        let Some(bytes) = worktree.first_bytes(&name.into(), CHANGELOG_HEAD_BYTES) else {
            continue;
        };

        let text = String::from_utf8_lossy(&bytes);
        if let Some(section) = describe_unreleased(without_bom(&text)) {
            budget.add(NO_HEADING, rank, &format!("{name} has {section}"));
        }
        return;
    }
}

/// `"Unreleased": "Add login", "Fix logout"`, or `None` if there is no such section.
fn describe_unreleased(changelog: &str) -> Option<String> {
    let mut lines = changelog.lines();
    let heading =
        lines.find(|line| heading_level(line) > 0 && line.to_lowercase().contains("unreleased"))?;

    let mut entries = Vec::new();
    for line in lines {
        let ends_section = (1..=heading_level(heading)).contains(&heading_level(line));
        if ends_section {
            break;
        }
        if let Some(entry) = line.strip_prefix("- ").or(line.strip_prefix("* ")) {
            entries.push(quote(&redact(entry), 70));
        }
    }

    let title = quote(heading.trim_start_matches(['#', ' ']), 50);
    let entries = if entries.is_empty() {
        count(0, "item")
    } else {
        list(entries, MAX_CHANGELOG_ENTRIES)
    };
    Some(format!("{title}: {entries}"))
}

/// The level of a Markdown heading, or zero for any other line.
fn heading_level(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b'#').count()
}
