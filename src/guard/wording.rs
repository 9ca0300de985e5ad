//! Findings as the agent and the person read them: a fact, its sources, then the way forward.

use std::collections::BTreeMap;

use super::finding::{Entry, Finding};
use super::impact;
use crate::changes::Snapshot;
use crate::ledger::schema::{Edit, Store};
use crate::ledger::{CallId, State};
use crate::project::Project;
use crate::session::ActorNames;
use crate::settings::Settings;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::text::{count, list, size};
use crate::util::time::Timestamp;
use crate::worktree::backup::Settled;
use crate::worktree::{MAX_FILE_BYTES, MAX_IGNORED_FILE_BYTES, UnenteredDir, UnenteredKind};

const MAX_ENTRIES: usize = 6;
/// One very long path does not push the other lines' details off the screen.
const MAX_LABEL_WIDTH: usize = 48;

pub struct Wording<'a> {
    project: &'a Project,
    state: &'a State,
    names: ActorNames<'a>,
}

impl<'a> Wording<'a> {
    pub fn new(project: &'a Project, state: &'a State, now: Timestamp) -> Self {
        Self {
            project,
            state,
            names: ActorNames::new(state, now),
        }
    }

    pub(super) fn finding(&self, finding: &Finding) -> String {
        self.compose(finding, Vec::new(), "")
    }

    /// `how_to_override` says how the call can still be made to run.
    pub(super) fn refusal(&self, finding: &Finding, how_to_override: &str) -> String {
        let background = match &finding.explain_impact_of {
            Some(path) => impact::lines(self.project, self.state, path),
            None => Vec::new(),
        };
        self.compose(finding, background, how_to_override)
    }

    fn compose(&self, finding: &Finding, background: Vec<String>, closing: &str) -> String {
        let mut lines = vec![format!("hookledger: {}", finding.headline)];
        lines.extend(self.table(&finding.entries));
        lines.extend(background);
        lines.push(format!("{} {closing}", finding.way_forward).trim().into());
        redact(lines.join("\n").trim_end()).into_owned()
    }

    fn table(&self, entries: &[Entry]) -> Vec<String> {
        let shown = &entries[..entries.len().min(MAX_ENTRIES)];
        let sizes: Vec<String> = shown
            .iter()
            .map(|entry| self.size_of_change(entry))
            .collect();
        let longest_label = shown.iter().map(|entry| entry.label.chars().count()).max();
        let label_width = longest_label.unwrap_or(0).min(MAX_LABEL_WIDTH);
        let size_width = sizes.iter().map(String::len).max().unwrap_or(0);

        let mut lines = Vec::new();
        for (entry, size) in shown.iter().zip(sizes) {
            let mut line = format!("  {:label_width$}   ", entry.label);
            if size_width > 0 {
                line += &format!("{size:size_width$}   ");
            }
            line += &self.details(entry);
            lines.push(line.trim_end().into());
        }
        if entries.len() > shown.len() {
            lines.push(format!("  and {} more", entries.len() - shown.len()));
        }
        lines
    }

    fn details(&self, entry: &Entry) -> String {
        match &entry.author {
            Some(author) if entry.note.is_empty() => self.names.describe(author),
            Some(author) => format!("{}; {}", self.names.describe(author), entry.note),
            None => entry.note.clone(),
        }
    }

    /// Such as "+41 -3", against `HEAD`.
    fn size_of_change(&self, entry: &Entry) -> String {
        let Some(change) = &entry.change else {
            return String::new();
        };
        let measure = |project: &Project| {
            project.size_of_change(
                &change.path,
                project.worktree.committed(&change.path),
                change.content,
            )
        };
        if change.worktree == self.project.worktree.id {
            measure(self.project)
        } else {
            measure(&self.project.open_other(change.worktree.root()))
        }
    }
}

/// A line for the person, which is shown once in a session for each `topic`.
pub struct Notice {
    pub topic: String,
    pub text: String,
}

impl Notice {
    /// One that is shown again only if its words are different.
    fn of(text: String) -> Self {
        Self {
            topic: text.clone(),
            text,
        }
    }
}

/// What a limit kept from being saved when `snapshot` was taken.
pub fn unkept_notices(snapshot: &Snapshot<'_>) -> Vec<Notice> {
    let mut notices = Vec::new();

    // A large ignored file, such as a database, is named when it appears and not at each change.
    // One in an ignored directory is seen only because a call names it, and so has a backup.
    let has_backup = |edit: &Edit| {
        let mut unentered = snapshot.scan.unentered.iter();
        edit.ignored && unentered.any(|dir| edit.path.is_in(&dir.path))
    };
    let is_unkept = |edit: &&Edit| {
        edit.after
            .is_some_and(|content| content.store == Store::Nowhere)
            && !(edit.ignored && edit.before.is_some())
            && !has_backup(edit)
    };
    let mut by_reason: BTreeMap<String, Vec<&RepoPath>> = BTreeMap::new();
    for edit in snapshot
        .edits
        .iter()
        .map(|found| &found.edit)
        .filter(is_unkept)
    {
        by_reason
            .entry(why_unkept(snapshot, edit))
            .or_default()
            .push(&edit.path);
    }
    for (reason, paths) in by_reason {
        notices.push(Notice::of(format!(
            "hookledger: not kept ({reason}): {}",
            list(paths, 5)
        )));
    }

    let unentered = snapshot.scan.unentered.iter();
    let new_bulk = unentered.filter(|dir| dir.kind == UnenteredKind::Bulk && dir.is_new);
    let new_bulk: Vec<String> = new_bulk.map(|dir| format!("{}/", dir.path)).collect();
    if !new_bulk.is_empty() {
        let text = format!(
            "hookledger: too many or too large untracked files to keep versions of: {}. They are \
             still kept before a command that is known to delete them.",
            list(new_bulk, 5)
        );
        notices.push(Notice::of(text));
    }

    if let Some(example) = snapshot.scan.unread.first() {
        let paths = count(snapshot.scan.unread.len(), "path");
        let text = format!(
            "hookledger: {paths} not kept yet, such as {example}. A scan stops after 5 s, and the \
             next one goes on from there."
        );
        notices.push(Notice {
            topic: "unread".into(),
            text,
        });
    }
    notices
}

/// Whoever deletes this much may be waiting for the space, which a backup's links still hold.
pub fn large_backup_notice(
    settled: &Settled,
    call: &CallId,
    settings: &Settings,
) -> Option<Notice> {
    if settled.bytes <= settings.version_bytes_limit() {
        return None;
    }
    let text = format!(
        "hookledger: the {} that a call removed stay on disk for now, for `hookledger restore \
         --before {}`. `hookledger gc` frees them now.",
        size(settled.bytes),
        call.short()
    );
    Some(Notice::of(text))
}

fn why_unkept(snapshot: &Snapshot<'_>, edit: &Edit) -> String {
    let limit = if edit.ignored {
        MAX_IGNORED_FILE_BYTES
    } else {
        MAX_FILE_BYTES
    };
    let project = snapshot.project;
    let is_bulk =
        |dir: &UnenteredDir| dir.kind == UnenteredKind::Bulk && edit.path.is_in(&dir.path);

    if let Some(why) = project.withheld.why(&edit.path.under(project.root())) {
        why.in_words().into()
    } else if edit.after.is_some_and(|content| content.size > limit) {
        format!("larger than {}", size(limit))
    } else if snapshot.scan.unentered.iter().any(is_bulk) {
        "among too many or too large untracked files".into()
    } else {
        "unreadable, or the disk is nearly full".into()
    }
}
