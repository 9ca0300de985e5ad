//! Finds the fenced code blocks in Markdown.

use serde::Serialize;

const MIN_FENCE_LENGTH: usize = 3;

/// The line that opens a block, such as `~~~rust`.
pub struct Fence<'a> {
    indent: &'a str,
    /// A backtick or a tilde.
    mark: char,
    length: usize,
    language: &'a str,
}

impl<'a> Fence<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim_start();
        let mark = text.chars().next()?;
        if mark != '`' && mark != '~' {
            return None;
        }

        let label = text.trim_start_matches(mark);
        let length = text.len() - label.len();
        // A backtick later in the line makes it inline code.
        if length < MIN_FENCE_LENGTH || (mark == '`' && label.contains('`')) {
            return None;
        }

        Some(Self {
            indent: &line[..line.len() - text.len()],
            mark,
            length,
            language: label.split_whitespace().next().unwrap_or("text"),
        })
    }

    pub fn closing_line(&self) -> String {
        self.mark.to_string().repeat(self.length)
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        let text = line.trim();
        text.len() >= self.length && text.chars().all(|mark| mark == self.mark)
    }
}

#[derive(Serialize)]
pub struct CodeBlock<'a> {
    language: &'a str,
    pub code: String,
}

/// A block that is never closed runs to the end.
pub fn code_blocks(answer: &str) -> Vec<CodeBlock<'_>> {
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
        blocks.push(CodeBlock {
            language: fence.language,
            code: code.join("\n"),
        });
    }
    blocks
}
