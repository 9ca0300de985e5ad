//! Aligned columns and colour. Colour codes are always written, and stripped on the way out of a pipe.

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

pub fn paint(style: Style, text: impl Display) -> String {
    Some(text.to_string())
        .filter(|text| !text.is_empty())
        .map(|text| format!("{style}{text}{style:#}"))
        .unwrap_or_default()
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
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |cell: &String| without_colour(cell).width();
        let mut widths: Vec<usize> = Vec::new();
        for row in &self.rows {
            widths.resize(widths.len().max(row.len()), 0);
            for (widest, cell) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
                *widest = width(cell).min(MAX_COLUMN_WIDTH).max(*widest);
            }
        }
        for row in &self.rows {
            let padded = row.iter().zip(&widths).map(|(cell, widest)| match widest {
                0 => cell.clone(),
                _ => format!("{cell}{}  ", " ".repeat(widest.saturating_sub(width(cell)))),
            });
            writeln!(
                formatter,
                "{}{}",
                self.indent,
                padded.collect::<String>().trim_end_matches(' ')
            )?;
        }
        Ok(())
    }
}
