//! Fitting lines into a number of bytes: the most useful are chosen first, and printed in place.

use crate::util::redact::redact;

struct Line {
    heading: &'static str,
    rank: u32,
    text: String,
    key: Option<u64>,
}

#[derive(Default)]
pub struct Rendered {
    pub text: String,
    /// The keys of the things in it that are said once in a context.
    pub told: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Budget {
    lines: Vec<Line>,
}

impl Budget {
    /// Lines with one heading must be added together. A lower rank is more useful.
    pub fn add(&mut self, heading: &'static str, rank: u32, text: impl AsRef<str>) {
        self.lines.push(Line {
            heading,
            rank,
            text: redact(text.as_ref()).into_owned(),
            key: None,
        });
    }

    pub fn add_once(&mut self, heading: &'static str, rank: u32, text: impl AsRef<str>, key: u64) {
        self.add(heading, rank, text);
        self.lines
            .last_mut()
            .into_iter()
            .for_each(|line| line.key = Some(key));
    }

    pub fn drop_told(&mut self, was_told: impl Fn(u64) -> bool) {
        self.lines.retain(|line| !line.key.is_some_and(&was_told));
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Empty if not even one line fits under the title.
    pub fn render(&self, title: &str, max_bytes: usize) -> Rendered {
        let mut by_rank: Vec<usize> = (0..self.lines.len()).collect();
        by_rank.sort_by_key(|index| self.lines[*index].rank);
        let (mut chosen, mut size): (Vec<usize>, _) = (Vec::new(), title.len());
        for index in by_rank {
            let Line { heading, text, .. } = &self.lines[index];
            let needs_heading = !heading.is_empty()
                && chosen
                    .iter()
                    .all(|other| self.lines[*other].heading != *heading);
            let cost = text.len() + 1 + if needs_heading { heading.len() + 1 } else { 0 };
            if size + cost <= max_bytes {
                size += cost;
                chosen.push(index);
            }
        }
        chosen.sort_unstable();
        let (mut parts, mut last_heading) = (vec![title], "");
        for Line { heading, text, .. } in chosen.iter().map(|index| &self.lines[*index]) {
            parts.extend(
                Some(*heading).filter(|heading| !heading.is_empty() && *heading != last_heading),
            );
            parts.push(text);
            last_heading = heading;
        }
        let told = chosen
            .iter()
            .filter_map(|index| self.lines[*index].key)
            .collect();
        Rendered {
            text: if chosen.is_empty() {
                String::new()
            } else {
                parts.join("\n")
            },
            told,
        }
    }
}
