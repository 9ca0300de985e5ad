//! A handover: what was done and what is next. The ledger supplies the files and the checks.

use std::time::Duration;

use anyhow::Result;

use super::Operation;
use super::input::{optional_text, stored_text};
use crate::changes::{Files, Overview};
use crate::checks;
use crate::ledger::schema::Handover;
use crate::ledger::views::Session;
use crate::ledger::{Author, Body, SessionId};
use crate::project::Project;
use crate::util::markdown;
use crate::util::path::RepoPath;
use crate::util::text::{list, slug};
use crate::util::time::Timestamp;

const MAX_TEXT_BYTES: usize = 8_000;
const MAX_FILES: usize = 200;
const SHOWN_FILES: usize = 8;
const MARKDOWN_DIR: &str = "docs/sessions";
const MAX_SLUG_BYTES: usize = 60;
/// File times come from a coarser clock, so a write just after a start can seem to precede it.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);

pub struct LoggedHandover {
    pub handover: Handover,
    pub session_name: String,
    pub at: Timestamp,
}

/// Records the changes that no hook has seen yet. Call it before the operation that calls
/// [`log`], because a scan may not hold the ledger's lock.
pub fn scan(project: &Project) -> Result<()> {
    Overview::take(project)?;
    Ok(())
}

/// Records the caller's handover. A session without hooks ends here, as no event would end it.
pub fn log(
    operation: &mut Operation<'_>,
    done: &str,
    next: Option<&str>,
) -> Result<LoggedHandover> {
    let handover = Handover {
        done: stored_text(done, "summary", MAX_TEXT_BYTES)?,
        next: optional_text(next, "next step", MAX_TEXT_BYTES)?,
        files: files_of_caller(operation),
        checks: checks::evidence_lines(operation.state(), &operation.project.worktree.id),
    };

    operation.push(Body::Handover(handover.clone()));
    if operation.is_hookless {
        operation.end_session();
    }

    Ok(LoggedHandover {
        handover,
        session_name: operation.names().session_name(&operation.actor.session),
        at: operation.now,
    })
}

fn files_of_caller(operation: &Operation<'_>) -> Vec<RepoPath> {
    let session: Session = operation.state().view(&operation.actor.session);
    if !operation.is_hookless {
        let files = session.files().into_iter();
        return files.take(MAX_FILES).cloned().collect();
    }

    // No hook saw this session write, so it gets the files that changed outside any agent since
    // it joined. If it joins only with this handover, it gets all of them.
    let since = if session.started < operation.now {
        session.started.minus(FILE_CLOCK_LAG)
    } else {
        Timestamp(0)
    };
    let may_be_caller =
        |author: &Author| author.actor.session == SessionId::outside() && author.changed >= since;

    let files: Files = operation.state().view(&());
    files
        .all_uncommitted(&operation.project.worktree.id)
        .filter(|(_, file)| !file.ignored && file.authors.iter().any(may_be_caller))
        .map(|(path, _)| path.clone())
        .take(MAX_FILES)
        .collect()
}

impl LoggedHandover {
    pub fn text(&self) -> String {
        let files = &self.handover.files;
        let with_files = if files.is_empty() {
            String::new()
        } else {
            format!(", with its files: {}", list(files, SHOWN_FILES))
        };

        format!(
            "Recorded the handover of {}{with_files}. The next session's briefing will have it.",
            self.session_name
        )
    }

    /// Saves it as a new Markdown file in the repository.
    pub fn write(&self, project: &Project) -> Result<RepoPath> {
        let path = self.unused_path(project);
        project.create_file(&path, &self.markdown())?;
        Ok(path)
    }

    fn unused_path(&self, project: &Project) -> RepoPath {
        let time = self.at.local("%Y-%m-%d-%H%M");
        let name = slug(&self.session_name, MAX_SLUG_BYTES);
        let stem = format!("{MARKDOWN_DIR}/{time}-{name}");
        let root = &project.worktree.root;

        let mut path = RepoPath::from(format!("{stem}.md").as_str());
        let mut number = 1;
        while path.under(root).symlink_metadata().is_ok() {
            number += 1;
            path = RepoPath::from(format!("{stem}-{number}.md").as_str());
        }
        path
    }

    fn markdown(&self) -> String {
        let handover = &self.handover;
        let files = handover
            .files
            .iter()
            .map(|path| format!("- {}", markdown::code(path.as_str())));
        let checks = handover.checks.iter().map(|check| format!("- {check}"));
        let time = self.at.local("%Y-%m-%d %H:%M");

        let mut text = format!("# {}, {time}\n", self.session_name);
        text += &section("Done", &handover.done);
        text += &section("Next", &handover.next);
        text += &section("Files", &Vec::from_iter(files).join("\n"));
        text += &section("Checks", &Vec::from_iter(checks).join("\n"));
        text
    }
}

fn section(title: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("\n## {title}\n\n{}\n", markdown::block(body))
}
