//! Finds the fenced code blocks in a Markdown answer.

use serde_json::{Value, json};

const MIN_FENCE_LENGTH: usize = 3;

/// The line that opens a block, such as `~~~rust`.
struct Fence<'a> {
    indent: &'a str,
    /// A backtick or a tilde.
    mark: char,
    length: usize,
    language: &'a str,
}

impl<'a> Fence<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim_start();
        let mark = text.chars().next()?;
        if mark != '`' && mark != '~' {
            return None;
        }

        let label = text.trim_start_matches(mark);
        let length = text.len() - label.len();
        // A backtick later in the line makes it inline code.
        if length < MIN_FENCE_LENGTH || label.contains('`') {
            return None;
        }

        Some(Self {
            indent: &line[..line.len() - text.len()],
            mark,
            length,
            language: label.split_whitespace().next().unwrap_or("text"),
        })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let text = line.trim();
        text.len() >= self.length && text.chars().all(|mark| mark == self.mark)
    }
}

/// Each block as `{language, code}`. One that is never closed runs to the end.
pub(super) fn code_blocks(answer: &str) -> Vec<Value> {
    let mut blocks = Vec::new();
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        let Some(fence) = Fence::parse(line) else {
            continue;
        };

        let code: Vec<&str> = lines
            .by_ref()
            .take_while(|line| !fence.is_closed_by(line))
            .map(|line| line.strip_prefix(fence.indent).unwrap_or(line))
            .collect();
        blocks.push(json!({"language": fence.language, "code": code.join("\n")}));
    }
    blocks
}
