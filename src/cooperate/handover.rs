//! A handover: what was done and what is next. The ledger supplies the files and the checks.

use anyhow::Result;

use super::{Desk, optional_text, stored_text};
use crate::base::path::RepoPath;
use crate::base::text::{escape_controls, list, slug};
use crate::base::time::Timestamp;
use crate::ledger::shared::Handover;
use crate::ledger::views::{Files, Session};
use crate::ledger::{Body, SessionId};
use crate::project::Project;

const MAX_TEXT_BYTES: usize = 8_000;
const MAX_FILES: usize = 200;
const DIR: &str = "docs/sessions";

pub struct Logged {
    pub handover: Handover,
    pub name: String,
    pub at: Timestamp,
}

/// A session without hooks ends here, since nothing else would end it. The worktree must have been scanned just before.
pub fn log(desk: &mut Desk<'_>, done: &str, next: Option<&str>) -> Result<Logged> {
    let (done, next) = (
        stored_text(done, "summary", MAX_TEXT_BYTES)?,
        optional_text(next, "next step", MAX_TEXT_BYTES)?,
    );
    let (state, worktree) = (desk.state(), &desk.project.worktree.id);
    let session: Session = state.view(&desk.actor.session);
    let mut files: Vec<RepoPath> = session.files().into_iter().cloned().collect();
    if desk.is_hookless {
        // Nothing saw it write, so its files are those that changed outside any other agent.
        let all: Files = state.view(&());
        let since = if session.started < desk.now {
            session.started.minus(std::time::Duration::from_millis(20))
        } else {
            Timestamp(0)
        };
        let is_its = |file: &crate::ledger::views::Uncommitted| {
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
    desk.push(Body::Handover(handover.clone()));
    if desk.is_hookless {
        desk.push(Body::End { cleared: false });
    }
    Ok(Logged {
        handover,
        name: desk.who().session_name(&desk.actor.session),
        at: desk.now,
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
