//! Every line that a file has ever had, in one order, with who wrote it and who removed it.
//!
//! Removed lines stay in their places. So a line that comes back is recognised, and any one
//! author's changes can be laid over an older content. This does no I/O.

use std::collections::HashMap;

use crate::util::fingerprint;
use crate::util::lines::{self, Part};

/// A line that comes back is looked for among so many removed ones at its place.
const MAX_SEARCHED_LINES: usize = 1_000;
/// A line with fewer letters and digits, such as `}`, is recognised only beside its neighbour.
const MIN_TELLING_BYTES: usize = 4;

pub(super) type LineId = usize;
/// It stands before the first line, and is none itself.
const START: LineId = 0;

/// The position of a change in the caller's list. `None` is what git brought, or is not known.
pub(super) type ChangeId = Option<usize>;

pub(super) struct Line {
    pub text: Box<[u8]>,
    /// Who wrote its words. Moving or reformatting it does not change that.
    pub author: ChangeId,
    /// Positions among the replacements.
    pub added_in: usize,
    pub removed_in: Option<usize>,
    next: Option<LineId>,
}

/// One part of one step from a content to the next.
pub(super) struct Replacement {
    pub change: ChangeId,
    /// Counts the contents, from zero.
    pub step: usize,
    pub added: Vec<LineId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// Someone wrote the lines that are added.
    Written,
    /// They may well have been in the file before.
    BroughtBack,
}

pub(super) struct LineHistory {
    pub lines: Vec<Line>,
    pub replacements: Vec<Replacement>,
    /// The lines of the latest content.
    pub present: Vec<LineId>,
    /// By a hash of its text, the line that was removed last.
    removed: HashMap<u64, LineId>,
    steps: usize,
}

impl LineHistory {
    pub fn new() -> Self {
        let start = Line {
            text: Box::default(),
            author: None,
            added_in: 0,
            removed_in: None,
            next: None,
        };
        Self {
            lines: vec![start],
            replacements: Vec::new(),
            present: Vec::new(),
            removed: HashMap::new(),
            steps: 0,
        }
    }

    /// All lines, removed ones too.
    pub fn in_order(&self) -> impl Iterator<Item = LineId> {
        self.after(START)
    }

    fn after(&self, line: LineId) -> impl Iterator<Item = LineId> {
        std::iter::successors(self.lines[line].next, |line| self.lines[*line].next)
    }

    /// Goes on to the content `text`, which `change` made.
    pub fn add_content(&mut self, text: &[u8], change: ChangeId, origin: Origin) {
        let text = lines::terminated(text, lines::line_end_of(text).unwrap_or(b"\n"));
        let new = lines::split(&text);
        let old_ids = std::mem::take(&mut self.present);
        let old: Vec<&[u8]> = old_ids.iter().map(|id| &*self.lines[*id].text).collect();
        let parts = lines::parts(&old, &new, &lines::hunks(&old, &new));

        // All removals come first, so that a line that moves upwards is known too.
        let first_replacement = self.replacements.len();
        for part in &parts {
            self.remove(&old_ids[part.old.clone()], change);
        }

        let mut copied = 0;
        for (replacement, part) in (first_replacement..).zip(&parts) {
            self.present.extend(&old_ids[copied..part.old.start]);
            copied = part.old.end;
            let addition = Addition {
                replacement,
                part,
                replaced: &old_ids[part.old.clone()],
                next_present: old_ids.get(part.old.end).copied(),
                origin,
            };
            self.add(&new[part.new.clone()], &addition);
        }
        self.present.extend(&old_ids[copied..]);
        self.steps += 1;
    }

    fn remove(&mut self, ids: &[LineId], change: ChangeId) {
        for id in ids {
            self.lines[*id].removed_in = Some(self.replacements.len());
            self.removed.insert(fingerprint(&self.lines[*id].text), *id);
        }
        self.replacements.push(Replacement {
            change,
            step: self.steps,
            added: Vec::new(),
        });
    }

    fn add(&mut self, texts: &[&[u8]], addition: &Addition<'_>) {
        let mut previous = match (addition.origin, addition.replaced.last()) {
            (Origin::Written, Some(replaced)) => *replaced,
            _ => self.present.last().copied().unwrap_or(START),
        };
        let mut copied_from = None;

        for text in texts {
            let id = match self.removed_here(text, previous, addition) {
                Some(id) => {
                    self.lines[id].removed_in = None;
                    id
                }
                None => {
                    copied_from = self.removed_elsewhere(text, copied_from, addition);
                    let author = self.author_of_new_line(copied_from, addition);
                    self.insert_after(previous, text, author, addition.replacement)
                }
            };
            self.replacements[addition.replacement].added.push(id);
            self.present.push(id);
            previous = id;
        }
    }

    /// The line with this text that once stood between `previous` and the next present one.
    fn removed_here(
        &self,
        text: &[u8],
        previous: LineId,
        addition: &Addition<'_>,
    ) -> Option<LineId> {
        if addition.origin == Origin::Written || !self.removed.contains_key(&fingerprint(text)) {
            return None;
        }
        let here = self
            .after(previous)
            .take_while(|id| Some(*id) != addition.next_present);
        here.take(MAX_SEARCHED_LINES)
            .find(|id| *self.lines[*id].text == *text)
    }

    /// The line that this one is a moved copy of. `previous_source` is that of the line above it.
    fn removed_elsewhere(
        &self,
        text: &[u8],
        previous_source: Option<LineId>,
        addition: &Addition<'_>,
    ) -> Option<LineId> {
        let is_source = |id: &LineId| {
            let line = &self.lines[*id];
            let is_just_removed = |removal: usize| self.replacements[removal].step == self.steps;
            *line.text == *text
                && line.removed_in.is_some_and(|removal| {
                    addition.origin == Origin::BroughtBack || is_just_removed(removal)
                })
        };
        let neighbour = previous_source.and_then(|source| self.lines[source].next);
        if let Some(neighbour) = neighbour.filter(is_source) {
            return Some(neighbour);
        }

        let telling = text
            .iter()
            .filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
        if telling.count() < MIN_TELLING_BYTES {
            return None;
        }
        self.removed
            .get(&fingerprint(text))
            .copied()
            .filter(is_source)
    }

    fn author_of_new_line(&self, copied_from: Option<LineId>, addition: &Addition<'_>) -> ChangeId {
        if addition.part.is_reformat {
            // Lines that were joined go to the latest of their authors.
            let authors = addition.replaced.iter().map(|id| self.lines[*id].author);
            return authors.max().flatten();
        }
        match copied_from {
            Some(source) => self.lines[source].author,
            None => self.replacements[addition.replacement].change,
        }
    }

    fn insert_after(
        &mut self,
        previous: LineId,
        text: &[u8],
        author: ChangeId,
        added_in: usize,
    ) -> LineId {
        let id = self.lines.len();
        let next = self.lines[previous].next.replace(id);
        self.lines.push(Line {
            text: text.into(),
            author,
            added_in,
            removed_in: None,
            next,
        });
        id
    }

    /// Whose change it is that a present line is there, or that a removed one is not.
    ///
    /// A line that was replaced belongs with whatever stands in its place now.
    pub fn owner(&self, mut id: LineId) -> ChangeId {
        while let Some(removal) = self.lines[id].removed_in {
            let replacement = &self.replacements[removal];
            let mut added = replacement.added.iter();
            let still_there = added.find(|id| self.lines[**id].removed_in.is_none());
            match still_there.or(replacement.added.first()) {
                Some(successor) if self.is_later(*successor, removal) => id = *successor,
                _ => return replacement.change,
            }
        }
        let line = &self.lines[id];
        line.author.or(self.replacements[line.added_in].change)
    }

    /// Following only such lines cannot lead round a circle.
    fn is_later(&self, id: LineId, removal: usize) -> bool {
        self.lines[id]
            .removed_in
            .is_none_or(|later| later > removal)
    }
}

/// The place where one part's new lines go.
struct Addition<'a> {
    replacement: usize,
    part: &'a Part,
    replaced: &'a [LineId],
    next_present: Option<LineId>,
    origin: Origin,
}
