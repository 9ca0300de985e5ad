//! What must be known of a call in order to find its exposure.

use std::path::{Path, PathBuf};

use crate::changes::reach::Locator;
use crate::ledger::Actor;
use crate::shell::Effects;
use crate::util::time::Timestamp;

pub struct ExposingCall<'a> {
    pub actor: &'a Actor,
    pub effects: &'a Effects,
    /// The whole command, or nothing for any other tool.
    pub text: &'a str,
    /// Files that it replaces by new ones, although its writes do not say so by their paths.
    pub also_replaces: Vec<PathBuf>,
    pub locator: &'a Locator<'a>,
    /// The worktrees that it is judged in. Each of them looks after its own files.
    pub worktree_roots: &'a [&'a Path],
    /// When the actor's session began, which is slow to find out.
    pub session_start: &'a dyn Fn() -> Option<Timestamp>,
    /// The sessions that made directories here and have ended, which is slow to find out too.
    pub ended_makers: &'a dyn Fn() -> Vec<Actor>,
}
