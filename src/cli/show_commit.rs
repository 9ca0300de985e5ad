//! `hookledger show COMMIT`.

use std::time::Duration;

use anyhow::Result;

use super::invocation::Invocation;
use super::{blame, console};
use crate::changes::Overview;
use crate::project::Project;
use crate::session::names;
use crate::undo::CommitStory;
use crate::util::deadline::Deadline;
use crate::util::table::{BOLD, Table, YELLOW, paint};
use crate::util::text::{code, one_line};
use crate::util::time::Timestamp;
use crate::worktree::CommitSummary;
use crate::worktree::diff::LineCounts;

const LOOKUP_TIME_LIMIT: Duration = Duration::from_secs(5);
const SHOWN_PROMPT_BYTES: usize = 400;
const SHOWN_BYTES: usize = 100;

/// The commit that `typed` names, unless that is a session's name or its position in `sessions`.
pub(super) fn find(project: &Project, typed: &str) -> Option<CommitSummary> {
    let is_position = typed.len() < 4 && typed.parse::<usize>().is_ok();
    if is_position || typed.starts_with('-') {
        return None;
    }

    let repository = project.worktree.repository()?;
    let revision = format!("{typed}^{{commit}}");
    let found = repository.rev_list(
        &["--no-walk", &revision],
        Deadline::after(LOOKUP_TIME_LIMIT),
    );
    let commit = repository.commit(*found.ok()??.first()?)?;

    let is_session = project
        .ledger
        .read()
        .is_ok_and(|state| names::find(&state, typed).is_ok());
    (!is_session).then_some(commit)
}

pub(super) fn run(
    invocation: &Invocation,
    project: &Project,
    commit: &CommitSummary,
) -> Result<()> {
    let overview = Overview::take(project)?;
    let story = CommitStory::of(&overview, commit)?;
    if invocation.json {
        console::json(&story)
    } else {
        console::print_paged(render(&story, overview.now))
    }
}

fn render(story: &CommitStory, now: Timestamp) -> String {
    let mut text = format!(
        "{} {}\nCommitted {}",
        paint(YELLOW, story.commit.short()),
        paint(BOLD, one_line(&story.subject, SHOWN_BYTES)),
        story.at.ago(now)
    );
    if let Some(maker) = &story.made_by {
        text += &format!(" by {maker}");
    }
    text += "\n";

    for turn in &story.turns {
        let mut files = Table::indented();
        for file in &turn.files {
            let is_whole = file.lines == LineCounts::default();
            files.row([
                file.path.to_string(),
                if is_whole {
                    String::new()
                } else {
                    file.lines.to_string()
                },
            ]);
        }
        text += &format!(
            "\n{}\n{files}",
            blame::describe(&turn.origin, now, SHOWN_PROMPT_BYTES)
        );
    }

    let mut checks = Table::indented();
    for check in &story.checks {
        checks.row([
            code(&check.command, SHOWN_BYTES),
            check.outcome.as_str().into(),
            check.at.ago(now),
        ]);
    }
    if checks.is_empty() {
        text + "\nNo check is recorded in these turns.\n"
    } else {
        text + &format!("\n{}\n{checks}", paint(BOLD, "Checks in these turns"))
    }
}
