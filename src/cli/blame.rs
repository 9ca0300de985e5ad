//! `hookledger blame`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::console;
use super::invocation::Invocation;
use crate::undo::{self, BlamedLine, LineSource};
use crate::util::table::{BOLD, DIM, YELLOW, paint};
use crate::util::text::{count, escape_controls, quote};
use crate::util::time::Timestamp;

const SHOWN_PROMPT_BYTES: usize = 100;
/// For one line, there is room for more of its prompt.
const SHOWN_PROMPT_BYTES_ALONE: usize = 2_000;

/// Say who wrote each line of a file, when, and for which prompt
#[derive(clap::Args)]
pub struct BlameArgs {
    /// A file, or one line of it, as in src/auth.rs:41
    #[arg(value_name = "FILE[:LINE]")]
    file: PathBuf,
}

impl BlameArgs {
    pub(super) fn run(self, invocation: &Invocation) -> Result<()> {
        let project = invocation.project();
        let (file, wanted_line) = self.file_and_line(invocation);
        let path = project.typed_path(&invocation.dir, file)?;

        let mut lines = undo::blame(&project, &path)?;
        if let Some(wanted) = wanted_line {
            ensure!(
                (1..=lines.len()).contains(&wanted),
                "{path} has {}",
                count(lines.len(), "line")
            );
            lines.retain(|line| line.line == wanted);
        }

        if invocation.json {
            console::json_lines(&lines)
        } else {
            console::print_paged(render(&lines, Timestamp::now()))
        }
    }

    /// A file's own name may end in a colon and a number.
    fn file_and_line(&self, invocation: &Invocation) -> (&Path, Option<usize>) {
        if let Some((file, line)) = self.file.to_str().and_then(|typed| typed.rsplit_once(':'))
            && let Ok(line) = line.parse()
            && !invocation.dir.join(&self.file).exists()
        {
            return (Path::new(file), Some(line));
        }
        (&self.file, None)
    }
}

/// Lines with one origin stand together, under a heading.
fn render(lines: &[BlamedLine], now: Timestamp) -> String {
    let prompt_bytes = if lines.len() == 1 {
        SHOWN_PROMPT_BYTES_ALONE
    } else {
        SHOWN_PROMPT_BYTES
    };
    let width = lines.last().map_or(0, |last| last.line.to_string().len());

    let mut text = String::new();
    for run in lines.chunk_by(|one, next| one.origin == next.origin && one.commit == next.commit) {
        let commit = run[0]
            .commit
            .map_or("uncommitted".into(), |commit| commit.short());
        text += &format!(
            "{}  {}\n",
            paint(YELLOW, commit),
            describe(&run[0].origin, now, prompt_bytes)
        );
        for line in run {
            let shown = escape_controls(line.text.as_deref().unwrap_or("(ignored by git)"), "\t");
            text +=
                format!("  {}  {shown}", paint(DIM, format!("{:width$}", line.line))).trim_end();
            text += "\n";
        }
    }
    text
}

/// Such as `codex/amber-fox, 2 min ago: "add token refresh"`.
pub(super) fn describe(origin: &LineSource, now: Timestamp, prompt_bytes: usize) -> String {
    let (Some(author), Some(at)) = (&origin.author, origin.at) else {
        return paint(DIM, "no recorded author");
    };
    let mut text = format!("{}, {}", paint(BOLD, author), at.ago(now));
    if let Some(prompt) = &origin.prompt {
        text += &format!(": {}", quote(prompt, prompt_bytes));
    }
    text
}
