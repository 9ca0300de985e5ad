//! What the ledger's tools have in common: finding the caller, and acting in its name.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde::Deserialize;

use crate::cooperate::{Caller, Operation, messages};
use crate::ledger::{Actor, Home, Host, SessionId};
use crate::mcp::tool::ToolRequest;
use crate::project::Project;
use crate::util::area::Area;
use crate::util::redact::redact;
use crate::{host, session};

/// What lasts for as long as one client is connected.
pub struct Connection {
    home: Home,
    dir: PathBuf,
    /// The session that was made up for calls that do not say who is calling.
    minted: Mutex<Option<SessionId>>,
}

/// `context` lists this argument, but any tool takes it.
#[derive(Deserialize)]
struct GoalArgument {
    goal: Option<String>,
}

impl Connection {
    pub fn new(home: Home, dir: PathBuf) -> Self {
        Self {
            home,
            dir,
            minted: Mutex::default(),
        }
    }

    pub fn begin_call(&self, request: &ToolRequest) -> Result<LedgerCall<'_>> {
        let GoalArgument { goal } = request.parse()?;

        let mut project = Project::find(&self.home, &self.dir);
        project.ensure_not_skipped()?;

        let stated_caller = host::mcp_caller(&request.meta)
            .and_then(|caller| session::mcp_actor(caller, &project.ledger));

        // The server stays where it was started when the host moves its caller to another worktree.
        let mut dir = self.dir.clone();
        if let Some(caller) = &stated_caller
            && let Some(root) = session::root_of(&self.home, caller)
            && root != project.root()
            && project.worktree.siblings().contains(&root)
            && root.exists()
        {
            project = project.open_other(&root);
            project.ensure_not_skipped()?;
            dir = root;
        }

        Ok(LedgerCall {
            connection: self,
            dir,
            project,
            stated_caller,
            goal,
        })
    }

    /// If `session` is the minted one, the next call gets a new one.
    pub fn forget_if_minted(&self, session: &SessionId) {
        self.minted().take_if(|minted| minted == session);
    }

    /// Ends the minted session, if there is one.
    pub fn close(&self) {
        let Some(session) = self.minted().take() else {
            return;
        };

        // If this fails there is no client left to tell, and the session ends by idling.
        let project = Project::find(&self.home, &self.dir);
        let _ = Operation::with(&project, Caller::Agent(session.into()), |operation| {
            operation.end_session();
            Ok(())
        });
    }

    fn minted(&self) -> MutexGuard<'_, Option<SessionId>> {
        self.minted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One call of one of the ledger's tools.
pub struct LedgerCall<'a> {
    connection: &'a Connection,
    /// What the caller's paths are relative to.
    dir: PathBuf,
    pub project: Project,
    /// Who the host says is calling.
    stated_caller: Option<Actor>,
    goal: Option<String>,
}

impl LedgerCall<'_> {
    /// The caller, if it has a session. A tool that only looks does not give it one.
    pub fn known_caller(&self) -> Option<Actor> {
        match &self.stated_caller {
            Some(caller) => Some(caller.clone()),
            None => self.connection.minted().clone().map(Actor::from),
        }
    }

    /// The caller, which gets a session now if it has none.
    pub fn join(&self) -> Actor {
        if let Some(caller) = &self.stated_caller {
            return caller.clone();
        }

        let mut minted = self.connection.minted();
        let session = minted.get_or_insert_with(|| SessionId::mint(Host::OTHER));
        session.clone().into()
    }

    pub fn areas(&self, paths: &[String]) -> Result<Vec<Area>> {
        self.project.areas(&self.dir, paths)
    }

    /// Runs `work` as the caller, under the ledger's lock, and answers with its text.
    pub fn act(&self, work: impl FnOnce(&mut Operation<'_>) -> Result<String>) -> Result<String> {
        self.act_as(self.join(), work)
    }

    /// Like [`Self::act`]. A caller without hooks also gets its waiting messages in the answer.
    pub fn act_as(
        &self,
        caller: Actor,
        work: impl FnOnce(&mut Operation<'_>) -> Result<String>,
    ) -> Result<String> {
        let answer = Operation::with(&self.project, Caller::Agent(caller), |operation| {
            operation.set_goal(self.goal.as_deref())?;
            let waiting = messages::take_if_hookless(operation);

            let mut answer = work(operation)?.trim_end().to_owned();
            if let Some(waiting) = waiting {
                answer += &format!("\n\n{}", waiting.trim_end());
            }
            Ok(answer)
        })?;
        Ok(redact(&answer).into_owned())
    }

    /// Answers with `report`, which was made beforehand because a scan may not hold the lock.
    pub fn report(&self, caller: Option<Actor>, report: String) -> Result<String> {
        match caller {
            Some(caller) => self.act_as(caller, |_| Ok(report)),
            None => Ok(redact(&report).into_owned()),
        }
    }

    /// Answers with `report`, and tells the caller the name that it has there.
    pub fn report_with_name(&self, caller: Actor, report: String) -> Result<String> {
        let mut name = String::new();
        let answer = self.act_as(caller, |operation| {
            name = operation.names().name(&operation.actor);
            Ok(report)
        })?;
        Ok(format!("{answer}\n\nYou are {}.", redact(&name)))
    }
}
