//! Finds the session that a person means by a position, a name or the start of an id.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::index::Chronicle;
use super::session::PastSession;
use crate::ledger::State;
use crate::ledger::views::Session;
use crate::util::text::one_line;

/// A longer number is the start of an id.
const MAX_POSITION_DIGITS: usize = 3;

impl Chronicle {
    /// Gives sessions the names that their ledgers gave them, and adds the files that they changed
    /// by commands, which no transcript shows.
    pub fn name<'a>(&self, sessions: impl IntoIterator<Item = &'a mut PastSession>) {
        let mut states = HashMap::new();
        for session in sessions {
            let project = &session.place.project;
            let state = states
                .entry(project.clone())
                .or_insert_with(|| self.state_of(project));

            session.other_name = None;
            if let Some(state) = state {
                let recorded: Session = state.view(session.id());
                if recorded.is_known() {
                    session.add_files(recorded.files());
                    session.other_name = Some(recorded.name);
                }
            }
        }
    }

    /// `None` also if the ledger cannot be read. Its sessions then keep their default names.
    fn state_of(&self, project: &Path) -> Option<State> {
        let ledger = self.home.ledger(project);
        if !ledger.exists() {
            return None;
        }
        ledger.read().ok()
    }

    /// The session at a position in the list, the first by default, or else as by
    /// [`Self::find_named`].
    pub fn find(&self, project: Option<&Path>, typed: Option<&str>) -> Result<PastSession> {
        let Some(typed) = typed else {
            let latest = self.at_position(project, 1)?;
            return latest.context("there are no sessions here; --all covers every project");
        };

        if let Some(position) = as_position(typed)
            && let Some(session) = self.at_position(project, position)?
        {
            return Ok(session);
        }
        self.find_named(project, typed)
    }

    /// Positions count from 1, and subagents come last.
    fn at_position(&self, project: Option<&Path>, position: usize) -> Result<Option<PastSession>> {
        let mut sessions = self.sessions(project)?;
        sessions.sort_by_key(|session| session.info.is_subagent);

        let mut session = sessions.into_iter().nth(position - 1);
        self.name(session.as_mut());
        Ok(session)
    }

    /// The session called `typed`, or whose id begins with it. Other projects are tried last.
    pub fn find_named(&self, project: Option<&Path>, typed: &str) -> Result<PastSession> {
        let mut sessions = self.sessions(project)?;
        self.name(&mut sessions);

        let is_exact = |session: &PastSession| {
            session.name() == typed || session.label() == typed || session.id().id == typed
        };
        if sessions.iter().any(is_exact) {
            sessions.retain(is_exact);
        } else {
            sessions.retain(|session| !typed.is_empty() && session.id().id.starts_with(typed));
        }

        let shown = one_line(typed, 60);
        let Some(session) = sessions.pop() else {
            if project.is_some() {
                return self.find_named(None, typed);
            }
            bail!("there is no session {shown}; `hookledger sessions` lists them");
        };
        if let Some(other) = sessions.last() {
            bail!(
                "{shown} fits several sessions, such as {} and {}",
                session.id().id,
                other.id().id
            );
        }
        Ok(session)
    }
}

fn as_position(typed: &str) -> Option<usize> {
    // Codex's ids begin with a zero.
    if typed.len() > MAX_POSITION_DIGITS || typed.starts_with('0') {
        return None;
    }
    typed.parse().ok().filter(|position| *position > 0)
}
