//! The briefing's lines about uncommitted files, and the TODOs that were added in them.

use std::cmp::Reverse;

use bstr::ByteSlice;

use super::budget::Budget;
use crate::changes::{Overview, Uncommitted};
use crate::ledger::Author;
use crate::session::ActorNames;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::text::{count, list, quote, shorten_middle};
use crate::worktree::diff;

pub(super) const HEADING: &str = "Uncommitted files, by who changed them last:";
const MAX_AUTHORS: usize = 5;
const MAX_FILES_PER_AUTHOR: usize = 6;
const TODO_MARKS: [&str; 2] = ["TODO", "FIXME"];
/// Only this many of the latest files are searched for new TODOs.
const MAX_TODO_FILES: usize = 24;
const MAX_TODO_FILE_BYTES: u64 = 256 << 10;
const MAX_TODOS: usize = 5;
/// How much worse each line ranks than the one before it.
const RANK_STEP: usize = 4;

pub(super) struct Ranks {
    pub first_author: u32,
    /// For the line that counts the files of the authors who are not named.
    pub other_authors: u32,
}

/// The files that one author changed last.
struct AuthorFiles<'a> {
    author: &'a Author,
    labels: Vec<String>,
}

/// The worktree's uncommitted files that git does not ignore.
pub(super) fn latest_first<'a>(overview: &'a Overview<'_>) -> Vec<(&'a RepoPath, &'a Uncommitted)> {
    let all = overview
        .files
        .all_uncommitted(&overview.project.worktree.id);
    let mut files: Vec<_> = all.filter(|(_, file)| !file.ignored).collect();
    files.sort_by_key(|(_, file)| Reverse(file.latest_change()));
    files
}

pub(super) fn add_by_author(
    budget: &mut Budget,
    names: &ActorNames<'_>,
    files: &[(&RepoPath, &Uncommitted)],
    ranks: Ranks,
) {
    let groups = group_by_last_author(files);
    let (named, others) = groups.split_at(groups.len().min(MAX_AUTHORS));

    for (group, rank) in named.iter().zip((ranks.first_author..).step_by(RANK_STEP)) {
        let author = names.author_name(group.author);
        let labels = group.labels.iter().map(|label| shorten_middle(label, 80));
        let line = format!("- {author}: {}", list(labels, MAX_FILES_PER_AUTHOR));
        budget.add(HEADING, rank, &line);
    }

    if !others.is_empty() {
        let total = others.iter().map(|group| group.labels.len()).sum();
        let line = format!("- others: {}", count(total, "file"));
        budget.add(HEADING, ranks.other_authors, &line);
    }
}

/// A session's subagents count as the session. Its uncertain changes are a group of their own.
fn group_by_last_author<'a>(files: &[(&RepoPath, &'a Uncommitted)]) -> Vec<AuthorFiles<'a>> {
    let mut groups: Vec<AuthorFiles<'a>> = Vec::new();
    for (path, file) in files {
        let Some(author) = file.authors.last() else {
            continue;
        };
        let label = match file.content {
            Some(_) => path.to_string(),
            None => format!("{path} (deleted)"),
        };

        let existing = groups.iter_mut().find(|group| {
            group.author.actor.session == author.actor.session
                && group.author.uncertain == author.uncertain
        });
        match existing {
            Some(group) => group.labels.push(label),
            None => groups.push(AuthorFiles {
                author,
                labels: vec![label],
            }),
        }
    }
    groups
}

pub(super) fn add_todos(
    budget: &mut Budget,
    overview: &Overview<'_>,
    files: &[(&RepoPath, &Uncommitted)],
    rank: u32,
) {
    let searched = files.iter().take(MAX_TODO_FILES);
    let lines = searched.flat_map(|(path, _)| new_todo_lines(overview, path));

    for (line, rank) in lines.take(MAX_TODOS).zip((rank..).step_by(RANK_STEP)) {
        budget.add("TODOs added in them:", rank, &line);
    }
}

/// A line for each TODO in `path` that is not committed. A large or unreadable file has none.
fn new_todo_lines(overview: &Overview<'_>, path: &RepoPath) -> Vec<String> {
    let project = overview.project;
    let Some(current) = project.worktree.current_bytes(path, MAX_TODO_FILE_BYTES) else {
        return Vec::new();
    };
    if !diff::is_text(&current) || !TODO_MARKS.iter().any(|mark| current.contains_str(mark)) {
        return Vec::new();
    }

    let scanned = overview.on_disk.get(path);
    let Some(committed) = scanned.and_then(|file| project.small_bytes(path, file.base)) else {
        return Vec::new();
    };

    let mut lines = Vec::new();
    for (number, line) in diff::new_lines(&committed, &current) {
        if let Some(todo) = todo_in(line) {
            let todo = quote(&redact(&todo.to_str_lossy()), 90);
            lines.push(format!("- {path}:{number} {todo}"));
        }
        if lines.len() == MAX_TODOS {
            break;
        }
    }
    lines
}

/// The rest of `line` from a TODO mark that stands as a word of its own.
fn todo_in(line: &[u8]) -> Option<&[u8]> {
    let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';

    for mark in TODO_MARKS {
        let Some(start) = line.find(mark) else {
            continue;
        };
        let before = line[..start].last();
        let after = line.get(start + mark.len());
        if !before.is_some_and(is_word_byte) && !after.is_some_and(is_word_byte) {
            return Some(&line[start..]);
        }
    }
    None
}
