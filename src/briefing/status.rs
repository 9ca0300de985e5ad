//! Who is here, what they are working on, and whose each uncommitted file is.

use std::fmt::Write;

use serde::Serialize;

use crate::changes::Overview;
use crate::checks;
use crate::cooperate::Claims;
use crate::ledger::Host;
use crate::ledger::schema::Claim;
use crate::session::{ActorNames, Liveness, Roster, ending};
use crate::util::area::Area;
use crate::util::path::{RepoPath, friendly};
use crate::util::table::{BOLD, DIM, GREEN, Table, paint};
use crate::util::text::{list, one_line, quote};
use crate::util::time::{Timestamp, rough};
use crate::worktree::WorktreeId;

const SHOWN_EARLIER: usize = 3;
const SHOWN_FILES: usize = 40;

#[derive(Serialize)]
pub struct Status {
    pub worktree: WorktreeId,
    pub branch: Option<String>,
    /// The latest sessions, live or not, the most recently seen first.
    pub sessions: Vec<SessionStatus>,
    pub claims: Vec<ClaimStatus>,
    pub checks: Vec<checks::CheckStatus>,
    pub uncommitted: Vec<FileStatus>,
    #[serde(skip)]
    now: Timestamp,
}

#[derive(Serialize)]
pub struct SessionStatus {
    pub id: String,
    pub name: String,
    pub host: Host,
    pub live: bool,
    pub state: &'static str,
    pub last_seen: Timestamp,
    pub worktree: WorktreeId,
    pub goal: Option<String>,
    pub latest_request: Option<String>,
    pub files: Vec<RepoPath>,
}

#[derive(Serialize)]
pub struct ClaimStatus {
    /// As a glob; a directory ends in `/**`.
    pub path: Area,
    pub session: String,
    pub name: String,
    pub until: Timestamp,
    pub reason: String,
    pub task: Option<u32>,
}

#[derive(Serialize)]
pub struct FileStatus {
    pub path: RepoPath,
    pub deleted: bool,
    /// The latest first.
    pub authors: Vec<AuthorStatus>,
    /// Counted only for the files that are shown.
    #[serde(skip)]
    size: String,
}

#[derive(Serialize)]
pub struct AuthorStatus {
    pub session: String,
    pub name: String,
    pub uncertain: bool,
    pub changed: Timestamp,
}

impl Status {
    pub fn of(overview: &Overview<'_>) -> Self {
        let (project, now) = (overview.project, overview.now);
        let who = ActorNames::new(&overview.state, now);
        let roster: Roster = overview.state.view(&());
        let sessions = roster.recent().map(|presence| {
            let (id, liveness) = (presence.session(), presence.liveness(now));
            let session = who.session(id);
            SessionStatus {
                id: id.id.clone(),
                name: session.name.clone(),
                host: id.host,
                live: liveness == Liveness::Live,
                state: ending(liveness, session.ending),
                last_seen: presence.last_seen,
                worktree: session.worktree.clone(),
                goal: session.goal().map(str::to_owned),
                latest_request: session.latest_request().map(str::to_owned),
                files: session.files().into_iter().cloned().collect(),
            }
        });
        let files = overview
            .files
            .all_uncommitted(&project.worktree.id)
            .filter(|(_, file)| !file.ignored);
        let uncommitted = files.enumerate().map(|(index, (path, file))| {
            let authors = file.authors.iter().rev().map(|author| AuthorStatus {
                session: author.actor.session.id.clone(),
                name: who.author_name(author),
                uncertain: author.uncertain,
                changed: author.changed,
            });
            let base = overview.seen.get(path).and_then(|state| state.base);
            let size = if index < SHOWN_FILES {
                project.size_of_change(path, base, file.content)
            } else {
                String::new()
            };
            FileStatus {
                path: path.clone(),
                deleted: file.content.is_none(),
                authors: authors.collect(),
                size,
            }
        });
        let claims = Claims::in_force(&overview.state, now).into_iter().map(
            |(
                holder,
                Claim {
                    area,
                    until,
                    reason,
                    task,
                },
            )| ClaimStatus {
                path: area,
                name: who.name(&holder),
                session: holder.session.id,
                until,
                reason,
                task,
            },
        );
        let branch = project
            .worktree
            .repository()
            .and_then(|repository| repository.branch())
            .map(str::to_owned);
        Self {
            worktree: project.worktree.id.clone(),
            branch,
            sessions: sessions.collect(),
            claims: claims.collect(),
            checks: checks::evidence(&overview.state, &project.worktree.id),
            uncommitted: uncommitted.collect(),
            now,
        }
    }

    /// With colour codes, which the caller strips where they do not belong.
    pub fn render(&self) -> String {
        let branch = self
            .branch
            .as_ref()
            .map(|branch| format!(" on {}", one_line(branch, 80)))
            .unwrap_or_default();
        let mut text = format!("{}{branch}\n", paint(BOLD, friendly(self.worktree.root())));
        let mut section = |title: &str, table: Table| {
            if !table.is_empty() {
                let _ = write!(text, "\n{}\n{table}", paint(BOLD, title));
            }
        };
        let live = self.sessions_table(self.sessions.iter().filter(|session| session.live));
        let has_story = |session: &&SessionStatus| {
            !session.live && (session.goal.is_some() || !session.files.is_empty())
        };
        let nobody_is_live = live.is_empty();
        section("Live sessions", live);
        section(
            "Earlier sessions",
            self.sessions_table(self.sessions.iter().filter(has_story).take(SHOWN_EARLIER)),
        );
        section("Claims", self.claims_table());
        let mut checks = Table::indented();
        self.checks
            .iter()
            .for_each(|seen| checks.row([paint(DIM, seen.at.ago(self.now)), seen.line()]));
        section("Checks", checks);
        section("Uncommitted files", self.files_table());
        if nobody_is_live {
            text += if self.sessions.is_empty() {
                "\nNo session has been recorded here. `hookledger doctor` checks the hooks.\n"
            } else {
                "\nNo session is live.\n"
            };
        }
        text
    }

    fn sessions_table<'a>(&self, sessions: impl Iterator<Item = &'a SessionStatus>) -> Table {
        let mut table = Table::indented();
        for session in sessions {
            let name = paint(
                if session.live { GREEN } else { DIM },
                format!("{}/{}", session.host, session.name),
            );
            table.row([
                name,
                session.state.into(),
                session.last_seen.ago(self.now),
                session
                    .goal
                    .as_deref()
                    .map(|goal| quote(goal, 80))
                    .unwrap_or_default(),
            ]);
            let details = [
                session
                    .latest_request
                    .as_ref()
                    .map(|request| format!("latest request {}", quote(request, 80))),
                (session.worktree != self.worktree)
                    .then(|| format!("in {}", friendly(session.worktree.root()))),
                (!session.files.is_empty()).then(|| format!("changed {}", list(&session.files, 5))),
            ];
            details
                .into_iter()
                .flatten()
                .for_each(|detail| table.line(paint(DIM, format!("  {detail}"))));
        }
        table
    }

    fn claims_table(&self) -> Table {
        let mut table = Table::indented();
        for claim in &self.claims {
            let until = claim.task.map_or_else(
                || format!("{} left", rough(claim.until.since(self.now))),
                |id| format!("task {id}"),
            );
            let reason = if claim.reason.is_empty() {
                String::new()
            } else {
                quote(&claim.reason, 80)
            };
            table.row([
                claim.path.to_string(),
                claim.name.clone(),
                paint(DIM, until),
                reason,
            ]);
        }
        table
    }

    fn files_table(&self) -> Table {
        let mut table = Table::indented();
        for file in self.uncommitted.iter().take(SHOWN_FILES) {
            let when = file
                .authors
                .first()
                .map(|author| author.changed.ago(self.now))
                .unwrap_or_default();
            table.row([
                file.path.to_string(),
                file.size.clone(),
                list(file.authors.iter().map(|author| &author.name), 3),
                paint(DIM, when),
            ]);
        }
        if self.uncommitted.len() > SHOWN_FILES {
            table.line(format!(
                "and {} more; --json lists them all",
                self.uncommitted.len() - SHOWN_FILES
            ));
        }
        table
    }
}
