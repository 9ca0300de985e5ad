//! Aligned columns and colour. Colour codes are always written, and the console strips them where
//! the output is not a terminal.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const RED: Style = AnsiColor::Red.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// One very long cell does not push the others off the screen.
const MAX_COLUMN_WIDTH: usize = 56;
const COLUMN_GAP: usize = 2;

pub fn paint(style: Style, text: impl Display) -> String {
    let text = text.to_string();
    if text.is_empty() {
        return text;
    }
    format!("{style}{text}{style:#}")
}

pub fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

#[derive(Default)]
pub struct Table {
    indent: &'static str,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn indented() -> Self {
        Self {
            indent: "  ",
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// A line that ignores the columns.
    pub fn line(&mut self, text: impl Into<String>) {
        self.row([text.into()]);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The last cell of a row has nothing after it to align, so it does not count.
    fn column_widths(&self) -> Vec<usize> {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut widths = vec![0; columns];
        for row in &self.rows {
            let all_but_last = &row[..row.len().saturating_sub(1)];
            for (widest, cell) in widths.iter_mut().zip(all_but_last) {
                *widest = visible_width(cell).min(MAX_COLUMN_WIDTH).max(*widest);
            }
        }
        widths
    }
}

fn visible_width(cell: &str) -> usize {
    without_colour(cell).width()
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.column_widths();
        for row in &self.rows {
            let mut line = String::new();
            for (cell, &width) in row.iter().zip(&widths) {
                line.push_str(cell);
                // A column that is empty in every row takes no room.
                if width > 0 {
                    let padding = width.saturating_sub(visible_width(cell)) + COLUMN_GAP;
                    line.push_str(&" ".repeat(padding));
                }
            }
            writeln!(formatter, "{}{}", self.indent, line.trim_end_matches(' '))?;
        }
        Ok(())
    }
}
