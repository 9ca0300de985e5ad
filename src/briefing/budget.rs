//! Fitting lines into a number of bytes: the most useful are chosen first, and printed in place.

use crate::base::redact::redact;

struct Line {
    heading: &'static str,
    rank: u32,
    text: String,
}

#[derive(Default)]
pub(super) struct Budget {
    lines: Vec<Line>,
}

impl Budget {
    /// Lines with one heading must be added together. A lower rank is more useful.
    pub fn add(&mut self, heading: &'static str, rank: u32, text: impl AsRef<str>) {
        self.lines.push(Line { heading, rank, text: redact(text.as_ref()).into_owned() });
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Empty if not even one line fits under the title.
    pub fn render(&self, title: &str, max_bytes: usize) -> String {
        let mut by_rank: Vec<usize> = (0..self.lines.len()).collect();
        by_rank.sort_by_key(|index| self.lines[*index].rank);
        let (mut chosen, mut size): (Vec<usize>, _) = (Vec::new(), title.len());
        for index in by_rank {
            let Line { heading, text, .. } = &self.lines[index];
            let needs_heading =
                !heading.is_empty() && chosen.iter().all(|other| self.lines[*other].heading != *heading);
            let cost = text.len() + 1 + if needs_heading { heading.len() + 1 } else { 0 };
            if size + cost <= max_bytes {
                size += cost;
                chosen.push(index);
            }
        }
        chosen.sort_unstable();
        let (mut parts, mut last_heading) = (vec![title], "");
        for Line { heading, text, .. } in chosen.iter().map(|index| &self.lines[*index]) {
            parts.extend(Some(*heading).filter(|heading| !heading.is_empty() && *heading != last_heading));
            parts.push(text);
            last_heading = heading;
        }
        if chosen.is_empty() { String::new() } else { parts.join("\n") }
    }
}
