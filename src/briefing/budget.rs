//! Fits lines into a number of bytes.
//!
//! Each line has a rank, and the lowest ranks are chosen first. The chosen lines are printed in
//! the order in which they were added.

use crate::util::redact::redact;

/// The heading of a line that stands by itself.
pub(super) const NO_HEADING: &str = "";

#[derive(Default)]
pub struct Rendered {
    pub text: String,
    /// The keys of the lines in `text` that an actor is told only once.
    pub told: Vec<u64>,
}

struct BudgetLine {
    heading: &'static str,
    rank: u32,
    text: String,
    /// Set for a line that an actor is told only once.
    key: Option<u64>,
}

#[derive(Default)]
pub(super) struct Budget {
    lines: Vec<BudgetLine>,
}

impl Budget {
    /// Adds a line. Lines with the same heading must be added one after another.
    pub fn add(&mut self, heading: &'static str, rank: u32, text: &str) {
        self.push(heading, rank, text, None);
    }

    /// Adds a line that [`Self::drop_told`] removes if the actor has been told `key`.
    pub fn add_once(&mut self, heading: &'static str, rank: u32, text: &str, key: u64) {
        self.push(heading, rank, text, Some(key));
    }

    fn push(&mut self, heading: &'static str, rank: u32, text: &str, key: Option<u64>) {
        self.lines.push(BudgetLine {
            heading,
            rank,
            text: redact(text).into_owned(),
            key,
        });
    }

    pub fn drop_told(&mut self, was_told: impl Fn(u64) -> bool) {
        self.lines.retain(|line| !line.key.is_some_and(&was_told));
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The title and the lines that fit. The text is empty if not even one line does.
    pub fn render(&self, title: &str, max_bytes: usize) -> Rendered {
        let chosen = self.choose(max_bytes.saturating_sub(title.len()));
        if chosen.is_empty() {
            return Rendered::default();
        }

        let mut parts = vec![title];
        let mut last_heading = NO_HEADING;
        for line in &chosen {
            if line.heading != NO_HEADING && line.heading != last_heading {
                parts.push(line.heading);
            }
            parts.push(&line.text);
            last_heading = line.heading;
        }

        Rendered {
            text: parts.join("\n"),
            told: chosen.iter().filter_map(|line| line.key).collect(),
        }
    }

    /// The best-ranked lines that fit in `room` bytes with their headings and line breaks.
    fn choose(&self, mut room: usize) -> Vec<&BudgetLine> {
        let mut by_rank: Vec<usize> = (0..self.lines.len()).collect();
        by_rank.sort_by_key(|index| self.lines[*index].rank);

        let mut chosen = Vec::new();
        let mut counted_headings = vec![NO_HEADING];
        for index in by_rank {
            let line = &self.lines[index];
            let mut cost = line.text.len() + 1;
            if !counted_headings.contains(&line.heading) {
                cost += line.heading.len() + 1;
            }

            if cost <= room {
                room -= cost;
                chosen.push(index);
                counted_headings.push(line.heading);
            }
        }

        chosen.sort_unstable();
        chosen.into_iter().map(|index| &self.lines[index]).collect()
    }
}
