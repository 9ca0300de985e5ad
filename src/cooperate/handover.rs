//! A handover: what was done and what is next. The ledger supplies the files and the checks.

use anyhow::Result;

use super::{Operation, optional_text, stored_text};
use crate::changes::Files;
use crate::ledger::schema::Handover;
use crate::ledger::views::Session;
use crate::ledger::{Body, SessionId};
use crate::project::Project;
use crate::util::path::RepoPath;
use crate::util::text::{escape_controls, list, slug};
use crate::util::time::Timestamp;

const MAX_TEXT_BYTES: usize = 8_000;
const MAX_FILES: usize = 200;
const DIR: &str = "docs/sessions";

pub struct Logged {
    pub handover: Handover,
    pub name: String,
    pub at: Timestamp,
}

/// A session without hooks ends here, since nothing else would end it. The worktree must have been scanned just before.
pub fn log(operation: &mut Operation<'_>, done: &str, next: Option<&str>) -> Result<Logged> {
    let (done, next) = (
        stored_text(done, "summary", MAX_TEXT_BYTES)?,
        optional_text(next, "next step", MAX_TEXT_BYTES)?,
    );
    let (state, worktree) = (operation.state(), &operation.project.worktree.id);
    let session: Session = state.view(&operation.actor.session);
    let mut files: Vec<RepoPath> = session.files().into_iter().cloned().collect();
    if operation.is_hookless {
        // Nothing saw it write, so its files are those that changed outside any other agent.
        let all: Files = state.view(&());
        let since = if session.started < operation.now {
            session.started.minus(std::time::Duration::from_millis(20))
        } else {
            Timestamp(0)
        };
        let is_its = |file: &crate::changes::Uncommitted| {
            file.authors.iter().any(|author| {
                author.actor.session == SessionId::outside() && author.changed >= since
            })
        };
        files = all
            .all_uncommitted(worktree)
            .filter(|(_, file)| !file.ignored && is_its(file))
            .map(|(path, _)| path.clone())
            .collect();
    }
    files.truncate(MAX_FILES);
    let handover = Handover {
        done,
        next,
        files,
        checks: crate::checks::evidence_lines(state, worktree),
    };
    operation.push(Body::Handover(handover.clone()));
    if operation.is_hookless {
        operation.push(Body::End { cleared: false });
    }
    Ok(Logged {
        handover,
        name: operation.who().session_name(&operation.actor.session),
        at: operation.now,
    })
}

impl Logged {
    pub fn text(&self) -> String {
        let files = if self.handover.files.is_empty() {
            String::new()
        } else {
            format!(", with its files: {}", list(&self.handover.files, 8))
        };
        format!(
            "Recorded the handover of {}{files}. The next session's briefing will have it.",
            self.name
        )
    }

    /// Saves it as Markdown in the repository.
    pub fn write(&self, project: &Project) -> Result<RepoPath> {
        let Handover {
            done,
            next,
            files,
            checks,
        } = &self.handover;
        let bullets = |items: Vec<String>| {
            items
                .iter()
                .map(|item| format!("- {item}"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let sections = [
            ("Done", done.clone()),
            ("Next", next.clone()),
            (
                "Files",
                bullets(files.iter().map(|path| format!("`{path}`")).collect()),
            ),
            ("Checks", bullets(checks.clone())),
        ];
        let body: String = sections
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(title, text)| format!("\n## {title}\n\n{}\n", escape_controls(text, "\n\t")))
            .collect();
        let stem = format!(
            "{DIR}/{}-{}",
            self.at.local("%Y-%m-%d-%H%M"),
            slug(&self.name, 60)
        );
        let mut names = (1..).map(|number| {
            RepoPath::from(&*if number == 1 {
                format!("{stem}.md")
            } else {
                format!("{stem}-{number}.md")
            })
        });
        let path = names
            .find(|path| {
                path.under(&project.worktree.root)
                    .symlink_metadata()
                    .is_err()
            })
            .unwrap_or_default();
        project
            .create_file(
                &path,
                &format!(
                    "# {}, {}\n{body}",
                    self.name,
                    self.at.local("%Y-%m-%d %H:%M")
                ),
            )
            .map(|()| path)
    }
}
