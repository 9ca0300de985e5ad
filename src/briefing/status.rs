//! The status: who is here, what they are working on, and whose each uncommitted file is.
//!
//! These types are the JSON that `hookledger status --json` prints.

use serde::Serialize;

use crate::changes::Overview;
use crate::checks::{self, CheckStatus};
use crate::cooperate::Claims;
use crate::ledger::{Author, Host, State};
use crate::session::{ActorNames, Liveness, Roster, RosterEntry, ending};
use crate::undo::{self, OpenLoss};
use crate::util::area::Area;
use crate::util::path::RepoPath;
use crate::util::time::Timestamp;
use crate::worktree::WorktreeId;

/// How many uncommitted files the text lists.
pub(super) const SHOWN_FILES: usize = 40;

#[derive(Serialize)]
pub struct ProjectStatus {
    pub worktree: WorktreeId,
    pub branch: Option<String>,
    /// The latest sessions, live or not, the most recently seen first.
    pub sessions: Vec<SessionStatus>,
    pub claims: Vec<ClaimStatus>,
    pub checks: Vec<CheckStatus>,
    pub uncommitted: Vec<FileStatus>,
    /// Work that calls have removed, and that is neither back nor dismissed.
    pub lost: Vec<OpenLoss>,
    /// An `undo` or a `redo` was killed half-way.
    pub undo_interrupted: bool,
    #[serde(skip)]
    pub(super) now: Timestamp,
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
    /// The lines added and removed. It is empty past the first [`SHOWN_FILES`] files.
    #[serde(skip)]
    pub(super) size: String,
}

#[derive(Serialize)]
pub struct AuthorStatus {
    pub session: String,
    pub name: String,
    pub uncertain: bool,
    pub changed: Timestamp,
}

impl ProjectStatus {
    pub fn of(overview: &Overview<'_>) -> Self {
        let state = &overview.state;
        let worktree = &overview.project.worktree;
        let names = ActorNames::new(state, overview.now);

        let roster: Roster = state.view(&());
        let sessions = roster.recent().map(|entry| session_status(&names, entry));
        let branch = worktree.repository().and_then(|git| git.branch());

        Self {
            worktree: worktree.id.clone(),
            branch: branch.map(str::to_owned),
            sessions: sessions.collect(),
            claims: claims_in_force(&names, state),
            checks: checks::evidence(state, &worktree.id),
            uncommitted: uncommitted_files(&names, overview),
            lost: undo::open_losses(overview, &names),
            undo_interrupted: undo::is_interrupted(&worktree.root),
            now: overview.now,
        }
    }
}

fn session_status(names: &ActorNames<'_>, entry: &RosterEntry) -> SessionStatus {
    let id = entry.session();
    let liveness = entry.liveness(names.now);
    let session = names.session(id);

    SessionStatus {
        id: id.id.clone(),
        name: session.name.clone(),
        host: id.host,
        live: liveness == Liveness::Live,
        state: ending(liveness, session.ending),
        last_seen: entry.last_seen,
        worktree: session.worktree.clone(),
        goal: session.goal().map(str::to_owned),
        latest_request: session.latest_request().map(str::to_owned),
        files: session.files().into_iter().cloned().collect(),
    }
}

fn claims_in_force(names: &ActorNames<'_>, state: &State) -> Vec<ClaimStatus> {
    let mut claims = Vec::new();
    for (holder, claim) in Claims::in_force(state, names.now) {
        claims.push(ClaimStatus {
            path: claim.area,
            name: names.name(&holder),
            session: holder.session.id,
            until: claim.until,
            reason: claim.reason,
            task: claim.task,
        });
    }
    claims
}

fn uncommitted_files(names: &ActorNames<'_>, overview: &Overview<'_>) -> Vec<FileStatus> {
    let project = overview.project;

    let mut files = Vec::new();
    for (path, file) in overview.files.all_uncommitted(&project.worktree.id) {
        if file.ignored {
            continue;
        }

        // Counting lines takes a diff, which is wasted on a file that is not shown.
        let size = if files.len() < SHOWN_FILES {
            let base = overview.on_disk.get(path).and_then(|scanned| scanned.base);
            project.size_of_change(path, base, file.content)
        } else {
            String::new()
        };
        let authors = file.authors.iter().rev();

        files.push(FileStatus {
            path: path.clone(),
            deleted: file.content.is_none(),
            authors: authors.map(|author| author_status(names, author)).collect(),
            size,
        });
    }
    files
}

fn author_status(names: &ActorNames<'_>, author: &Author) -> AuthorStatus {
    AuthorStatus {
        session: author.actor.session.id.clone(),
        name: names.author_name(author),
        uncertain: author.uncertain,
        changed: author.changed,
    }
}
