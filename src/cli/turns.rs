//! The flags that `undo`, `redo`, `diff`, `stage` and `restore` share, and how a turn is named.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::invocation::Invocation;
use crate::changes::{Overview, Turn};
use crate::cooperate::actor_of_shell;
use crate::ledger::{Actor, State};
use crate::session::{ActorNames, names};
use crate::undo::{Request, TurnCount};
use crate::util::lines::OnConflict;
use crate::util::text::quote;

const SHOWN_PROMPT_BYTES: usize = 100;

#[derive(clap::Args)]
pub(super) struct WhoseWork {
    /// A session's name or id [default: the one that runs this, or else the latest]
    #[arg(long, value_name = "S")]
    session: Option<String>,
}

impl WhoseWork {
    /// `None` for a person who has named nobody.
    pub fn owner(&self, state: &State) -> Result<Option<Actor>> {
        if let Some(name) = &self.session {
            return names::find_actor(state, name).map(Some);
        }
        let actor = actor_of_shell(state);
        Ok(actor
            .session
            .is_agent()
            .then(|| names::with_origin(state, actor)))
    }
}

#[derive(clap::Args)]
pub(super) struct WhichTurns {
    /// Only these files or directories
    paths: Vec<PathBuf>,
    #[command(flatten)]
    whose: WhoseWork,
    /// How many turns; `all` is every turn of one session
    #[arg(long, value_name = "N|all", default_value = "1")]
    turns: TurnCount,
}

impl WhichTurns {
    pub fn request(
        &self,
        invocation: &Invocation,
        overview: &Overview<'_>,
        on_conflict: OnConflict,
    ) -> Result<Request> {
        Ok(Request {
            owner: self.whose.owner(&overview.state)?,
            count: self.turns,
            paths: invocation.repo_paths(overview.project, &self.paths)?,
            on_conflict,
        })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum ConflictSide {
    /// Leave the later lines, and take back the rest
    Keep,
    /// Put the earlier lines in their place
    Revert,
    /// Write both, between conflict markers
    Mark,
}

impl From<ConflictSide> for OnConflict {
    fn from(side: ConflictSide) -> Self {
        match side {
            ConflictSide::Keep => Self::KeepCurrent,
            ConflictSide::Revert => Self::TakeWanted,
            ConflictSide::Mark => Self::Mark,
        }
    }
}

/// Why `request` found nothing.
pub(super) fn no_turn_left(request: &Request, names: &ActorNames<'_>) -> String {
    let files = if request.paths.is_empty() {
        "files in this worktree"
    } else {
        "these files"
    };
    match &request.owner {
        Some(owner) => format!(
            "{} has no turn left that changed {files}. `hookledger status` names the other sessions, for --session",
            names.session_name(&owner.session)
        ),
        None => format!("no agent has a turn left that changed {files}"),
    }
}

/// Such as `"add token refresh" (codex/amber-fox, 2 min ago)`.
pub(super) fn describe(turn: &Turn, names: &ActorNames<'_>) -> String {
    let prompt = if turn.prompt.is_empty() {
        "a turn with no recorded prompt".into()
    } else {
        quote(&turn.prompt, SHOWN_PROMPT_BYTES)
    };
    format!(
        "{prompt} ({}, {})",
        names.name(&turn.actor),
        turn.last_seen.ago(names.now)
    )
}

pub(super) fn as_json(turn: &Turn, names: &ActorNames<'_>) -> Value {
    json!({
        "session": turn.id.session.id,
        "name": names.name(&turn.actor),
        "prompt": turn.prompt,
        "at": turn.last_seen,
    })
}
