//! The worktree that an actor is based in, for programs that get no event to tell them.

use std::io;
use std::path::{Path, PathBuf};

use crate::ledger::{Actor, Home, SessionId};

/// A subagent is based where its session is, unless the host gave it a worktree of its own.
pub fn root_of(home: &Home, actor: &Actor) -> Option<PathBuf> {
    let own_root = match &actor.agent {
        Some(agent) => home.session_root(&subagent_key(&actor.session, agent)),
        None => None,
    };
    own_root.or_else(|| home.session_root(&actor.session))
}

/// Records that the host has moved a session, or only one of its subagents, to `root`.
pub fn record_move(
    home: &Home,
    session: &SessionId,
    agent: Option<&str>,
    root: &Path,
) -> io::Result<()> {
    match agent {
        Some(agent) => home.set_session_root(&subagent_key(session, agent), root),
        None => home.set_session_root(session, root),
    }
}

fn subagent_key(session: &SessionId, agent: &str) -> SessionId {
    SessionId::new(session.host, format!("{}/{agent}", session.id))
}
