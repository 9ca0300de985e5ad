//! A model of who wrote and who removed each line. Every line's text is unique.

use std::collections::BTreeSet;

/// Agents are 0 to 2.
pub const PERSON: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Writer {
    pub actor: usize,
    pub turn: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Insert,
    Replace,
    Delete,
}

pub struct Line {
    pub text: String,
    /// `None` in the first commit.
    pub writer: Option<Writer>,
    pub remover: Option<Writer>,
    /// The text of the line that took its place.
    pub successor: Option<String>,
    pub is_in_head: bool,
}

/// Removed lines stay in their places.
pub struct File {
    pub name: &'static str,
    pub lines: Vec<Line>,
    line_end: &'static str,
    has_last_line_end: bool,
}

impl File {
    pub fn new(name: &'static str, line_end: &'static str, has_last_line_end: bool) -> Self {
        let mut file = Self {
            name,
            lines: Vec::new(),
            line_end,
            has_last_line_end,
        };
        for _ in 0..6 {
            file.lines.push(file.new_line(None));
        }
        file.commit();
        file
    }

    fn new_line(&self, writer: Option<Writer>) -> Line {
        Line {
            text: format!("{} line {}", self.name, self.lines.len()),
            writer,
            remover: None,
            successor: None,
            is_in_head: false,
        }
    }

    pub fn present(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.remover.is_none())
    }

    pub fn text(&self) -> String {
        let lines: Vec<&str> = self.present().map(|line| line.text.as_str()).collect();
        lines.join(self.line_end)
            + if self.has_last_line_end {
                self.line_end
            } else {
                ""
            }
    }

    /// Acts on the line that `place` picks. A file always keeps two lines.
    pub fn change(&mut self, writer: Writer, action: Action, place: usize) {
        let present: Vec<usize> = (0..self.lines.len())
            .filter(|at| self.lines[*at].remover.is_none())
            .collect();
        let at = present[place % present.len()];
        let new = self.new_line(Some(writer));
        match action {
            Action::Delete if present.len() > 2 => self.lines[at].remover = Some(writer),
            Action::Replace => {
                self.lines[at].remover = Some(writer);
                self.lines[at].successor = Some(new.text.clone());
                self.lines.insert(at + 1, new);
            }
            _ => self.lines.insert(at + place % 2, new),
        }
    }

    pub fn commit(&mut self) {
        for line in &mut self.lines {
            line.is_in_head = line.remover.is_none();
        }
    }

    /// The lines of `turn` that someone else has removed or replaced since.
    pub fn disturbed(&self, turn: Writer) -> impl Iterator<Item = &Line> {
        let own = self
            .lines
            .iter()
            .filter(move |line| line.writer == Some(turn));
        own.filter(move |line| line.remover.is_some_and(|remover| remover != turn))
    }

    pub fn without(&self, turn: Writer) -> BTreeSet<&str> {
        let stays = |line: &&Line| {
            line.writer != Some(turn) && line.remover.is_none_or(|remover| remover == turn)
        };
        self.lines
            .iter()
            .filter(stays)
            .map(|line| line.text.as_str())
            .collect()
    }

    /// `HEAD`'s lines with the changes of `actor`.
    pub fn staged_for(&self, actor: usize) -> BTreeSet<&str> {
        let is_staged = |line: &&Line| {
            let is_changed = line.is_in_head != line.remover.is_none();
            line.is_in_head != (is_changed && self.owner(line) == actor)
        };
        self.lines
            .iter()
            .filter(is_staged)
            .map(|line| line.text.as_str())
            .collect()
    }

    /// A line that was replaced goes with whatever stands in its place now.
    fn owner(&self, line: &Line) -> usize {
        match self
            .lines
            .iter()
            .find(|other| Some(&other.text) == line.successor.as_ref())
        {
            Some(successor) => self.owner(successor),
            None => line.remover.or(line.writer).unwrap().actor,
        }
    }
}
