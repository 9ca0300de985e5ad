//! The status as text for people.

use super::status::{ProjectStatus, SHOWN_FILES, SessionStatus};
use crate::util::path::friendly;
use crate::util::table::{BOLD, DIM, GREEN, Table, YELLOW, paint};
use crate::util::text::{list, one_line, quote};
use crate::util::time::rough;

const SHOWN_EARLIER_SESSIONS: usize = 3;

impl ProjectStatus {
    /// The text has colour codes, which the caller strips where they do not belong.
    pub fn render(&self) -> String {
        let mut text = paint(BOLD, friendly(self.worktree.root()));
        if let Some(branch) = &self.branch {
            text += &format!(" on {}", one_line(branch, 80));
        }
        text += "\n";

        let live = self.sessions.iter().filter(|session| session.live);
        let earlier = self
            .sessions
            .iter()
            .filter(|session| !session.live && did_something(session))
            .take(SHOWN_EARLIER_SESSIONS);

        if self.undo_interrupted {
            text += &paint(
                YELLOW,
                "An undo or a redo was interrupted. Running it again finishes it.\n",
            );
        }
        add_section(&mut text, "Lost work", self.losses_table());
        add_section(&mut text, "Live sessions", self.sessions_table(live));
        add_section(&mut text, "Earlier sessions", self.sessions_table(earlier));
        add_section(&mut text, "Claims", self.claims_table());
        add_section(&mut text, "Checks", self.checks_table());
        add_section(&mut text, "Uncommitted files", self.files_table());

        if self.sessions.is_empty() {
            text += "\nNo session has been recorded here. `hookledger doctor` checks the hooks.\n";
        } else if !self.sessions.iter().any(|session| session.live) {
            text += "\nNo session is live.\n";
        }
        text
    }

    fn sessions_table<'a>(&self, sessions: impl Iterator<Item = &'a SessionStatus>) -> Table {
        let mut table = Table::indented();
        for session in sessions {
            let colour = if session.live { GREEN } else { DIM };
            let goal = match &session.goal {
                Some(goal) => quote(goal, 80),
                None => String::new(),
            };
            table.row([
                paint(colour, format!("{}/{}", session.host, session.name)),
                session.state.into(),
                session.last_seen.ago(self.now),
                goal,
            ]);

            for detail in self.details_of(session) {
                table.line(paint(DIM, format!("  {detail}")));
            }
        }
        table
    }

    fn details_of(&self, session: &SessionStatus) -> Vec<String> {
        let mut details = Vec::new();
        if let Some(request) = &session.latest_request {
            details.push(format!("latest request {}", quote(request, 80)));
        }
        if session.worktree != self.worktree {
            details.push(format!("in {}", friendly(session.worktree.root())));
        }
        if !session.files.is_empty() {
            details.push(format!("changed {}", list(&session.files, 5)));
        }
        details
    }

    fn losses_table(&self) -> Table {
        let mut table = Table::indented();
        for loss in &self.lost {
            let whose = match &loss.authors[..] {
                [] => String::new(),
                authors => format!(", the work of {}", authors.join(" and ")),
            };
            table.line(format!("{}{whose}", paint(YELLOW, list(&loss.files, 5))));
            table.line(format!(
                "  removed {} by {}, with {}",
                loss.at.ago(self.now),
                loss.name,
                loss.subject
            ));
            table.line(format!(
                "  to bring it back: hookledger restore --before {}",
                loss.call.short()
            ));
        }
        if !table.is_empty() {
            table.line(paint(
                DIM,
                "If it is not wanted: hookledger status --dismiss",
            ));
        }
        table
    }

    fn claims_table(&self) -> Table {
        let mut table = Table::indented();
        for claim in &self.claims {
            let duration = match claim.task {
                Some(id) => format!("task {id}"),
                None => format!("{} left", rough(claim.until.since(self.now))),
            };
            let reason = if claim.reason.is_empty() {
                String::new()
            } else {
                quote(&claim.reason, 80)
            };

            table.row([
                claim.path.to_string(),
                claim.name.clone(),
                paint(DIM, duration),
                reason,
            ]);
        }
        table
    }

    fn checks_table(&self) -> Table {
        let mut table = Table::indented();
        for check in &self.checks {
            table.row([paint(DIM, check.at.ago(self.now)), check.line()]);
        }
        table
    }

    fn files_table(&self) -> Table {
        let mut table = Table::indented();
        for file in self.uncommitted.iter().take(SHOWN_FILES) {
            let changed = match file.authors.first() {
                Some(latest) => latest.changed.ago(self.now),
                None => String::new(),
            };
            table.row([
                file.path.to_string(),
                file.size.clone(),
                list(file.authors.iter().map(|author| &author.name), 3),
                paint(DIM, changed),
            ]);
        }

        if self.uncommitted.len() > SHOWN_FILES {
            let more = self.uncommitted.len() - SHOWN_FILES;
            table.line(format!("and {more} more; --json lists them all"));
        }
        table
    }
}

fn did_something(session: &SessionStatus) -> bool {
    session.goal.is_some() || !session.files.is_empty()
}

fn add_section(text: &mut String, title: &str, table: Table) {
    if !table.is_empty() {
        *text += &format!("\n{}\n{table}", paint(BOLD, title));
    }
}
