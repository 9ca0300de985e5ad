//! Parses a decision record (ADR): a numbered Markdown file that a team shares through git.

use serde::{Deserialize, Serialize};

use crate::util::fence::Fence;
use crate::util::markdown::unescape;
use crate::util::path::RepoPath;
use crate::util::redact::redact;
use crate::util::terms::{Term, terms};
use crate::util::text::{one_line, shorten, without_bom};

const MAX_SUMMARY_BYTES: usize = 4_000;
const MAX_TERMS: usize = 200;
const WITHDRAWN_STATUSES: [&str; 3] = ["superseded", "deprecated", "rejected"];

/// The order of the fields is stored in a cache.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct DecisionRecord {
    pub path: RepoPath,
    /// The title and what was decided.
    pub summary: String,
    pub terms: Vec<Term>,
    /// Changes whenever the file does.
    pub stamp: u64,
    pub is_withdrawn: bool,
    /// The numbers of the records that this one replaces.
    pub supersedes: Vec<u32>,
}

impl DecisionRecord {
    pub fn parse(path: RepoPath, stamp: u64, markdown: &str) -> Self {
        let outline = Outline::of(&redact(without_bom(markdown)));
        let summary = outline.summary();

        // In "Accepted. Supersedes 4, which was rejected", only the start is about this record.
        let status = outline.status();
        let mut status_parts = status.split("supersedes");
        let own_status = status_parts.next().unwrap_or_default();
        let has_status = |status: &&str| own_status.contains(status);

        Self {
            path,
            summary: shorten(&summary, MAX_SUMMARY_BYTES),
            terms: outline.search_terms(&summary),
            stamp,
            is_withdrawn: WITHDRAWN_STATUSES.iter().any(has_status),
            supersedes: status_parts.filter_map(number_in).collect(),
        }
    }

    pub fn number(&self) -> Option<u32> {
        number_in(self.path.name())
    }
}

/// The first run of digits, as in `0007-use-postgres.md` or `ADR-7`.
pub(super) fn number_in(text: &str) -> Option<u32> {
    let mut runs = text.split(|c: char| !c.is_ascii_digit());
    runs.find(|digits| !digits.is_empty())?.parse().ok()
}

/// A Markdown file, cut at its headings.
#[derive(Default)]
struct Outline {
    /// The first heading.
    title: Option<String>,
    /// All the text before the second heading.
    preamble: String,
    sections: Vec<Section>,
}

struct Section {
    /// In lower case.
    heading: String,
    text: String,
}

impl Outline {
    fn of(markdown: &str) -> Self {
        let mut outline = Self::default();
        let mut open_fence: Option<Fence<'_>> = None;

        for line in markdown.lines() {
            if let Some(fence) = &open_fence {
                if fence.is_closed_by(line) {
                    open_fence = None;
                }
                outline.add_line(line);
            } else if let Some(heading) = heading_in(line) {
                outline.add_heading(&unescape(heading));
            } else {
                open_fence = Fence::parse(line);
                outline.add_line(&unescape(line));
            }
        }
        outline
    }

    fn add_heading(&mut self, heading: &str) {
        if self.title.is_none() {
            self.title = Some(heading.to_owned());
            return;
        }
        self.sections.push(Section {
            heading: heading.to_lowercase(),
            text: String::new(),
        });
    }

    fn add_line(&mut self, line: &str) {
        let text = match self.sections.last_mut() {
            Some(section) => &mut section.text,
            None => &mut self.preamble,
        };
        text.push_str(line);
        text.push('\n');
    }

    /// The text of the first section that has one of `headings`.
    fn section(&self, headings: &[&str]) -> Option<&str> {
        let mut sections = self.sections.iter();
        let section = sections.find(|section| headings.contains(&section.heading.as_str()))?;
        Some(section.text.trim())
    }

    /// The status in lower case. Some templates give it a section, and others a line at the top.
    fn status(&self) -> String {
        let mut parts = Vec::new();
        if let Some(section) = self.section(&["status"]) {
            parts.push(section);
        }
        for line in self.preamble.lines() {
            if line.to_lowercase().contains("status") {
                parts.push(line);
            }
        }
        parts.join("\n").to_lowercase()
    }

    fn summary(&self) -> String {
        let decision = self.section(&["decision", "decision outcome"]);
        let decision = decision.unwrap_or(self.preamble.trim());

        let is_numbering = |c: char| c.is_ascii_digit() || ".:- ".contains(c);
        let title = self.title.as_deref().unwrap_or_default();
        let title = title.trim_start_matches("ADR");
        let title = title.trim_start_matches(is_numbering);

        // An exported record's title is the start of its decision, and need not be said twice.
        if one_line(decision, MAX_SUMMARY_BYTES).starts_with(title.trim_end_matches('…')) {
            decision.to_owned()
        } else {
            format!("{title}: {decision}")
        }
    }

    fn search_terms(&self, summary: &str) -> Vec<Term> {
        let searched = [
            Some(summary),
            self.section(&["applies to"]),
            self.section(&["context", "context and problem statement"]),
        ];
        let searched: Vec<&str> = searched.into_iter().flatten().collect();

        let weighted = terms(&searched.join(" ")).into_iter();
        weighted.map(|(term, _)| term).take(MAX_TERMS).collect()
    }
}

fn heading_in(line: &str) -> Option<&str> {
    if line.starts_with("# ") || line.starts_with("##") {
        Some(line.trim_start_matches('#').trim())
    } else {
        None
    }
}
