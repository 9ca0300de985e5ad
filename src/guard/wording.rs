//! Findings as the agent and the person read them: a fact, its sources, then the way forward.

use super::finding::{ChangedWork, Entry, Finding};
use super::impact;
use crate::changes::{Detail, LineAuthors, Reach, Timeline};
use crate::ledger::{Actor, Author, State};
use crate::project::Project;
use crate::session::ActorNames;
use crate::util::redact::redact;
use crate::util::time::Timestamp;
use crate::worktree::diff::LineCounts;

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

    /// A headline, the particulars, and the way forward.
    pub(super) fn text(&self, headline: &str, entries: &[Entry], way_forward: &str) -> String {
        let mut lines = vec![headline.to_owned()];
        lines.extend(self.table(entries));
        lines.push(way_forward.to_owned());
        redact(lines.join("\n").trim_end()).into_owned()
    }

    pub(super) fn name(&self, actor: &Actor) -> String {
        self.names.name(actor)
    }

    fn compose(&self, finding: &Finding, background: Vec<String>, closing: &str) -> String {
        let mut below = background;
        let space = if closing.starts_with('\n') { "" } else { " " };
        below.push(
            format!("{}{space}{closing}", finding.way_forward)
                .trim()
                .into(),
        );
        self.text(
            &format!("hookledger: {}", finding.headline),
            &finding.entries,
            &below.join("\n"),
        )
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
            let base = project.worktree.committed(&change.path);
            match &entry.author {
                Some(author)
                    if change.is_shared
                        && let Some(counts) = lines_by(author, change, project, self.state) =>
                {
                    counts.to_string()
                }
                _ => project.size_of_change(&change.path, base, change.content),
            }
        };
        if change.worktree == self.project.worktree.id {
            measure(self.project)
        } else {
            measure(&self.project.open_other(change.worktree.root()))
        }
    }
}

/// The uncommitted lines of `author`'s owner in a file. `None` where lines cannot be told.
fn lines_by(
    author: &Author,
    work: &ChangedWork,
    project: &Project,
    state: &State,
) -> Option<LineCounts> {
    let path = &work.path;
    let base = project.text(path, project.worktree.committed(path))?;
    let text = project.text(path, Some(work.content?))?;
    let timeline = Timeline::of_files(
        project,
        state,
        std::slice::from_ref(path),
        Reach::Uncommitted,
    )
    .ok()?;
    let changes = timeline.leading_to(Some(&work.worktree), path);

    let mut counts = LineCounts::default();
    for share in LineAuthors::trace(project, changes, &text, Detail::Owners).shares(&base) {
        if share.change?.author.actor.same_owner(&author.actor) {
            counts += share.counts;
        }
    }
    Some(counts)
}
